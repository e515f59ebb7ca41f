import { isDeepStrictEqual } from 'node:util';
import type { ClusterReport } from '../../core/report.ts';
import { InputError } from '../../core/errors.ts';
import { latestApproval, saveSeen, scriptStatus } from './approvals.ts';
import { observe } from './progress.ts';
import { progressOf } from './run.ts';
import type { Plan, PlanView } from './types.ts';

/** What `/plan` shows. It writes nothing, and an unreadable approval becomes its `problem`. */
export async function planView(dataDir: string, report: ClusterReport, current: Plan): Promise<PlanView> {
  try {
    const stored = await latestApproval(dataDir, report);
    if (!stored) return { current, approved: null, problem: null, dataDir };
    const { approval, seen } = stored;
    const script = await scriptStatus(stored);
    const progress = progressOf(approval, report, observe(approval, report, seen), script, current.blockers);
    return { current, approved: { approval, progress }, problem: null, dataDir };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { current, approved: null, problem: error.message, dataDir };
  }
}

/** For `serve`, after each round: keeps each member's actual gain and pause as they were when it finished. */
export async function trackProgress(dataDir: string, report: ClusterReport): Promise<void> {
  const stored = await latestApproval(dataDir, report);
  if (!stored) return;
  const seen = observe(stored.approval, report, stored.seen);
  if (!isDeepStrictEqual(seen, stored.seen)) await saveSeen(stored, seen);
}
