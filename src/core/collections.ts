import { groupBy } from './group.ts';

/** The first item of each key. */
export function uniqueBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

export function subjectsOf(items: readonly { subject: string }[]): string[] {
  return [...new Set(items.map(({ subject }) => subject))];
}
