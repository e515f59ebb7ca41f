import pLimit from 'p-limit';
import { z } from 'zod';
import type { Access } from '../../access/access.ts';
import { AccessError, explain } from '../../access/failure.ts';
import { outputOf } from '../../access/hosts/invocation.ts';
import { cached } from '../../access/kube/cached.ts';
import { openAccess } from '../../access/open.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Gap } from '../../core/report.ts';
import { checkCluster } from '../../sources/live/check-cluster.ts';
import type { Round } from '../../core/round.ts';
import { nodeSchema, statusOf } from '../../features/nodes/readers/objects.ts';
import { HostReport } from '../../parse/host-report.ts';
import { hostLabel } from '../../core/topology.ts';

/** One use of an access, and where it failed. */
export interface Trial {
  name: string;
  failures: Omit<Gap, 'source'>[];
}

/** What is asked only once a node is unhealthy, which is too late to learn that it is denied. A 404 will do. */
const nodeRequests = [
  '/api/v1/nodes/planeprobe-absent?resourceVersion=0',
  '/api/v1/pods?fieldSelector=spec.nodeName%3Dplaneprobe-absent&resourceVersion=0',
  '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/planeprobe-absent?resourceVersion=0',
  '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication?resourceVersion=0',
];

async function trial(name: string, attempts: [subject: string, work: Promise<unknown>][]): Promise<Trial[]> {
  const results = await Promise.allSettled(attempts.map(([, work]) => work));
  const failures = results.flatMap((result, index) =>
    result.status === 'rejected' ? { subjects: [attempts[index]?.[0] ?? ''], ...explain(result.reason) } : [],
  );
  return attempts.length === 0 ? [] : [{ name, failures }];
}

async function readAsRoot({ hosts }: Access, address: string): Promise<void> {
  const state = hosts && new HostReport(outputOf(await hosts.run(address, 'node-state', [], 2000)));
  if (state?.last('uid') === '0') return;
  throw new AccessError('denied', "without root, a node's logs and certificates stay unread: set ssh.sudo");
}

const nodeList = z.object({ items: z.array(nodeSchema) });

/** The nodes that no probe logs in to while they are healthy. */
async function workersOf({ kube }: Access, { input }: Round): Promise<{ name: string; address: string }[]> {
  if (!kube) return [];
  const { items } = await cached(kube, '/api/v1/nodes', nodeList, { timeoutMs: 30_000, maxBytes: 2 ** 28 });
  const isMaster = (name: string, address: string): boolean =>
    input.topology.hosts.some((host) => host.address === address || host.node === name);
  return items
    .map(statusOf)
    .flatMap(({ name, address }) => (address && !isMaster(name, address) ? { name, address } : []));
}

/** Each gets a connection that is closed at once, since there may be thousands. */
async function workerTrials(access: Access, config: ClusterConfig, round: Round): Promise<Trial[]> {
  if (!config.ssh) return [];
  const limit = pLimit(32);
  const logIn = async (address: string): Promise<void> => {
    const own = await openAccess({ ...config, kubernetes: undefined, prometheus: undefined });
    await readAsRoot(own, address).finally(own.close);
  };
  try {
    const workers = await workersOf(access, round);
    return await trial(
      'workers',
      workers.map(({ name, address }) => [name, limit(logIn, address)]),
    );
  } catch (error) {
    return [
      { name: 'node-list', failures: [{ subjects: [round.input.topology.cluster], ...explain(error) }] },
    ];
  }
}

async function incidentTrials(access: Access, { input: { topology } }: Round): Promise<Trial[]> {
  const { kube, hosts } = access;
  const reached = topology.hosts.filter(({ address }) => hosts?.reaches(address));
  const trials = await Promise.all([
    trial('node-details', kube ? nodeRequests.map((path) => [topology.cluster, kube.get(path)]) : []),
    trial(
      'root-verbs',
      reached.map(({ address }) => [hostLabel(topology, address), readAsRoot(access, address)]),
    ),
  ]);
  return trials.flat();
}

/** The probes themselves are the test, so that what passes here is what `check` and `serve` do. */
export async function tryAccess(config: ClusterConfig): Promise<{ round: Round; trials: Trial[] }> {
  const round = await checkCluster(config, { windowMs: 1000, accessOnly: true });
  const { probes, report, input } = round;
  // A probe that found nothing to ask has shown nothing.
  const asked = new Set(input.observations.map(({ source }) => source));
  const trials = probes
    .filter(({ name }) => asked.has(name))
    .map(({ name }) => ({ name, failures: report.notMeasured.filter(({ source }) => source === name) }));
  const access = await openAccess(config);
  try {
    const more = await Promise.all([incidentTrials(access, round), workerTrials(access, config, round)]);
    return { round, trials: [...trials, ...more.flat()] };
  } finally {
    access.close();
  }
}
