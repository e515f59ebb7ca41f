type WithNulls<T> = { [K in keyof T]: undefined extends T[K] ? Exclude<T[K], undefined> | null : T[K] };

/** Facts and observations say "not measured" with null, since JSON drops what is undefined. */
export function withNulls<T extends object>(fields: T): WithNulls<T> {
  const result = { ...fields } as Record<string, unknown>;
  for (const name in result) result[name] ??= null;
  return result as WithNulls<T>;
}
