import { userInfo } from 'node:os';
import { join } from 'shlex';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { approvalOf, saveApproval } from '../../outputs/defrag/approvals.ts';
import { planDefrag } from '../../outputs/defrag/plan.ts';
import { scriptFor } from '../../outputs/defrag/script.ts';
import { renderPlanText, renderRefusal, renderApproval } from '../../outputs/defrag/text.ts';
import type { Plan, PlanOptions } from '../../outputs/defrag/types.ts';
import { InputError } from '../../core/errors.ts';
import { readQuietHour } from '../../outputs/history/read-only.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import { list } from '../../core/format.ts';
import { targetFlags } from './flags.ts';
import type { TargetOptions } from './flags.ts';
import { resolveTarget } from './target.ts';

type Options = TargetOptions & Partial<PlanOptions>;

/** A plan needs the state of the moment and a few reads, and no rates. */
const windowMs = 1000;
const refused = 2;

async function planNow(options: Options): Promise<{ plan: Plan; cluster: ClusterConfig; dataDir: string }> {
  const { clusters, dataDir } = await resolveTarget(options);
  const [cluster, another] = clusters;
  if (!cluster || another) {
    const names = list(clusters.map(({ name }) => name));
    throw new InputError(`A plan is for one cluster, and the config has ${names}. Pick one with --cluster.`);
  }
  const { report } = await checkCluster(cluster, { windowMs });
  const { all = false, moveLeader = false } = options;
  const quietHour = readQuietHour(dataDir, cluster.name);
  const plan = planDefrag(report, cluster, { all, moveLeader }, quietHour, Object.keys(process.env));
  return { plan, cluster, dataDir };
}

/** The flags that were typed, less the password. */
function approveCommand(id: string, options: Options): string {
  const typed = { ...options, user: options.user?.split(':')[0], password: undefined };
  const flags = [
    ['--config', options.config],
    ...targetFlags.map(({ name, flag }) => [flag, typed[name]] as const),
    ['--data-dir', options.dataDir],
    ['--all', options.all],
    ['--move-leader', options.moveLeader],
  ] as const;
  const words = flags.flatMap(([flag, value]) => (value === true ? flag : value ? [flag, value] : []));
  return join(['planeprobe', 'plan', 'approve', id, ...words]);
}

export async function run(options: Options & { output: 'text' | 'json' }): Promise<number> {
  const { plan } = await planNow(options);
  process.stdout.write(
    options.output === 'json'
      ? `${JSON.stringify(plan, null, 2)}\n`
      : renderPlanText(plan, approveCommand(plan.id, options)),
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

export async function approve(typedId: string, options: Options & { by?: string }): Promise<number> {
  const id = typedId.trim().toLowerCase();
  if (!/^[\da-f]{8}$/.test(id)) {
    throw new InputError(
      `"${typedId}" is not a plan's ID: expected the 8 hex digits that planeprobe plan prints`,
    );
  }
  const by = (options.by ?? login()).trim();
  if (by === '' || by.length > 200) throw new InputError('--by: expected a name of 1 to 200 characters');

  const { plan, cluster, dataDir } = await planNow(options);
  if (plan.status !== 'ready' || plan.id !== id) {
    process.stderr.write(renderRefusal(id, plan));
    return refused;
  }
  const approval = approvalOf(plan, by, Date.now());
  const script = scriptFor(approval, cluster);
  // Before the script is printed, so that there is never one without a record.
  const file = await saveApproval(dataDir, approval);
  process.stderr.write(renderApproval(approval, file));
  process.stdout.write(script);
  return 0;
}
