import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bytes, percent } from '../../src/core/format.ts';
import { startClusterPrometheus, startHostLab, waitFor, type NamespaceHost } from '../lab/index.ts';
import { fullAccess } from '../support/cli.ts';
import { Served, usageOf } from '../support/served.ts';
import { ratioRow, type Row } from './benchmark.ts';

const intervalMs = 15_000;
/** Until V8 has compiled what a round runs. */
const warmUpRounds = 8;
/** Five minutes, so that the API servers' large metrics pages are read once. */
const rounds = 20;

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

export async function run(): Promise<Row[]> {
  const lab = await startHostLab({ apiservers: 3 });
  try {
    const prometheus = (await startClusterPrometheus(lab)).daemon.pid!;
    const served = await new Served(lab, { schedule: '*/15 * * * * *', clusters: [fullAccess(lab)] }).start();
    const pid = served.daemon.pid!;
    const warm = async () => (await served.metric('rounds_total'))! >= warmUpRounds;
    await waitFor(warm, { intervalMs, timeoutMs: 2 * warmUpRounds * intervalMs });
    await served.text('/report');

    const hosts = lab.members.map(
      ({ host }) =>
        () =>
          hostCpuMs(host),
    );
    const servers = lab.members.map(({ daemon }, index) => {
      const pids = [daemon.pid!, lab.kube.apiservers[index].daemon.pid!];
      return () => usageOf(pids[0]).cpuMs + usageOf(pids[1]).cpuMs;
    });
    const resident = [0, 0];
    const cpu = [pid, prometheus].map((each) => () => usageOf(each).cpuMs);
    const [own, peer, ...probed] = await shares([...cpu, ...hosts, ...servers], async () => {
      for (let round = 0; round < rounds; round++) {
        await Promise.all([sleep(intervalMs), served.text('/metrics')]);
        for (const [index, each] of [pid, prometheus].entries())
          resident[index] = Math.max(resident[index], usageOf(each).residentBytes);
      }
    });
    const { notMeasured, status } = await served.report();
    for (const { source, detail } of notMeasured) console.error(`  not measured by ${source}: ${detail}`);
    if (status !== 'ok') throw new Error('The cluster was not calm');
    await served.daemon.kill();
    const idle = await shares([...hosts, ...servers], () => sleep(4 * intervalMs));

    const added = probed.map((share, index) => share - idle[index]);
    const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;
    const [load, inServers] = [mean(added.slice(0, 3)), mean(added.slice(3))];
    return [
      ratioRow('`serve`, one cluster: share of a core', own, peer, "Prometheus's", 1, percent),
      ratioRow('`serve`, one cluster: memory', resident[0], resident[1], "Prometheus's", 1, bytes),
      {
        what: 'load on each master',
        measured: `${percent(load)} of a core above an idle ${percent(mean(idle.slice(0, 3)))}; ${percent(load - inServers)} is SSH and its commands`,
        goal: 'under 1%',
        met: load < 1,
      },
    ];
  } finally {
    await lab.stop();
  }
}
