import { comparable } from './counters.ts';
import { groupBy } from './group.ts';
import { seriesKey } from './observation.ts';
import type { Kind, Measured, Observation, Observed, Value } from './observation.ts';

/** Observations, indexed for the questions that rules ask. Nothing expired is returned as current. */
export class Evidence {
  readonly now: number;
  readonly #series: Map<string, [Observation, ...Observation[]]>;
  readonly #byKind: Map<Kind, Observation[][]>;

  constructor(observations: readonly Observation[], now: number) {
    this.now = now;
    const inOrder = observations.toSorted((a, b) => a.to - b.to);
    this.#series = groupBy(inOrder, ({ kind, subject, peer }) => seriesKey(kind, subject, peer));
    this.#byKind = groupBy(this.#series.values(), ([first]) => first.kind);
    // So that no report depends on which probe answered first.
    const name = ([first]: Observation[]): string => `${first?.subject ?? ''} ${first?.peer ?? ''}`;
    for (const siblings of this.#byKind.values()) siblings.sort((a, b) => (name(a) < name(b) ? -1 : 1));
  }

  /** The newest one, measured or not. */
  latest<K extends Kind>(kind: K, subject: string, peer?: string): Observed<K> | undefined {
    const last = this.#all(kind, subject, peer).at(-1);
    return last && this.#isCurrent(last) ? last : undefined;
  }

  /** The one before the newest, measured or not. */
  beforeLatest<K extends Kind>(kind: K, subject: string, peer?: string): Observed<K> | undefined {
    return this.#all(kind, subject, peer).at(-2);
  }

  value<K extends Kind>(kind: K, subject: string, peer?: string): Value<K> | undefined {
    return this.latest(kind, subject, peer)?.value;
  }

  /** Where it stands, in brackets. Nothing for a probe's, which expires and cannot be looked up again. */
  cite(kind: Kind, subject: string, peer?: string): string {
    const item = this.latest(kind, subject, peer);
    return item && item.expiresAt === undefined ? ` (${item.source})` : '';
  }

  /** The newest one of every subject. */
  each<K extends Kind>(kind: K): Observed<K>[] {
    const newest = (this.#byKind.get(kind) ?? []).flatMap((series) => series.slice(-1));
    return newest.filter((item) => this.#isCurrent(item)) as Observed<K>[];
  }

  /** The newest one of every series, of whatever kind. */
  current(): Observation[] {
    return [...this.#series.values()].flatMap((all) => all.slice(-1)).filter((item) => this.#isCurrent(item));
  }

  /** Measurements that ended in the last `ms`, oldest first. The current one always counts. */
  recent<K extends Kind>(kind: K, subject: string, ms: number, peer?: string): Measured<K>[] {
    const current = this.latest(kind, subject, peer);
    return this.#all(kind, subject, peer).filter(
      (item): item is Measured<K> => !item.missing && (item.to > this.now - ms || item === current),
    );
  }

  /**
   * Samples of a counter whose steps cover the last `ms`, or just the last step if that is longer.
   * Empty unless the newest sample is current: an old rate says nothing about now. Those of another server
   * behind the same address are left out.
   */
  samples<K extends Kind>(kind: K, subject: string, ms: number, peer?: string): Measured<K>[] {
    if (!this.value(kind, subject, peer)) return [];
    const taken: Measured<K>[] = [];
    for (const item of this.#all(kind, subject, peer).toReversed()) {
      if (item.missing) continue;
      const next = taken.at(-1);
      if (next && (item.expiresAt ?? Infinity) < next.to) break;
      if (next && taken.length > 1 && next.to <= this.now - ms) break;
      if (!next || comparable(item, next)) taken.push(item);
    }
    return taken.reverse();
  }

  #all<K extends Kind>(kind: K, subject: string, peer?: string): Observed<K>[] {
    return (this.#series.get(seriesKey(kind, subject, peer)) ?? []) as Observed<K>[];
  }

  #isCurrent(item: { expiresAt?: number | undefined }): boolean {
    return this.now <= (item.expiresAt ?? Infinity);
  }
}
