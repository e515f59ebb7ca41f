import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/errors.ts';
import type { ClusterReport } from '../../core/report.ts';
import { isRunning, recentApprovals, saveSeen, scriptStatus } from './approvals.ts';
import { observe } from './defrag/progress.ts';
import { progressOf } from './defrag/run.ts';
import { reportedProgress } from './progress.ts';
import type { Approval, DefragPlan, Plan, PlanView, Run } from './types.ts';

function isDefrag(approval: Approval): approval is Approval<DefragPlan> {
  return approval.plan.kind === 'defrag';
}

/** The run that matters most: a live script, else work that the probes see going on, else the latest. */
async function mainRun(dataDir: string, report: ClusterReport, blockers: string[]): Promise<Run | null> {
  const runs: Run[] = [];
  for (const stored of await recentApprovals(dataDir, report)) {
    const { approval, seen } = stored;
    const script = await scriptStatus(stored, Date.parse(report.observedAt));
    const progress = isDefrag(approval)
      ? progressOf(approval, report, observe(approval, report, seen), script, blockers)
      : reportedProgress(approval, script, report.observedAt);
    runs.push({ approval, progress });
  }
  // Work is seen for every approval that is open, so only a script's report tells whose work it is.
  const reported = runs.filter(({ progress }) => progress.script);
  const [lastReported] = reported.toSorted((a, b) =>
    b.progress.changedAt.localeCompare(a.progress.changedAt),
  );
  const live = reported.find(({ progress }) => isRunning(progress.script));
  const open = runs.filter(({ approval }) => approval.approvedAt > (lastReported?.progress.script?.at ?? ''));
  const seenWorking = open.findLast(({ progress }) => progress.state === 'in-progress');
  return live ?? seenWorking ?? open[0] ?? lastReported ?? null;
}

/** Two runs side by side could take two members away at once. */
function besideRun(plan: Plan, run: Run | null): Plan {
  if (!run || !isRunning(run.progress.script) || plan.status === 'not-needed') return plan;
  const { plan: running, approvedBy } = run.approval;
  const blocker = `The script of plan ${running.id}, approved by ${approvedBy}, is running. Let it end first.`;
  return { ...plan, status: 'blocked', blockers: [blocker, ...plan.blockers], warnings: [], steps: [] };
}

/** What `/plan` shows. It writes nothing, and an unreadable approval becomes its `problem`. */
export async function planView(dataDir: string, report: ClusterReport, current: Plan): Promise<PlanView> {
  try {
    const approved = await mainRun(dataDir, report, current.kind === 'defrag' ? current.blockers : []);
    return { current: besideRun(current, approved), approved, problem: null, dataDir };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { current, approved: null, problem: error.message, dataDir };
  }
}

/** For `serve`, after each round: keeps each member's actual gain and pause as they were when it finished. */
export async function trackProgress(dataDir: string, report: ClusterReport): Promise<void> {
  for (const stored of await recentApprovals(dataDir, report)) {
    if (!isDefrag(stored.approval)) continue;
    const seen = observe(stored.approval, report, stored.seen);
    if (!isDeepStrictEqual(seen, stored.seen)) await saveSeen(stored, seen);
  }
}
