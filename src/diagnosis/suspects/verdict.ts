import type { Kind } from '../../observations/observation.ts';
import { list } from '../../text/format.ts';
import type { Suspect } from '../report.ts';
import type { Situation } from '../rule.ts';

/** How a suspect stands when no finding implicates it. */
export type Verdict = Omit<Suspect, 'id'>;
export type Assess = (situation: Situation) => Verdict;

export interface Unseen {
  label: string;
  /** The subject of the observation that is lacking. */
  subject: string;
}

/** Why each was not measured: its own failure if there was one, else `otherwise`. */
export function reasons({ evidence }: Situation, kind: Kind, unseen: Unseen[], otherwise: string): string[] {
  const byReason = new Map<string, string[]>();
  for (const { label, subject } of unseen) {
    const reason = evidence.latest(kind, subject)?.missing?.detail ?? otherwise;
    byReason.set(reason, [...(byReason.get(reason) ?? []), label]);
  }
  return [...byReason].map(([reason, labels]) => `${list(labels)}: ${reason}`);
}

/** What would measure it: an access for a live cluster, or an output to add to the files. */
export function notMeasured(
  { topology }: Situation,
  live: string,
  files: string,
  gaps: string[] = [],
): Verdict {
  return { state: 'not-measured', because: topology.origin === 'live' ? live : files, gaps };
}

/** The unmeasured master may be the guilty one, so a clean result from the others clears nothing. */
export function clearIf(clean: boolean, because: string, unseen: string[], caveats: string[] = []): Verdict {
  return {
    state: clean && unseen.length === 0 ? 'ruled-out' : 'inconclusive',
    because,
    gaps: [...unseen, ...caveats],
  };
}

export function worstBy<T>(items: T[], badness: (item: T) => number | null | undefined): T | undefined {
  return items.toSorted((a, b) => (badness(b) ?? 0) - (badness(a) ?? 0))[0];
}
