import type { ReadLatency } from './facts.ts';
import { readsPhrase } from './phrases.ts';
import type { Outcome, Hop } from './health.ts';

/** One slow read is a hiccup. Three are a pattern, and so is half of a few. */
export function oftenSlow(reads: ReadLatency | null | undefined): boolean {
  return Boolean(reads && (reads.slow >= 3 || (reads.slow > 0 && reads.slow * 2 >= reads.count)));
}

/** In this round, or often in the window and again in this round. */
export function readsAreSlow(round: ReadLatency | null | undefined, window: ReadLatency | null): boolean {
  return (
    oftenSlow(round) ||
    Boolean(round?.slow && window && oftenSlow(window) && window.slow * 10 >= window.count)
  );
}

export function readsOutcome(
  part: Hop,
  subject: string,
  what: string,
  reads: ReadLatency | null,
  slow: boolean,
): Outcome[] {
  if (!reads && !slow) return [];
  const detail = reads ? `${what}, ${readsPhrase(reads)}` : `${what} logged slow requests`;
  return [{ part, subject, state: slow ? 'slow' : 'ok', ms: reads?.p50Ms ?? null, detail }];
}
