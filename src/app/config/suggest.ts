import { z } from 'zod';

/** The keys that the schema allows at `path`. */
export function keysAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (!(schema instanceof z.ZodObject)) return [];
  const shape = schema.shape as Record<PropertyKey, z.ZodType | undefined>;
  if (step === undefined) return Object.keys(shape);
  return shape[step] ? keysAt(shape[step], rest) : [];
}

/** The key that was probably meant: the same but for case, separators or its ending. */
export function nearest(typed: string, allowed: string[]): string | undefined {
  const plain = (key: string): string => key.toLowerCase().replace(/[^a-z\d]/g, '');
  const wanted = plain(typed);
  const alike = (key: string): boolean => plain(key).startsWith(wanted) || wanted.startsWith(plain(key));
  return (
    allowed.find((key) => plain(key) === wanted) ?? (wanted.length > 1 ? allowed.find(alike) : undefined)
  );
}
