import { setTimeout as sleep } from 'node:timers/promises';
import type { TargetOptions } from '../../core/config/flags.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { duration } from '../../core/config/values.ts';
import { InputError } from '../../core/errors.ts';
import { printable } from '../../core/format.ts';
import { findMaster, noSuchMaster } from '../../core/masters.ts';
import type { ClusterReport } from '../../core/report.ts';
import { preflightOf, verdictTones, verdictWords } from '../../features/planned/preflight/preflight.ts';
import type { Preflight, Verdict } from '../../features/planned/preflight/types.ts';
import { minorOf } from '../../features/planned/preflight/upgrade.ts';
import { paint, section, wrap } from '../../outputs/report/text/terminal.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import { flagValue } from './flag-value.ts';
import { resolveOneCluster } from './one-cluster.ts';

interface Options extends TargetOptions {
  wait?: string;
  upgrade?: string;
  output: 'text' | 'json';
}

const exitCodes: Record<Verdict, number> = { safe: 0, risky: 1, unsafe: 2, unknown: 3 };
const labels: Record<Verdict, string> = {
  safe: 'ok    ',
  risky: 'risk  ',
  unsafe: 'STOP  ',
  unknown: '?     ',
};
const windowMs = 3000;
const pauseMs = 2000;
/** An answer that is older than this is measured again. */
const freshMs = 15_000;

function render({ cluster, master, verdict, checks }: Preflight): string {
  const lines = [
    `${paint('bold', `Taking down ${master} of ${cluster}:`)} ${paint(verdictTones[verdict], verdictWords[verdict])}`,
    ...checks.flatMap(({ title, reasons }) =>
      section(
        title,
        reasons.flatMap((it) =>
          wrap(it.text, { indent: 2, label: labels[it.verdict], labelStyle: verdictTones[it.verdict] }),
        ),
      ),
    ),
  ];
  return `${lines.join('\n')}\n`;
}

/** Audits the workloads only until that has worked once, since it lists every pod. */
function lookingAt(cluster: ClusterConfig, upgrade: boolean): () => Promise<ClusterReport> {
  let workloads: NonNullable<ClusterReport['nodes']>['workloads'] = null;
  const look = async (): Promise<ClusterReport> => {
    const audit = cluster.kubernetes !== undefined && workloads === null;
    const heavy = [...(audit ? ['workloads'] : []), ...(upgrade ? ['versions'] : [])];
    const began = performance.now();
    const { report } = await checkCluster(cluster, { windowMs, heavy });
    workloads ??= report.nodes?.workloads ?? null;
    if (audit && workloads && performance.now() - began > freshMs) return look();
    return { ...report, nodes: report.nodes && { ...report.nodes, workloads } };
  };
  return look;
}

function answerOf(report: ClusterReport, name: string, upgrade: number | undefined): Preflight {
  const master = findMaster(report, name);
  if (master) return preflightOf(report, master, upgrade);
  // While a part of the cluster does not answer, the master may be there and not be known by this name.
  const whole =
    report.masters.length > 0 && report.outcomes.every(({ state }) => state === 'ok' || state === 'slow');
  if (whole) throw new InputError(noSuchMaster(report, name));
  const text = `No master is known as "${name}". ${report.headline}`;
  const check = { id: 'others', title: 'The rest can carry on', verdict: 'unknown' } as const;
  const checks = [{ ...check, reasons: [{ verdict: check.verdict, text }] }];
  return {
    schemaVersion: 1,
    cluster: report.name,
    master: name,
    observedAt: report.observedAt,
    verdict: 'unknown',
    checks,
  };
}

function optionsOf({ wait = '0s', upgrade }: Options): { waitMs: number; minor: number | undefined } {
  const waitMs = flagValue('--wait', duration('0s', '24h'), wait);
  const minor = upgrade === undefined ? undefined : minorOf(upgrade);
  if (upgrade !== undefined && minor === undefined) {
    throw new InputError('--upgrade: expected a version of Kubernetes, such as 1.34 or v1.34.3');
  }
  return { waitMs, minor };
}

export async function run(name: string, options: Options): Promise<number> {
  const { waitMs, minor } = optionsOf(options);
  const { cluster } = await resolveOneCluster(options);
  const look = lookingAt(cluster, minor !== undefined);
  const deadline = performance.now() + waitMs;
  let answer = answerOf(await look(), name, minor);
  let shown = '';
  while (exitCodes[answer.verdict] >= exitCodes.unsafe && performance.now() < deadline) {
    const { verdict, checks } = answer;
    const why = checks.find((check) => check.verdict === verdict)?.reasons[0]?.text ?? '';
    // A reason is not repeated when only its time has changed.
    const kind = why.replace(/\d+ (?:second|minute)s?/g, '');
    if (kind !== shown) process.stderr.write(`Waiting: ${printable(why)}\n`);
    shown = kind;
    await sleep(pauseMs);
    answer = answerOf(await look(), name, minor);
  }
  process.stdout.write(options.output === 'json' ? `${JSON.stringify(answer, null, 2)}\n` : render(answer));
  return exitCodes[answer.verdict];
}
