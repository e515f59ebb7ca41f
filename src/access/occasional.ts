import { seriesKey } from '../core/observation.ts';
import type { Kind, Observation, Value } from '../core/observation.ts';
import { observe } from './probe.ts';

const everyMs = 300_000;
const afterFailureMs = 30_000;

/** For a probe that runs in every round, and reads something about the cluster that rarely changes. */
export class Occasional {
  readonly #reads = new Map<string, { dueAt: number; failure?: Observation }>();

  /** Empty while the last reading holds, unless it is wanted `now`. A failure is repeated until the next try. */
  async observe<K extends Kind>(
    kind: K,
    peer: string,
    now: boolean,
    attempt: () => Promise<Value<K>>,
  ): Promise<Observation[]> {
    for (const [key, { dueAt }] of this.#reads) if (dueAt <= performance.now()) this.#reads.delete(key);
    const key = seriesKey(kind, peer);
    const last = this.#reads.get(key);
    if (last?.dueAt === Infinity) return [];
    if (last && !now) return last.failure ? [{ ...last.failure, to: Date.now() }] : [];
    this.#reads.set(key, { dueAt: Infinity });
    const found = await observe(kind, { subject: 'cluster', peer }, attempt);
    if (found.missing) {
      this.#reads.set(key, { dueAt: performance.now() + afterFailureMs, failure: found });
      return [found];
    }
    this.#reads.set(key, { dueAt: performance.now() + everyMs });
    return [{ ...found, expiresAt: found.to + 2 * everyMs }];
  }
}
