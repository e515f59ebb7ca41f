import type { MemberFacts } from '../../../core/facts.ts';
import type { ClusterReport } from '../../../core/report.ts';
import type { Approval, MemberProgress, DefragPlan, PlanMember } from '../types.ts';

type Actual = NonNullable<MemberProgress['actual']>;

/** What serve has seen of an approval's work. Files regrow and counters reset, so it cannot be worked out later. */
export interface Seen {
  /** By member ID. */
  actuals: Record<string, Actual>;
  /** The largest file seen before each member's defrag. It goes on growing after the approval. */
  peakBytes: Record<string, number>;
  /** Every member was finished and no NOSPACE alarm stood. */
  done: boolean;
}

export const nothingSeen: Seen = { actuals: {}, peakBytes: {}, done: false };

/** Size and duration come from different probes, and may arrive rounds apart. */
export const settleMs = 120_000;

export function defragmented({ members, steps }: DefragPlan): PlanMember[] {
  return members.filter(({ id }) => steps.some(({ kind, memberId }) => kind === 'defrag' && memberId === id));
}

/** The mean length of the defrags that it has finished since the plan was made. */
function pauseSince(plan: DefragPlan, before: PlanMember, now: MemberFacts): number | null {
  const restarted = now.startedAt !== null && now.startedAt > plan.observedAt;
  const [count, seconds] = restarted ? [0, 0] : [before.defragsTotal, before.defragSecondsTotal];
  if (count === null || seconds === null || now.defragsTotal === null || now.defragSecondsTotal === null) {
    return null;
  }
  return now.defragsTotal > count ? (now.defragSecondsTotal - seconds) / (now.defragsTotal - count) : null;
}

/** `known` is what earlier rounds saw of its defrag. */
function measured(
  plan: DefragPlan,
  before: PlanMember,
  now: MemberFacts,
  gainBytes: number,
  known?: Actual,
): Omit<Actual, 'seenAt'> | undefined {
  const pauseSeconds = known?.pauseSeconds ?? pauseSince(plan, before, now);
  // Nothing but a defrag shrinks the file, which tells even where there are no metrics.
  if (pauseSeconds === null && gainBytes <= (before.forecast?.gainBytes ?? 0) / 2) return undefined;
  // A file that was not seen to shrink may have regrown, or its size may be a round behind the counter.
  return { gainBytes: Math.max(0, gainBytes, known?.gainBytes ?? 0) || null, pauseSeconds };
}

function actualOf(
  plan: DefragPlan,
  before: PlanMember,
  report: ClusterReport,
  seen: Seen,
): Actual | undefined {
  const known = seen.actuals[before.id];
  const seenAt = known?.seenAt ?? report.observedAt;
  const now = report.members.find(({ id }) => id === before.id);
  if (now?.state !== 'up' || now.dbSizeBytes === null || before.dbSizeBytes === null) return known;
  if (Date.parse(report.observedAt) - Date.parse(seenAt) > settleMs) return known;
  const gainBytes = (seen.peakBytes[before.id] ?? before.dbSizeBytes) - now.dbSizeBytes;
  const actual = measured(plan, before, now, gainBytes, known);
  return actual ? { ...actual, seenAt } : known;
}

/** A cluster that is built again with the same names and URLs gets the same ID, but counts from the start. */
function isRebuilt({ clusterId, position, observedAt }: DefragPlan, report: ClusterReport): boolean {
  const leader = report.members.find(({ role }) => role === 'leader');
  const fell = (['term', 'raftIndex', 'revision'] as const).some(
    (counter) => (leader?.[counter] ?? Infinity) < (position?.[counter] ?? 0),
  );
  // A slow round may hold counters from before the plan.
  const later = Date.parse(report.observedAt) - Date.parse(observedAt) > settleMs;
  return (fell && later) || report.clusterId !== clusterId;
}

/** Adds what a report shows. One from before the approval or after its expiry is about other work. */
export function observe(
  { plan, approvedAt, expiresAt }: Approval<DefragPlan>,
  report: ClusterReport,
  seen: Seen,
): Seen {
  const { observedAt } = report;
  if (observedAt <= approvedAt || observedAt > expiresAt || isRebuilt(plan, report)) return seen;
  const planned = defragmented(plan);
  const actuals = planned.flatMap((member) => {
    const actual = actualOf(plan, member, report, seen);
    return actual ? [[member.id, actual] as const] : [];
  });
  const peakBytes = { ...seen.peakBytes };
  for (const { id, dbSizeBytes } of planned) {
    const size = report.members.find((member) => member.id === id)?.dbSizeBytes ?? 0;
    const finished = actuals.some(([memberId]) => memberId === id);
    if (!finished && size > (peakBytes[id] ?? dbSizeBytes ?? 0)) peakBytes[id] = size;
  }
  const answering = report.members.filter(({ state }) => state === 'up');
  const disarmed = answering.length > 0 && answering.every(({ alarms }) => !alarms.includes('NOSPACE'));
  return {
    actuals: Object.fromEntries(actuals),
    peakBytes,
    done: seen.done || (actuals.length === planned.length && disarmed),
  };
}

/** What has changed that the script would stop at. */
export function change(
  { plan, approvedAt }: Approval<DefragPlan>,
  report: ClusterReport,
): string | undefined {
  if (report.clusterId === null || report.observedAt <= approvedAt) return undefined;
  if (isRebuilt(plan, report)) return 'The cluster was rebuilt or restored';
  const kept = report.members.filter(({ id, learner }) =>
    plan.members.some((member) => member.id === id && (member.role === 'learner') === learner),
  );
  if (kept.length !== plan.members.length || kept.length !== report.members.length)
    return 'The membership has changed';
  const leader = report.members.find(({ role }) => role === 'leader');
  const expected = [plan.leaderId, plan.steps.find(({ kind }) => kind === 'move-leader')?.memberId];
  return leader && !expected.includes(leader.id) ? 'The leader has changed' : undefined;
}
