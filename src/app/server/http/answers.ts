import type { FastifyRequest } from 'fastify';
import { withDeadline } from '../../../access/failure.ts';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { list } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { upgraded } from '../../../diagnosis/diagnose.ts';
import { planDefrag } from '../../../outputs/plans/defrag/plan.ts';
import { planRepair } from '../../../outputs/plans/repair/plan.ts';
import { repairRequest } from '../../../outputs/plans/repair/request.ts';
import type { Plan, PlanView } from '../../../outputs/plans/types.ts';
import { planView } from '../../../outputs/plans/view.ts';
import type { Recall } from '../../../outputs/history/types.ts';
import type { Service } from '../service.ts';
import type { Watcher } from '../watcher.ts';
import { parameter, switchOf } from './query.ts';
import { Refusal } from './refusal.ts';

// What the pages and their JSON twins both need.

const approvalsMs = 3000;

export function only(watchers: readonly Watcher[]): Watcher {
  const [first, second] = watchers;
  if (first && !second) return first;
  const names = list(watchers.map(({ config }) => config.name));
  throw new Refusal(400, `Name one cluster with ?cluster=NAME. This service probes ${names}.`);
}

export function unreadable({ shared }: Service): Refusal {
  return new Refusal(503, `${shared.history.health.problem ?? 'History cannot be read just now'}.`);
}

export async function recallOf(service: Service, { config }: Watcher, at: number): Promise<Recall> {
  const recall = await service.shared.history.read('at', config.name, at);
  if (!recall) throw unreadable(service);
  return recall.found ? { ...recall, report: upgraded(recall.report) } : recall;
}

function repairPlanOf(
  request: FastifyRequest,
  report: ClusterReport,
  config: ClusterConfig,
): Plan | undefined {
  const [replace, login, lost, from, snapshot] = ['replace', 'login', 'lost', 'from', 'snapshot'].map(
    (name) => parameter(request, name),
  );
  const [restore, rollBack] = [switchOf(request, 'restore'), switchOf(request, 'roll-back')];
  try {
    const wanted = repairRequest({ replace, restore, login, lost, from, snapshot, rollBack });
    return wanted && planRepair(report, config, wanted);
  } catch (error) {
    throw error instanceof InputError ? new Refusal(400, error.message) : error;
  }
}

/** The query takes the flags of `planeprobe plan`, such as `?all=true` or `?replace=MASTER`. */
export async function planOf(
  { shared }: Service,
  { config }: Watcher,
  report: ClusterReport,
  request: FastifyRequest,
): Promise<PlanView> {
  const options = { all: switchOf(request, 'all'), moveLeader: switchOf(request, 'move-leader') };
  const quietHour = await shared.history.read('quietHour', config.name, Date.now());
  const current =
    repairPlanOf(request, report, config) ?? planDefrag(report, config, options, quietHour ?? null);
  // Approvals lie in the data folder, and a disk that hangs must not take the report with it.
  return withDeadline(approvalsMs, () => planView(shared.dataDir, report, current)).catch(
    (error: unknown) => ({
      current,
      approved: null,
      problem: `Approvals cannot be read: ${messageOf(error)}`,
    }),
  );
}
