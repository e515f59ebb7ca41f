// npx tsx test/bench/node-faults.ts [SEED] [--capture DIR]
// Real kubelets and containerd. Needs root.
import { randomInt } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import type { ClusterReport } from '../../src/core/report.ts';
import { busyboxImage, createAuthority, faults, startNodeLab, waitFor } from '../lab/index.ts';
import type { KubeNode, NodeLab, Undo } from '../lab/index.ts';
import { paths } from '../lab/nodes/node-files.ts';
import { check, cli, fullAccess } from '../support/cli.ts';
import type { Row } from './benchmark.ts';

interface Fault {
  name: string;
  inject: (node: KubeNode, lab: NodeLab) => Promise<Undo>;
  /** Null where naming any cause would be wrong. */
  cause: string | null;
  /** What the node's logs alone may give instead: an honest "cannot tell". */
  fromLogs?: string | null;
  /** The node goes on reporting, and the fault resolves once its condition shows. */
  reports?: true;
}

async function stoppedKubelet(node: KubeNode): Promise<Undo> {
  await node.kubelet.kill();
  return async () => {
    node.kubelet.start();
    await node.ready();
  };
}

/** Fixed as the playbook says, with a file. Without one, the fix would rightly be reported as not persistent. */
async function inotifyExhausted(node: KubeNode): Promise<Undo> {
  const undo = await faults.inotifyExhausted(node);
  return async () => {
    const limit = readFileSync('/proc/sys/fs/inotify/max_user_instances', 'utf8');
    node.host.writeFile('/etc/sysctl.d/99-inotify.conf', `fs.inotify.max_user_instances = ${limit}`);
    await undo();
  };
}

/** The kubelet does not log the end of disk pressure. A restart shows it, for a fault that follows within seconds. */
async function diskPressure(node: KubeNode): Promise<Undo> {
  const undo = await faults.diskPressure(node);
  return async () => {
    await undo();
    const { kubelet } = node;
    const seen = kubelet.log().length;
    await kubelet.restart();
    await kubelet.until(() => kubelet.log().includes('Successfully registered node', seen));
    await node.ready();
  };
}

async function cutOff(node: KubeNode, lab: NodeLab, from: 'peers' | 'everything'): Promise<Undo> {
  const undo = await faults.partition(lab, node.host, from);
  return async () => {
    await undo();
    await node.ready();
  };
}

// prettier-ignore
const catalog: Fault[] = [
  { name: 'swap', inject: (node) => faults.swapOn(node), cause: 'node-swap-on' },
  { name: 'other-certificate', inject: (node) => faults.otherNodesCertificate(node), cause: 'node-certificate-mismatch' },
  { name: 'foreign-certificate', inject: (node, lab) => faults.foreignCertificate(node, createAuthority(join(lab.dir, 'foreign'), 'kubernetes')), cause: 'node-certificate-mismatch' },
  { name: 'expired-certificate', inject: faults.expiredCertificate, cause: 'node-certificate-expired' },
  { name: 'no-cni', inject: faults.noCni, cause: 'node-cni-missing', reports: true },
  { name: 'inotify', inject: inotifyExhausted, cause: 'node-inotify-exhausted' },
  { name: 'broken-config', inject: faults.brokenContainerdConfig, cause: 'node-runtime-config-invalid' },
  { name: 'cri-disabled', inject: faults.criDisabled, cause: 'node-cri-unavailable' },
  { name: 'disk-pressure', inject: diskPressure, cause: 'node-disk-pressure', reports: true },
  { name: 'cut-off-from-masters', inject: (node, lab) => cutOff(node, lab, 'peers'), cause: 'node-network-lost', fromLogs: 'node-api-unreachable' },
  { name: 'stopped-kubelet', inject: stoppedKubelet, cause: null, fromLogs: null },
];

const workers = 5;
/** Several at once, beside nodes that are well or have just recovered, so that a cause can land on the wrong one. */
const atOnce = 3;
const tolerationSeconds = 30;

