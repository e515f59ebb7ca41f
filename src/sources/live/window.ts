import { seriesKey } from '../../core/observation.ts';
import type { Kind, Observation } from '../../core/observation.ts';

const minute = 60_000;

/** How far back the oldest kept observation reaches, and how far apart they lie once thinned. */
export const trend = { keepMs: 360 * minute, everyMs: 5 * minute };
/** How far back every observation of a trend is kept: two compactions of the API server. */
const fullDetailMs = 10 * minute;

/** Kinds that are judged over more than the window: growth, compaction, elections, restarts and OOM kills. */
const trendKinds: ReadonlyMap<Kind, { fullMs: number; keepMs: number }> = new Map([
  ['etcd-status', { fullMs: fullDetailMs, keepMs: trend.keepMs }],
  ['etcd-metrics', { fullMs: 0, keepMs: 30 * minute }],
  ['stored-resources', { fullMs: 0, keepMs: 60 * minute }],
  ['host-memory', { fullMs: 0, keepMs: 60 * minute }],
  ['apiserver-process', { fullMs: 0, keepMs: 70 * minute }],
  ['controller-lease', { fullMs: 0, keepMs: 30 * minute }],
  ['apiserver-started', { fullMs: 0, keepMs: 70 * minute }],
]);

/** Bounds the memory on a very fast schedule. */
const maxPerSeries = 200;

/** The observations that a diagnosis reads. */
export class Window {
  readonly #series = new Map<string, Observation[]>();
  readonly #spanMs: number;

  constructor(windowMs: number) {
    this.#spanMs = windowMs * 1.5;
  }

  add(observations: readonly Observation[]): void {
    for (const item of observations) {
      const key = seriesKey(item.kind, item.subject, item.peer);
      const series = this.#series.get(key) ?? [];
      series.push(item);
      this.#series.set(key, series);
    }
  }

  /** For a member, host or API server that has left the cluster. */
  forget(subjects: ReadonlySet<string>): void {
    for (const [key, [first]] of this.#series) {
      if (first && (subjects.has(first.subject) || subjects.has(first.peer ?? ''))) this.#series.delete(key);
    }
  }

  /** Drops what no longer matters, and returns the rest. */
  at(now: number): Observation[] {
    for (const [key, series] of this.#series) {
      // After the clock steps back, what was observed "later" would pass for the newest.
      const past = series.filter(({ to }) => to <= now);
      const kept = past.filter((item, index) => this.#keeps(item, past[index - 1], past.length - index, now));
      if (kept.length > 0) this.#series.set(key, kept.slice(-maxPerSeries));
      else this.#series.delete(key);
    }
    return [...this.#series.values()].flat();
  }

  #keeps(item: Observation, before: Observation | undefined, fromEnd: number, now: number): boolean {
    const age = now - item.to;
    if (age <= this.#spanMs || (fromEnd <= 2 && now <= (item.expiresAt ?? 0))) return true;
    const { fullMs = 0, keepMs = 0 } = trendKinds.get(item.kind) ?? {};
    const slot = (at: number): number => Math.floor(at / trend.everyMs);
    return !item.missing && age <= keepMs && (age <= fullMs || !before || slot(before.to) !== slot(item.to));
  }
}
