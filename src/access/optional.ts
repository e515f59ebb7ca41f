// For probes that look deeper. An install that lacks their grant or their host verb keeps its status.
import type { Kind, Observation, Value } from '../core/observation.ts';
import { isBad } from '../core/health.ts';
import { explain } from './failure.ts';
import { measured } from './probe.ts';
import type { About, ProbeContext } from './probe.ts';

/** A read that was refused or too large is not repeated for this long: each try is a line in the audit log. */
const refusedMs = 600_000;
/** Longer than any pace. Subjects come and go, as users do. */
const forgetMs = 24 * 3_600_000;

/** Whether the latest diagnosis shows harm, or a sign of it. */
export function isTroubled({ report }: Pick<ProbeContext, 'report'>): boolean {
  if (!report) return false;
  return report.figures.some(({ mayHurt }) => mayHurt) || report.outcomes.some(isBad);
}

/** Paces optional reads. A failure leaves no observation, so nothing counts it as an access that fails. */
export class OptionalReads {
  readonly #last = new Map<string, { at: number; refused: boolean }>();

  /** Reads if the last attempt is `everyMs` old. What it gives holds for `holdsMs`. */
  async observe<K extends Kind>(
    kind: K,
    about: About,
    { everyMs, holdsMs }: { everyMs: number; holdsMs: number },
    attempt: () => Promise<Value<K>>,
  ): Promise<Observation[]> {
    for (const [old, { at }] of this.#last) if (performance.now() - at > forgetMs) this.#last.delete(old);
    const key = [kind, about.subject, about.peer].join();
    const last = this.#last.get(key);
    if (last && performance.now() - last.at < (last.refused ? refusedMs : everyMs)) return [];
    const entry = { at: performance.now(), refused: false };
    this.#last.set(key, entry);
    try {
      return [{ ...measured(kind, about, await attempt()), expiresAt: Date.now() + holdsMs }];
    } catch (error) {
      entry.refused = ['denied', 'absent', 'invalid'].includes(explain(error).reason);
      return [];
    }
  }
}
