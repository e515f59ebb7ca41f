import type { Limits } from './registry.ts';

/** Each limit with its default, and where that comes from. `thresholds` in the config overrides any of them. */
export type ThresholdTable = Record<string, readonly [number, string]>;

export const commonThresholds = {
  windowSeconds: [60, 'How far back counts and rates look in `serve`: four rounds at the default schedule'],
  cleanRounds: [3, 'Rounds without a finding before it clears'],
  unusualPeersRatio: [
    3,
    'A figure is unusual at this multiple of the same figure on the calmest other master',
  ],
  unusualPastRatio: [5, 'A figure is unusual at this multiple of its usual value'],
  restartRecentMinutes: [60, 'A restart older than this is history'],
} as const;

export type Thresholds = Record<keyof Limits | keyof typeof commonThresholds, number>;

export function defaultsOf<T extends ThresholdTable>(table: T): Record<keyof T, number> {
  const defaults = Object.entries(table).map(([name, [value]]) => [name, value]);
  return Object.fromEntries(defaults) as Record<keyof T, number>;
}
