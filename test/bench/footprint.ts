import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytes, percent } from '../../src/core/format.ts';
import { sum } from '../../src/core/numbers.ts';
import {
  startClusterPrometheus,
  startHostLab,
  waitFor,
  type HostLab,
  type NamespaceHost,
} from '../lab/index.ts';
import { fullAccess } from '../support/cli.ts';
import { Served, usageOf } from '../support/served.ts';
import { ratioRow, type Row } from './benchmark.ts';
import { startUsualStack } from './usual-stack.ts';

const intervalMs = 15_000;
/** Until V8 has compiled what a round runs. */
const warmUpRounds = 8;
/** Five minutes, so that the rarest probe runs once. */
const rounds = 20;
/** Two turns of the probes that rest. */
const loadRounds = 8;

/** Of every process on the host, also those that have ended. */
function hostCpuMs({ cgroups }: NamespaceHost): number {
  const read = (name: string) =>
    cgroups.hierarchies
      .map(({ dir }) => join(dir, name))
      .filter(existsSync)
      .map((path) => readFileSync(path, 'utf8'))
      .join();
  return Number(read('cpuacct.usage')) / 1e6 || Number(/usage_usec (\d+)/.exec(read('cpu.stat'))![1]) / 1e3;
}

/** Each counter's share of a core while `work` runs, in percent. */
async function shares(counters: (() => number)[], work: () => Promise<unknown>): Promise<number[]> {
  const [began, before] = [performance.now(), counters.map((read) => read())];
  await work();
  return counters.map((read, index) => (100 * (read() - before[index])) / (performance.now() - began));
}

const mean = (values: number[]) => sum(values) / values.length;

async function startWarm(lab: HostLab, cluster: object): Promise<Served> {
  const served = await new Served(lab, { schedule: '*/15 * * * * *', clusters: [cluster] }).start();
  const warm = async () => (await served.metric('rounds_total'))! >= warmUpRounds;
  await waitFor(warm, { intervalMs, timeoutMs: 2 * warmUpRounds * intervalMs });
  await served.text('/report');
  return served;
}

async function requireCalm(served: Served): Promise<void> {
  const { notMeasured, status, headline } = await served.report();
  for (const { source, detail } of notMeasured) console.error(`  not measured by ${source}: ${detail}`);
  if (status !== 'ok') throw new Error(`The cluster was not calm: ${headline}`);
}

/** Each service beside its peer, in the same minutes. */
async function ownCost(lab: HostLab, withoutSsh: Served, withSsh: Served): Promise<Row[]> {
  const [prometheus, stack] = await Promise.all([startClusterPrometheus(lab), startUsualStack(lab)]);
  const groups = [[withoutSsh.daemon.pid!], [prometheus.daemon.pid!], [withSsh.daemon.pid!], stack];
  const usage = (pids: number[], of: 'cpuMs' | 'residentBytes') => sum(pids.map((pid) => usageOf(pid)[of]));
  let resident = groups.map(() => 0);
  const cpu = await shares(
    groups.map((pids) => () => usage(pids, 'cpuMs')),
    async () => {
      for (let round = 0; round < rounds; round++) {
        await Promise.all([sleep(intervalMs), withoutSsh.text('/metrics'), withSsh.text('/metrics')]);
        resident = groups.map((pids, index) => Math.max(resident[index], usage(pids, 'residentBytes')));
      }
    },
  );
  await Promise.all([withoutSsh, withSsh].map(requireCalm));
  for (const pid of [prometheus.daemon.pid!, ...stack]) process.kill(pid);
  return [
    ratioRow('`serve` without SSH: share of a core', cpu[0], cpu[1], "Prometheus's", 1, percent),
    ratioRow(
      '`serve` with SSH: share of a core',
      cpu[2],
      cpu[3],
      'that of Prometheus and its exporters',
      0.5,
      percent,
    ),
    ratioRow('`serve` with SSH: memory', resident[2], resident[1], "Prometheus's", 0.9, bytes),
  ];
}

/** With nothing else that asks the masters, and then without the service too. */
async function loadOnMasters(lab: HostLab, served: Served): Promise<Row> {
  const hosts = lab.members.map(
    ({ host }) =>
      () =>
        hostCpuMs(host),
  );
  const servers = lab.members.map(({ daemon }, index) => {
    const pids = [daemon.pid!, lab.kube.apiservers[index].daemon.pid!];
    return () => sum(pids.map((pid) => usageOf(pid).cpuMs));
  });
  const probed = await shares([...hosts, ...servers], () => sleep(loadRounds * intervalMs));
  await requireCalm(served);
  await served.daemon.kill();
  const idle = await shares([...hosts, ...servers], () => sleep(loadRounds * intervalMs));
  const added = probed.map((share, index) => share - idle[index]);
  const [load, inServers] = [mean(added.slice(0, 3)), mean(added.slice(3))];
  return {
    what: 'load on each master',
    measured: `${percent(load)} of a core above an idle ${percent(mean(idle.slice(0, 3)))}; ${percent(load - inServers)} is SSH and its commands`,
    goal: 'under 1%',
    met: load < 1,
  };
}

export async function run(): Promise<Row[]> {
  const lab = await startHostLab({ apiservers: 3 });
  try {
    const access = fullAccess(lab);
    const [withoutSsh, withSsh] = await Promise.all([
      startWarm(lab, { ...access, ssh: undefined }),
      startWarm(lab, access),
    ]);
    const rows = await ownCost(lab, withoutSsh, withSsh);
    await withoutSsh.daemon.kill();
    return [...rows, await loadOnMasters(lab, withSsh)];
  } finally {
    await lab.stop();
  }
}
