import type { z } from 'zod';
import { InputError } from '../../core/errors.ts';

/** What was typed after a flag, as the schema reads it. */
export function flagValue<T>(flag: string, schema: z.ZodType<T>, typed: unknown): T {
  const { data, error } = schema.safeParse(typed);
  if (error) throw new InputError(`${flag}: ${error.issues[0]?.message ?? ''}`);
  return data;
}
