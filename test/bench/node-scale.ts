import { setTimeout as sleep } from 'node:timers/promises';
import { configSchema } from '../../src/app/config/schema.ts';
import { bytes, number } from '../../src/core/format.ts';
import { Monitor } from '../../src/sources/live/monitor.ts';
import { startLab, type Lab, waitFor } from '../lab/index.ts';
import { fullAccess } from '../support/cli.ts';
import { create, nodeObject, podObject } from '../support/node-objects.ts';
import { usageOf } from '../support/served.ts';
import { median, type Row } from './benchmark.ts';

const sizes = [100, 5000];
const podsPerNode = 30;
const rounds = 9;

async function sentByEtcd(lab: Lab, work: () => Promise<unknown>): Promise<number> {
  const sent = () => lab.member(1).metric('etcd_network_client_grpc_sent_bytes_total');
  const before = await sent();
  await work();
  return (await sent()) - before;
}

async function grow(lab: Lab, from: number, to: number): Promise<void> {
  const names = Array.from({ length: to - from }, (_, index) => `node-${from + index}`);
  const lost = { ready: 'Unknown', since: Date.now(), taintedAt: Date.now() } as const;
  const batch: Parameters<typeof create>[1] = [];
  for (const name of names) {
    batch.push(nodeObject(name, name === 'node-0' ? lost : {}));
    batch.push(...Array.from({ length: podsPerNode }, (_, index) => podObject(`${name}-${index}`, name)));
    if (batch.length > 3000 || name === names.at(-1))
      await create(lab, batch.splice(0), { podStatus: false });
  }
}

/** Whole rounds of `serve`, with every probe, and one node lost. */
async function measure(lab: Lab, size: number) {
  const monitor = new Monitor(configSchema.parse({ clusters: [fullAccess(lab)] }).clusters[0], 1000);
  try {
    await waitFor(async () => {
      const { nodes } = (await monitor.round()).report;
      return nodes?.total === size && nodes.listed[0]?.eviction?.pods?.length === podsPerNode;
    });
    const sent: number[] = [];
    const took: number[] = [];
    let stored = 0;
    const serverCpuMs = () => usageOf(lab.kube.apiserver(1).daemon.pid!).cpuMs;
    const [began, before] = [performance.now(), serverCpuMs()];
    for (let count = 0; count < rounds; count++) {
      const round = async () => {
        const { probes, added } = await monitor.round();
        const probe = probes.find(({ name }) => name === 'nodes')!;
        if (!probe.success) throw new Error(`The nodes probe failed at ${size} nodes`);
        took.push(probe.durationMs);
        stored = JSON.stringify(added.filter(({ source }) => source === 'nodes')).length;
      };
      sent.push(await sentByEtcd(lab, round));
    }
    const [busy, after] = [performance.now() - began, serverCpuMs()];
    await sleep(busy);
    const cpuMs = (after - before - (serverCpuMs() - after)) / rounds;
    const plain = await sentByEtcd(lab, () => lab.kube.request('/api/v1/nodes', { timeoutMs: 60_000 }));
    return {
      size,
      sent: sent.reduce((sum, each) => sum + each) / rounds,
      took: median(took),
      stored,
      plain,
      cpuMs,
      roundMs: busy / rounds,
    };
  } finally {
    monitor.close();
  }
}

export async function run(): Promise<Row[]> {
  // From 1.31 even a plain list comes from the cache, which would hide a careless one.
  const apiserverFlags = ['--disable-admission-plugins=ServiceAccount'];
  const lab = await startLab({ members: 1, apiservers: 1, kubernetes: '1.30', apiserverFlags });
  try {
    const results = [];
    for (const [index, size] of sizes.entries()) {
      await grow(lab, sizes[index - 1] ?? 0, size);
      results.push(await measure(lab, size));
    }
    const [small, large] = results;
    const both = (text: (result: typeof small) => string) =>
      [small, large].map((it) => `${text(it)} at ${number(it.size)} nodes`).join(', ');
    return [
      {
        what: 'Bytes that etcd sends per round',
        measured: `${both(({ sent }) => bytes(sent))}; one plain list of the nodes takes ${bytes(large.plain)}`,
        goal: 'at most twice as many, for 50 times the nodes',
        met: large.sent <= 2 * small.sent,
      },
      {
        what: 'Node observations stored per round',
        measured: both(({ stored }) => bytes(stored)),
        goal: 'at most twice as large',
        met: large.stored <= 2 * small.stored,
      },
      {
        what: "The API server's CPU for a round, above idle",
        measured: both(({ cpuMs, roundMs }) => `${number(cpuMs)} ms in a round of ${number(roundMs)} ms`),
        goal: '',
        met: null,
      },
      {
        what: 'Time of the nodes probe',
        measured: both(({ took }) => `${number(took)} ms`),
        goal: '',
        met: null,
      },
    ];
  } finally {
    await lab.stop();
  }
}
