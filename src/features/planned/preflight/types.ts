// Programs read these shapes in `preflight -o json`: add to them, never rename.
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';

/** Worst first. */
export const verdicts = ['unsafe', 'unknown', 'risky', 'safe'] as const;
export type Verdict = (typeof verdicts)[number];

export interface Reason {
  verdict: Verdict;
  text: string;
}

export type CheckId = 'others' | 'clients' | 'restart' | 'impact' | 'backup' | 'upgrade';

export interface Check {
  id: CheckId;
  title: string;
  verdict: Verdict;
  /** Worst first. */
  reasons: Reason[];
}

export interface Preflight {
  schemaVersion: 1;
  cluster: string;
  master: string;
  observedAt: string;
  verdict: Verdict;
  checks: Check[];
}

/** May `master` go down? */
export interface Question {
  report: ClusterReport;
  master: Master;
  others: Master[];
  now: number;
}

const reason =
  (verdict: Verdict) =>
  (text: string): Reason => ({ verdict, text });

export const unsafe = reason('unsafe');
export const unknown = reason('unknown');
export const risky = reason('risky');
export const safe = reason('safe');

/** `reasons`, or `text` as the good news if there are none. */
export function orSafe(reasons: Reason[], text: string): Reason[] {
  return reasons.length > 0 ? reasons : [safe(text)];
}
