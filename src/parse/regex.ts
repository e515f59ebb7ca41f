// A long pattern is written in parts. Their flags are dropped, and no two may have a group of the same name.

/** Matches what any of the parts matches. */
export function oneOf(...parts: RegExp[]): RegExp {
  return new RegExp(`(?:${parts.map(({ source }) => source).join('|')})`);
}

/** Matches the parts one after another. */
export function sequence(parts: RegExp[], flags?: string): RegExp {
  return new RegExp(parts.map(({ source }) => source).join(''), flags);
}
