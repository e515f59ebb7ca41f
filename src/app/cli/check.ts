import { writeBundle } from '../../sources/bundle.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { duration as durationSchema } from '../../core/config/values.ts';
import { exitCodes, reportOf, worstStatus } from '../../core/report.ts';
import { InputError } from '../../core/errors.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import { renderReport } from '../../outputs/report/render.ts';
import type { Format } from '../../outputs/report/render.ts';
import { duration, list } from '../../core/format.ts';
import type { TargetOptions } from '../../core/config/flags.ts';
import { resolveTarget } from './target.ts';

interface CheckOptions extends TargetOptions {
  window: string;
  output: Format;
  save?: string;
  throughput?: boolean;
  workloads?: boolean;
}

function heavyProbes(options: CheckOptions, clusters: ClusterConfig[]): string[] {
  if (options.throughput && !clusters.some(({ ssh }) => ssh)) {
    throw new InputError('--throughput: iperf3 runs over SSH, so give --ssh-user or an ssh section');
  }
  if (options.workloads && !clusters.some(({ kubernetes }) => kubernetes)) {
    throw new InputError('--workloads: give --kubeconfig or a kubernetes section');
  }
  return (['workloads', 'throughput'] as const).filter((name) => options[name]);
}

export async function run(options: CheckOptions): Promise<number> {
  const { data: windowMs, error } = durationSchema('1s', '10m').safeParse(options.window);
  if (error) throw new InputError(`--window: ${error.issues[0]?.message ?? ''}`);
  const { clusters } = await resolveTarget(options);
  if (options.save !== undefined && clusters.length > 1) {
    throw new InputError('--save: a bundle holds one cluster, so pick it with --cluster');
  }
  const heavy = heavyProbes(options, clusters);
  if (process.stderr.isTTY) {
    const after = heavy.length > 0 ? `, then ${list(heavy)}` : '';
    process.stderr.write(`Measuring for ${duration(windowMs)}${after}...\n`);
  }
  const rounds = await Promise.all(clusters.map((cluster) => checkCluster(cluster, { windowMs, heavy })));
  const reports = rounds.map(({ report }) => report);
  // First, so that a bundle that cannot be written does not cost the diagnosis too.
  process.stdout.write(await renderReport(reportOf(reports), options.output));
  if (options.save !== undefined && rounds[0]) await writeBundle(options.save, rounds[0].input);
  return exitCodes[worstStatus(reports.map(({ status }) => status))];
}
