import type { Situation, Verdict } from './rule.ts';
import type { Kind } from './observation.ts';
import { list, plural } from './format.ts';
import { groupBy } from './group.ts';
import { isStandIn } from './topology.ts';

export type Assess = (situation: Situation) => Verdict;

export interface Unseen {
  label: string;
  /** The subject of the observation that is lacking. */
  subject: string;
}

/** Why each was not measured: its own failure if there was one, else `otherwise`. */
export function reasons({ evidence }: Situation, kind: Kind, unseen: Unseen[], otherwise: string): string[] {
  const byReason = groupBy(
    unseen,
    ({ subject }) => evidence.latest(kind, subject)?.missing?.detail ?? otherwise,
  );
  return [...byReason].map(([reason, group]) => `${list(group.map(({ label }) => label))}: ${reason}`);
}

/** The fault may be on the master that was not measured, so a clean result from the others rules out nothing. */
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

/** A partial input may show only some of the masters, and the fault may be on another. */
export function uncovered({ partial, window }: Situation, seen: number): string[] {
  const masters = Math.max(3, window.members.filter(({ id }) => !isStandIn(id)).length);
  return partial && seen < masters
    ? [`the files cover only ${plural(seen, 'master')}, and the fault may be on another`]
    : [];
}
