import type { Approval, Plan, Progress, ScriptStatus, Step, StepProgress } from './types.ts';
import { stepName } from './words.ts';

// How a run stands by what its script reports. Of a defrag the probes tell more: see defrag/run.ts.

const atStep = {
  running: 'running',
  asking: 'asking',
  pausing: 'next',
  stopped: 'stopped',
  finished: 'done',
} as const;

/** The steps that change something. A script counts only these. */
export function actionsOf({ steps }: Plan): Step[] {
  return steps.filter(({ kind }) => kind !== 'check');
}

/** Undefined for a step that the script has not reached. */
export function reportedState(script: ScriptStatus | null, index: number): StepProgress['state'] | undefined {
  if (!script || index > script.step) return undefined;
  return index < script.step ? 'done' : atStep[script.state];
}

export function scriptSummary({ state, step }: ScriptStatus, steps: StepProgress[]): string {
  const current = steps[step];
  if (!current) return 'The script is checking the cluster';
  const place = `step ${step + 1} of ${steps.length} (${stepName(current).replace(/^./, (it) => it.toLowerCase())})`;
  if (state === 'asking') return `The script waits for a yes in its terminal before ${place}`;
  return state === 'pausing'
    ? `The script lets the cluster settle before ${place}`
    : `The script is at ${place}`;
}

export function reportedProgress(
  { plan, approvedAt, expiresAt }: Approval,
  script: ScriptStatus | null,
  now: string,
): Progress {
  const steps = actionsOf(plan).map(({ kind, member, memberId }, index) => ({
    kind,
    member,
    memberId,
    state: reportedState(script, index) ?? 'waiting',
  }));
  const rest = { members: [], steps, changedAt: script?.at ?? approvedAt, script, blockers: [] };
  if (script?.state === 'finished')
    return { state: 'done', summary: 'Done: every step and check has passed.', ...rest };
  if (now > expiresAt) return { state: 'expired', summary: 'The approval has expired.', ...rest };
  if (!script) return { state: 'approved', summary: 'Approved; no script has reported here.', ...rest };
  if (script.state === 'stopped') return { state: 'stopped', summary: 'The script stopped.', ...rest };
  return { state: 'in-progress', summary: `${scriptSummary(script, steps)}.`, ...rest };
}
