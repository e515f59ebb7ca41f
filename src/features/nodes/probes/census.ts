import { isIP } from 'node:net';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { cached, unlessAbsent } from '../../../access/kube/cached.ts';
import type { Value } from '../../../core/observation.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import { parseGoDuration } from '../../../parse/times.ts';
import type { NodeStatus } from '../observations.ts';
import { leaseSchema, nodeSchema, statusOf } from '../readers/objects.ts';
import { stateOf } from '../rules/state.ts';
import type { NodeState } from '../rules/state.ts';
import { Outages } from './outages.ts';

/** Up to this many nodes, one list of them all costs less than asking for some one by one. */
const smallCluster = 200;
const maxListed = 20;
/** Ready nodes of a large cluster whose conditions are read in one round. */
const sweep = 40;

const asTable = 'application/json;as=Table;v=v1;g=meta.k8s.io';
const tableSchema = z.object({ rows: z.array(z.object({ cells: z.array(z.unknown()) })).nullish() });
const listSchema = z.object({ items: z.array(nodeSchema) });
const urgency: Record<NodeState, number> = {
  silent: 3,
  'not-ready': 3,
  'disk-pressure': 3,
  recovered: 2,
  starting: 1,
  ready: 0,
};

interface Row {
  name: string;
  ready: boolean;
  young: boolean;
  master: boolean;
  address: string;
}

/** Counts the nodes and details the unhealthy ones. Everything comes from the API server's cache, never from etcd. */
export class Census {
  /** The addresses of a few Ready nodes, workers first. */
  readyAddresses: string[] = [];
  readonly #outages = new Outages();
  /** When the conditions of each node were last read. */
  #readAt = new Map<string, number>();
  #listed = new Set<string>();

  async take(kube: KubeAccess, limits: Thresholds): Promise<Value<'nodes'>> {
    const rows = await readRows(kube, limits);
    const now = Date.now();
    this.#readAt = new Map(rows.map(({ name }) => [name, this.#readAt.get(name) ?? 0]));
    this.#outages.note(rows, now);

    const pingable = rows.filter(({ ready, address }) => ready && isIP(address) !== 0);
    this.readyAddresses = pingable
      .sort((a, b) => Number(a.master) - Number(b.master))
      .slice(0, 10)
      .map((it) => it.address);

    const read = rows.length <= smallCluster ? await readAll(kube) : await readSome(kube, this.#choose(rows));
    for (const { name } of read) this.#readAt.set(name, now);
    const rank = (node: NodeStatus): number => urgency[stateOf(node, now, limits)];
    const changedAt = ({ since, diskPressure }: NodeStatus): number =>
      Math.max(since ?? 0, diskPressure?.since ?? 0);
    const listed = read
      .map((node) => this.#outages.remember(node, now, limits))
      .filter((node) => rank(node) > 0)
      // Nodes that have been dead for months must not crowd out today's.
      .sort((a, b) => rank(b) - rank(a) || changedAt(b) - changedAt(a))
      .slice(0, maxListed);
    this.#listed = new Set(listed.map(({ name }) => name));

    // The details are newer than the table, and they decide where the two differ.
    const detailed = new Set(read.map(({ name }) => name));
    const undetailed = rows.filter(({ name, ready }) => !ready && !detailed.has(name));
    const starting = read.filter(
      (node) => !this.#listed.has(node.name) && stateOf(node, now, limits) === 'starting',
    );
    const workers = rows.filter(({ master }) => !master);
    return {
      workers: { total: workers.length, ready: workers.filter(({ ready }) => ready).length },
      total: rows.length <= smallCluster ? read.length : rows.length,
      notReady: undetailed.length + read.filter(({ ready }) => ready !== 'True').length,
      joining: undetailed.filter(({ young }) => young).length + starting.length,
      conditionsRead: [...this.#readAt.values()].filter((at) => at > 0).length,
      listed: await Promise.all(listed.map((node) => withLease(kube, node))),
    };
  }

  /** The newest NotReady nodes, those listed last time, and the ones whose conditions were read longest ago. */
  #choose(rows: Row[]): string[] {
    const seenAt = ({ name }: Row): number => this.#outages.seenAt(name);
    const readAt = ({ name }: Row): number => this.#readAt.get(name) ?? 0;
    const notReady = rows
      .filter(({ ready }) => !ready)
      .sort((a, b) => Number(a.young) - Number(b.young) || seenAt(b) - seenAt(a));
    const due = rows.toSorted((a, b) => readAt(a) - readAt(b));
    const watched = rows.filter(({ name }) => this.#listed.has(name));
    return [
      ...new Set(
        [...notReady.slice(0, maxListed), ...watched, ...due.slice(0, sweep)].map(({ name }) => name),
      ),
    ];
  }
}

async function readRows(kube: KubeAccess, limits: Thresholds): Promise<Row[]> {
  const { rows } = await cached(kube, '/api/v1/nodes?includeObject=None', tableSchema, { accept: asTable });
  return (rows ?? []).map(({ cells: [name, status, roles, age, , address] }) => ({
    name: String(name),
    ready: String(status).startsWith('Ready'),
    master: /control-plane|master|etcd/.test(String(roles)),
    address: String(address),
    young: (parseGoDuration(String(age)) ?? Infinity) < limits.nodeStartSeconds * 1000,
  }));
}

async function readAll(kube: KubeAccess): Promise<NodeStatus[]> {
  const { items } = await cached(kube, '/api/v1/nodes', listSchema);
  return items.map(statusOf);
}

async function readSome(kube: KubeAccess, names: string[]): Promise<NodeStatus[]> {
  const limit = pLimit(8);
  const one = async (name: string): Promise<NodeStatus[]> => {
    try {
      // It may have been deleted after the table was read.
      const node = await unlessAbsent(cached(kube, `/api/v1/nodes/${encodeURIComponent(name)}`, nodeSchema));
      return node ? [statusOf(node)] : [];
    } catch (error) {
      limit.clearQueue();
      throw error;
    }
  };
  return (await Promise.all(names.map((name) => limit(one, name)))).flat();
}

/** A lease that cannot be read only leaves its age unknown. */
async function withLease(kube: KubeAccess, node: NodeStatus): Promise<NodeStatus> {
  if (node.ready === 'True') return node;
  const path = `/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/${encodeURIComponent(node.name)}`;
  const lease = await cached(kube, path, leaseSchema).catch(() => undefined);
  return { ...node, leaseRenewedAt: lease?.spec.renewTime ?? null };
}
