import { z } from 'zod';
import { missingSchema, stampSchema } from '../core/observation.ts';
import type { Kind, Observation } from '../core/observation.ts';
import { joined } from '../features/features.ts';

const kinds = joined((feature) => feature.kinds) as Record<Kind, z.ZodType>;

const envelope = stampSchema.extend({
  kind: z.enum(Object.keys(kinds) as [Kind, ...Kind[]]),
  value: z.unknown().optional(),
  missing: missingSchema.optional(),
});

export const observationSchema: z.ZodType<Observation> = envelope.transform((item, context) => {
  if (item.missing) return { ...item, value: undefined } as Observation;
  const parsed = kinds[item.kind].safeParse(item.value);
  if (parsed.success) return { ...item, value: parsed.data } as Observation;
  for (const { message, path } of parsed.error.issues) {
    context.addIssue({ code: 'custom', message, path: ['value', ...path] });
  }
  return z.NEVER;
});
