import { writeBundle } from '../../sources/bundle.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { duration as durationSchema } from '../../core/config/values.ts';
import { exitCodes, reportOf, worstStatus } from '../../core/report.ts';
import { InputError } from '../../core/errors.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import { renderReport } from '../../outputs/report/render.ts';
import type { Format } from '../../outputs/report/render.ts';
import { duration, iso, list } from '../../core/format.ts';
import type { TargetOptions } from '../../core/config/flags.ts';
import { hasDirectAccess } from '../../core/config/hosts.ts';
import { parseTime, timeForms } from '../../core/config/time.ts';
import { checkPrometheus } from '../../sources/prometheus/check-alone.ts';
import { progressPrinter } from './check-progress.ts';
import { flagValue } from './flag-value.ts';
import { resolveTarget } from './target.ts';

interface CheckOptions extends TargetOptions {
  window?: string;
  at?: string;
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

function timeOf(text: string, clusters: ClusterConfig[], now = Date.now()): number {
  const at = parseTime(text.trim(), now);
  if (at === undefined) throw new InputError(`--at: expected a time such as ${timeForms}`);
  if (at > now + 60_000) throw new InputError(`--at: ${iso(at)} is in the future; it is ${iso(now)}`);
  const without = clusters.find(({ prometheus }) => !prometheus);
  if (without)
    throw new InputError(
      `--at: only a Prometheus knows the past, so give --prometheus${clusters.length > 1 ? ` (${without.name} has none)` : ''}`,
    );
  return Math.min(at, now);
}

export async function run(options: CheckOptions): Promise<number> {
  const windowMs = flagValue('--window', durationSchema('1s', '10m'), options.window ?? '5s');
  const { clusters } = await resolveTarget(options);
  if (options.save !== undefined && clusters.length > 1) {
    throw new InputError('--save: a bundle holds one cluster, so pick it with --cluster');
  }
  const heavy = heavyProbes(options, clusters);
  const at = options.at === undefined ? undefined : timeOf(options.at, clusters);
  const probed = at === undefined ? clusters.filter(hasDirectAccess) : [];
  if (process.stderr.isTTY && probed.length > 0) {
    const after = heavy.length > 0 ? `, then ${list(heavy)}` : '';
    process.stderr.write(`Measuring for ${duration(windowMs)}${after}...\n`);
  }
  const rounds = await Promise.all(
    clusters.map((cluster) =>
      cluster.prometheus && !probed.includes(cluster)
        ? checkPrometheus(cluster, cluster.prometheus, {
            at,
            windowMs: options.window ? windowMs : undefined,
          })
        : checkCluster(cluster, {
            windowMs,
            heavy,
            onProgress: process.stderr.isTTY ? progressPrinter(clusters.length > 1) : undefined,
          }),
    ),
  );
  const reports = rounds.map(({ report }) => report);
  // First, so that a bundle that cannot be written does not cost the diagnosis too.
  process.stdout.write(await renderReport(reportOf(reports), options.output));
  if (options.save !== undefined && rounds[0]) await writeBundle(options.save, rounds[0].input);
  return exitCodes[worstStatus(reports.map(({ status }) => status))];
}