function shuffled<T>(items: T[], seed: number): T[] {
  return fc.sample(fc.shuffledSubarray(items, { minLength: items.length }), { seed, numRuns: 1 })[0];
}

/** What is found on a node, apart from its being NotReady. */
function causesOn({ findings }: ClusterReport, node?: string): string[] {
  return findings
    .filter(({ area, id, severity }) => area === 'nodes' && id !== 'node-not-ready' && severity !== 'info')
    .filter(({ subject }) => node === undefined || subject === node)
    .map(({ id }) => id);
}

function verdict(what: string, found: string[], expected: string | null): Row {
  const row = { what, measured: found.join(', ') || 'no cause', goal: expected ?? 'no cause' };
  console.error(`  ${what}: ${row.measured}`);
  return { ...row, met: row.measured === row.goal };
}

class Run {
  readonly rows: Row[] = [];
  readonly lab: NodeLab;
  readonly capture: string | undefined;

  constructor(lab: NodeLab, capture?: string) {
    this.lab = lab;
    this.capture = capture;
  }

  keep(name: string, content: string | Buffer): void {
    if (this.capture) writeFileSync(join(this.capture, `${name}.gz`), gzipSync(content));
  }

  async look(name: string, ...args: string[]): Promise<ClusterReport> {
    const bundle = join(this.lab.dir, 'bundle.json');
    const { report } = await check(this.lab, fullAccess(this.lab), [
      '--window',
      '1s',
      '--save',
      bundle,
      ...args,
    ]);
    this.keep(`${name}.json`, readFileSync(bundle));
    return report;
  }

  async fromLogs(name: string, { kubelet, containerd }: KubeNode): Promise<string[]> {
    this.keep(`${name}.kubelet.log`, kubelet.log());
    this.keep(`${name}.containerd.log`, containerd.log());
    const { stdout } = await cli(['analyze', '-o', 'json', kubelet.logFile, containerd.logFile]);
    return causesOn(JSON.parse(stdout).clusters[0]);
  }

  /** A node that joins, and waits for its CNI's config as one does whose CNI pod has yet to start. */
  async starting(): Promise<void> {
    const node = await this.lab.addWorker();
    await node.kubelet.kill();
    const config = node.host.readFile(paths.cniConfig);
    await node.host.exec(['rm', paths.cniConfig]);
    node.kubelet.start();
    await waitFor(async () =>
      /^[^,]*cni plugin not initialized$/.test((await node.condition())?.message ?? ''),
    );
    const waiting = await this.look('starting');
    node.host.writeFile(paths.cniConfig, config);
    await node.ready();
    const found = [waiting, await this.look('started')].flatMap(({ findings }) =>
      findings.filter(({ area }) => area === 'nodes'),
    );
    const seen = waiting.nodes?.starting === 1 ? [] : ['not seen starting'];
    this.rows.push(
      verdict(`starting ${node.name}`, [...seen, ...found.map(({ id }) => id)], null),
      verdict('started, from its logs', await this.fromLogs('started', node), null),
    );
  }

  async wave(number: number, pairs: [Fault, KubeNode][]): Promise<void> {
    const undos = await Promise.all(pairs.map(([fault, node]) => fault.inject(node, this.lab)));
    await Promise.all(pairs.map(([fault, node]) => fault.reports ?? node.becomes('Unknown')));
    const report = await this.look(`wave-${number}`);
    const victims = pairs.map(([, node]) => node.name);
    this.keep(
      `wave-${number}.expected`,
      JSON.stringify(Object.fromEntries(pairs.map(([{ cause }, { name }]) => [name, cause]))),
    );
    if (number === 1) {
      for (const [name, ...args] of [['describe'], ['get', '-owide'], ['get', '-oyaml'], ['get', '-ojson']]) {
        this.keep(`wave-1.${name}${args.join('')}`, await this.lab.kube.kubectl([name, 'nodes', ...args]));
      }
    }
    for (const [{ name, cause, fromLogs = cause }, node] of pairs) {
      this.rows.push(
        verdict(`${name} on ${node.name}`, causesOn(report, node.name), cause),
        verdict(`${name}, from its logs`, await this.fromLogs(name, node), fromLogs),
      );
    }
    const strays = report.findings.filter(
      ({ area, subject }) => area === 'nodes' && !victims.includes(subject),
    );
    this.rows.push(
      verdict(
        `the other nodes in wave ${number}`,
        strays.map(({ id, subject }) => `${id}@${subject}`),
        null,
      ),
    );
    await Promise.all(undos.map((undo) => undo()));
  }

