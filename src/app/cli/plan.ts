import { access, constants, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { basename, resolve } from 'node:path';
import { quote } from 'shlex';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { approvalOf, saveApproval } from '../../outputs/plans/approvals.ts';
import { approveCommand } from '../../outputs/plans/approve-command.ts';
import { withStoredElections } from '../../outputs/plans/defrag/elections.ts';
import { planDefrag } from '../../outputs/plans/defrag/plan.ts';
import { scriptFor } from '../../outputs/plans/script.ts';
import { renderApproval, renderPlanText, renderRefusal } from '../../outputs/plans/text.ts';
import { planRepair } from '../../outputs/plans/repair/plan.ts';
import { repairRequest } from '../../outputs/plans/repair/request.ts';
import type { RepairOptions } from '../../outputs/plans/repair/request.ts';
import type { Plan, PlanOptions } from '../../outputs/plans/types.ts';
import { planView } from '../../outputs/plans/view.ts';
import { readQuietHour } from '../../outputs/history/read-only.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import type { TargetOptions } from '../../core/config/flags.ts';
import { resolveOneCluster } from './one-cluster.ts';

type Options = TargetOptions & Partial<PlanOptions> & RepairOptions;

/** A plan needs the state of the moment and a few reads, and no rates. */
const windowMs = 1000;
const refused = 2;

async function planNow(options: Options): Promise<{ plan: Plan; cluster: ClusterConfig; dataDir: string }> {
  const request = repairRequest(options);
  const { cluster, dataDir } = await resolveOneCluster(options);
  const report = withStoredElections((await checkCluster(cluster, { windowMs })).report, dataDir);
  const { all = false, moveLeader = false } = options;
  const plan = request
    ? planRepair(report, cluster, request)
    : planDefrag(
        report,
        cluster,
        { all, moveLeader },
        readQuietHour(dataDir, cluster.name),
        Object.keys(process.env),
      );
  const { current } = await planView(dataDir, report, plan);
  return { plan: current, cluster, dataDir };
}

export async function run(options: Options & { output?: 'text' | 'json' }): Promise<number> {
  const { plan, dataDir } = await planNow(options);
  process.stdout.write(
    options.output === 'json'
      ? `${JSON.stringify(plan, null, 2)}\n`
      : renderPlanText(plan, approveCommand(plan, dataDir)),
  );
  return plan.status === 'blocked' ? refused : 0;
}

function login(): string {
  try {
    return process.env.SUDO_USER ?? userInfo().username;
  } catch {
    // A container may run under a user ID that has no name.
    return `uid ${String(process.getuid?.())}`;
  }
}

function cannotSave(error: unknown): never {
  throw new InputError(`--script-dir: ${messageOf(error)}`);
}

export async function approve(
  typedId: string,
  options: Options & { by?: string; scriptDir?: string },
): Promise<number> {
  const id = typedId.trim().toLowerCase();
  if (!/^[\da-f]{8}$/.test(id)) {
    throw new InputError(
      `"${typedId}" is not a plan's ID: expected the 8 hex digits that planeprobe plan prints`,
    );
  }
  const by = (options.by ?? login()).trim();
  if (by === '' || by.length > 200) throw new InputError('--by: expected a name of 1 to 200 characters');
  const { scriptDir } = options;
  if (scriptDir !== undefined) await access(`${resolve(scriptDir)}/`, constants.W_OK).catch(cannotSave);

  const { plan, cluster, dataDir } = await planNow(options);
  if (plan.status !== 'ready' || plan.id !== id) {
    process.stderr.write(renderRefusal(id, plan));
    return refused;
  }
  const approval = approvalOf(plan, by, Date.now());
  // Before the script is printed, so that there is never one without a record.
  const file = await saveApproval(dataDir, approval);
  const script = scriptFor(approval, cluster, resolve(file));
  process.stderr.write(renderApproval(approval, file));
  if (scriptDir === undefined) {
    process.stdout.write(script);
    return 0;
  }
  const path = resolve(scriptDir, `${plan.kind}-${basename(file, '.json')}.sh`);
  await writeFile(path, script, { flag: 'wx' }).catch(cannotSave);
  process.stderr.write('The script is saved. To run it:\n');
  process.stdout.write(`bash ${quote(path)}\n`);
  return 0;
}
