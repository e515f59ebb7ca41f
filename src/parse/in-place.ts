/**
 * Where a sticky pattern that is tried at `index` ends, or -1. It builds no match and no groups, which on the lines
 * that fill a large log cost more than the search does.
 */
export function endOf(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : -1;
}