  async eviction(node: KubeNode): Promise<void> {
    const { kube } = this.lab;
    const tolerations = [
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds },
    ];
    const labels = { app: 'web' };
    const containers = [{ name: 'web', image: busyboxImage, imagePullPolicy: 'Never' }];
    const pod = {
      nodeSelector: { 'kubernetes.io/hostname': node.name },
      automountServiceAccountToken: false,
      tolerations,
      containers,
    };
    const spec = {
      replicas: 2,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    };
    await kube.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' }, spec });
    await kube.kubectl(['rollout', 'status', 'deployment/web', '--timeout=120s']);

    await faults.partition(this.lab, node.host, 'everything');
    const patiently = { timeoutMs: 180_000, intervalMs: 250 };
    await waitFor(
      async () => (await kube.request(`/api/v1/nodes/${node.name}`)).includes('"NoExecute"'),
      patiently,
    );
    const evicted = waitFor(
      async () =>
        (await kube.request('/api/v1/namespaces/default/pods')).includes('"deletionTimestamp"') && Date.now(),
      patiently,
    );
    const report = await this.look('partition', '--workloads');
    const predicted = report.nodes?.listed.find(({ name }) => name === node.name)?.eviction?.nextAt;
    const error = ((await evicted) - Date.parse(predicted ?? '')) / 1000;
    const ahead = ((await evicted) - Date.parse(report.observedAt)) / 1000;
    const measured = `${error.toFixed(1)} s after the time predicted ${ahead.toFixed(0)} s before`;
    console.error(`  eviction: ${measured}`);
    // The audit does not run while a busy machine makes the control plane slow.
    const expected = `node-network-lost${report.nodes?.workloads ? ', workload-slow-failover' : ''}`;
    this.rows.push(verdict(`partition of ${node.name}`, causesOn(report, node.name), expected), {
      what: 'the real eviction',
      measured,
      goal: 'within 10 s',
      met: Math.abs(error) <= 10,
    });
  }
}

/** The seed picks the order of the faults and their victims. `capture` is a folder for regression fixtures. */
export async function main(seed: number, capture?: string): Promise<Row[]> {
  console.error(`Node faults, seed ${seed}`);
  if (capture) mkdirSync(capture, { recursive: true });
  const controllerManagerFlags = ['--node-monitor-grace-period=20s'];
  const lab = await startNodeLab({ members: 1, workers: workers - 1, controllerManagerFlags });
  try {
    const run = new Run(lab, capture);
    await run.starting();
    const order = shuffled(catalog, seed);
    for (let wave = 1; order.length > 0; wave++) {
      const victims = shuffled(lab.workers, seed + wave);
      await run.wave(
        wave,
        order.splice(0, atOnce).map((fault, index) => [fault, victims[index]]),
      );
    }
    await run.eviction(shuffled(lab.workers, seed)[0]);
    return run.rows;
  } finally {
    await lab.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { capture: { type: 'string' } },
  });
  const rows = await main(Number(positionals[0] ?? randomInt(1e6)), values.capture);
  for (const { what, measured, goal, met } of rows)
    console.log(`${met ? 'ok  ' : 'MISS'} ${what}: ${measured}${met ? '' : `, expected ${goal}`}`);
  process.exitCode = rows.every(({ met }) => met) ? 0 : 1;
}
