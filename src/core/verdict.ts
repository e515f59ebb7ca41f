import type { Situation, Verdict } from './rule.ts';
import type { Kind } from './observation.ts';
import { list, plural } from './format.ts';
import { isStandIn } from './topology.ts';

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

/** The diagnosis adds what would measure it. */
export function notMeasured(gaps: string[] = [], because = ''): Verdict {
  return { state: 'not-measured', because, gaps };
}

/** A partial input may show only some of the masters, and another may be the guilty one. */
export function uncovered({ partial, window }: Situation, seen: number): string[] {
  const masters = Math.max(3, window.members.filter(({ id }) => !isStandIn(id)).length);
  return partial && seen < masters
    ? [`the files cover only ${plural(seen, 'master')}, and another may be the guilty one`]
    : [];
}
