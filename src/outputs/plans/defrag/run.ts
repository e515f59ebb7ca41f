import type { ClusterReport } from '../../../core/report.ts';
import { duration, plural } from '../../../core/format.ts';
import { actionsOf, reportedState, scriptSummary } from '../progress.ts';
import { change, defragmented, settleMs } from './progress.ts';
import type { Seen } from './progress.ts';
import type { Approval, DefragPlan, MemberProgress, Progress, ScriptStatus, StepProgress } from '../types.ts';

// How an approved run stands: by the rounds, and by the script's reports where it runs beside the service.

/** The script waits 30 s between members, and a round takes time to see a defrag. */
const silentMs = 180_000;
const abandonedMs = 900_000;

function stepsOf(
  approval: Approval<DefragPlan>,
  report: ClusterReport,
  seen: Seen,
  script: ScriptStatus | null,
): StepProgress[] {
  const planned = actionsOf(approval.plan);
  const observed = planned.map(({ kind, memberId }): StepProgress['state'] | undefined => {
    const member = report.members.find(({ id }) => id === memberId);
    if (kind === 'defrag' && seen.actuals[memberId ?? '']) return 'done';
    if (kind === 'defrag' && member?.state === 'defragmenting') return 'running';
    const led = kind === 'move-leader' && member?.role === 'leader';
    return led || (seen.done && kind === 'disarm') ? 'done' : undefined;
  });
  const reached = observed.findLastIndex(Boolean);
  return planned.map(({ kind, member, memberId }, index) => {
    const reported = reportedState(script, index);
    // A stop does not undo a defrag, nor end one that is under way.
    const own = reported === 'stopped' ? (observed[index] ?? reported) : (reported ?? observed[index]);
    // A snapshot and a compaction leave no trace that a round could see.
    return {
      kind,
      member,
      memberId,
      state: own ?? (index < reached && kind !== 'defrag' ? 'unseen' : 'waiting'),
    };
  });
}

function memberState(step: StepProgress['state'] | undefined, up: boolean): MemberProgress['state'] {
  if (step === 'done') return 'done';
  if (step === 'running') return 'defragmenting';
  return up ? 'waiting' : 'unknown';
}

function membersOf(
  { plan }: Approval<DefragPlan>,
  report: ClusterReport,
  seen: Seen,
  steps: StepProgress[],
  script: ScriptStatus | null,
): MemberProgress[] {
  return defragmented(plan).map(({ id, name, forecast }) => {
    const step = steps.find(({ kind, memberId }) => kind === 'defrag' && memberId === id)?.state;
    const up = report.members.some((member) => member.id === id && member.state === 'up');
    const observed = seen.actuals[id] ?? null;
    const gainBytes = script?.gains[id];
    return {
      id,
      name,
      state: memberState(step, up),
      predicted: { gainBytes: forecast?.gainBytes ?? 0, pauseSeconds: forecast?.pauseSeconds ?? 0 },
      actual: observed && gainBytes !== undefined ? { ...observed, gainBytes } : observed,
    };
  });
}

/** A member that the run itself has paused would block a new plan, but is no news. */
function isOwnDoing(blocker: string, members: MemberProgress[], now: number): boolean {
  return members.some(({ name, state, actual }) => {
    if (state === 'defragmenting' || (state === 'done' && !actual))
      return blocker.startsWith(`${name} `) && !blocker.startsWith(`${name} is down`);
    return (
      actual && now - Date.parse(actual.seenAt) < settleMs && blocker.startsWith(`${name} has just failed`)
    );
  });
}

type Standing = Pick<Progress, 'state' | 'summary'>;

/** Where no script reports. `quietMs` is the time since anything was seen to happen. */
function standingByProbes(members: MemberProgress[], tally: string, quietMs: number): Standing {
  const busy = members.find(({ state }) => state === 'defragmenting');
  if (busy) return { state: 'in-progress', summary: `${busy.name} is defragmenting; ${tally}.` };
  const finished = members.filter(({ state }) => state === 'done').length;
  if (finished === 0) return { state: 'approved', summary: 'Approved; no member has been seen to start.' };
  const guess = 'the script waits for an answer, or has stopped. Its terminal says why.';
  const silence = quietMs > silentMs ? ` Nothing has happened for ${duration(quietMs)}: ${guess}` : '';
  if (quietMs > abandonedMs) return { state: 'stopped', summary: `The run ended with ${tally}.${silence}` };
  const lead = finished === members.length ? 'The NOSPACE alarm still stands;' : 'Under way:';
  return { state: 'in-progress', summary: `${lead} ${tally}.${silence}` };
}

function standingOf(
  approval: Approval<DefragPlan>,
  report: ClusterReport,
  seen: Seen,
  { members, steps, script, changedAt }: Pick<Progress, 'members' | 'steps' | 'script' | 'changedAt'>,
): Standing {
  const finished = members.filter(({ state }) => state === 'done').length;
  const tally = `${finished} of ${plural(members.length, 'member')} defragmented`;
  if (script ? script.state === 'finished' : seen.done) return { state: 'done', summary: `Done: ${tally}.` };
  if (report.observedAt > approval.expiresAt)
    return { state: 'expired', summary: `The approval expired with ${tally}.` };
  const changed = change(approval, report);
  if (changed)
    return { state: 'outdated', summary: `${changed}, so the script will not go on: ${tally}. Plan again.` };
  if (!script) return standingByProbes(members, tally, Date.parse(report.observedAt) - Date.parse(changedAt));
  if (script.state === 'stopped') return { state: 'stopped', summary: `The script stopped with ${tally}.` };
  return { state: 'in-progress', summary: `${scriptSummary(script, steps)}; ${tally}.` };
}

/** `blockers` are those of a plan that is made now. */
export function progressOf(
  approval: Approval<DefragPlan>,
  report: ClusterReport,
  seen: Seen,
  status: ScriptStatus | null,
  blockers: string[],
): Progress {
  const lastDefrag = actionsOf(approval.plan).findLastIndex(({ kind }) => kind === 'defrag');
  const expired = report.observedAt > approval.expiresAt;
  // The work was finished by hand or from another host, after the script last reported.
  const overtaken =
    seen.done && status !== null && status.state !== 'finished' && (status.step < lastDefrag || expired);
  const script = overtaken ? null : status;
  const steps = stepsOf(approval, report, seen, script);
  const members = membersOf(approval, report, seen, steps, script);
  const times = [script?.at ?? '', ...Object.values(seen.actuals).map(({ seenAt }) => seenAt)];
  const changedAt = times.reduce((latest, at) => (at > latest ? at : latest), approval.approvedAt);

  const run = { members, steps, changedAt, script };
  const { state, summary } = standingOf(approval, report, seen, run);
  const goesOn = state === 'approved' || state === 'in-progress';
  const news = blockers.filter((it) => goesOn && !isOwnDoing(it, members, Date.parse(report.observedAt)));
  return { state, summary, ...run, blockers: news };
}
