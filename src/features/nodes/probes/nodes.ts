import { isIP } from 'node:net';
import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { isLost, stateOf } from '../rules/state.ts';
import type { NodeState } from '../rules/state.ts';
import type { NodeStatus } from '../observations.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { podGroups, podSchema } from '../readers/objects.ts';
import { hostLabel } from '../../../core/topology.ts';
import { observe } from '../../../access/probe.ts';
import type { Probe, ProbeContext } from '../../../access/probe.ts';
import { cached } from '../../../access/kube/cached.ts';
import { Census } from './census.ts';
import { inspectHost, pingNode, readClientCa } from './inspect.ts';

/** Nodes looked at closely in one round. The others take their turn in the rounds that follow. */
const looksPerRound = 8;
/** A node that is Ready again is only watched for a fix that will not last. */
const recoveredEveryMs = 120_000;

const podListSchema = z.object({ items: z.array(podSchema) });

interface Look {
  node: NodeStatus;
  state: NodeState;
  /** Changes when the node's trouble does. */
  episode: string;
}

// One probe, because `check` has a single pass in which to find the unhealthy nodes and look at them.
export const nodesProbe: Probe = {
  name: 'nodes',
  cadence: 'round',
  applies: (config) => config.kubernetes !== undefined,
  start: () => {
    const census = new Census();
    let lookedAt = new Map<string, number>();

    return async (context) => {
      const { kube } = context.access;
      if (!kube) return [];
      const limits = context.config.thresholds;
      const counted = await observe('nodes', { subject: 'cluster' }, () => census.take(kube, limits));
      if (counted.kind !== 'nodes' || !counted.value) return [counted];

      const now = Date.now();
      const wanted = counted.value.listed
        .map((node): Look => ({
          node,
          state: stateOf(node, now, limits),
          episode: `${node.name} ${node.ready} ${node.since ?? ''}`,
        }))
        .filter(({ state }) => state !== 'starting');
      lookedAt = new Map(wanted.map(({ episode }) => [episode, lookedAt.get(episode) ?? 0]));
      const last = ({ episode }: Look): number => lookedAt.get(episode) ?? 0;
      const due = wanted
        .filter((look) => look.state !== 'recovered' || now - last(look) > recoveredEveryMs)
        .sort((a, b) => last(a) - last(b))
        .slice(0, looksPerRound);
      for (const { episode } of due) lookedAt.set(episode, now);

      const found = await Promise.all(lookAt(due, context, kube, census.readyAddresses));
      // What was found on a node has to last until its next turn, and a gap no longer than that.
      const takesTurns = wanted.length > looksPerRound || wanted.some(({ state }) => state === 'recovered');
      return [
        counted,
        ...found.map((item) => ({ ...item, expiresAt: item.to + (takesTurns ? 2 * recoveredEveryMs : 0) })),
      ];
    };
  },
};

function lookAt(
  due: Look[],
  context: ProbeContext,
  kube: KubeAccess,
  readyAddresses: string[],
): Promise<Observation>[] {
  const { hosts } = context.access;
  let clientCa: Promise<string | null> | undefined;
  return due.flatMap(({ node, state }) => {
    const subject = node.name;
    const address = addressOf(node, context);
    const pods = isLost(state) ? [observe('node-pods', { subject }, () => readPods(kube, node))] : [];
    if (address === null || !hosts?.reaches(address)) return pods;
    const master = state === 'silent' ? pingerFor(address, context) : undefined;
    const control = readyAddresses.find((other) => other !== master?.address);
    return [
      ...pods,
      ...inspectHost(hosts, subject, address, (clientCa ??= readClientCa(kube))),
      ...(master ? [observe('node-ping', { subject }, () => pingNode(hosts, master, address, control))] : []),
    ];
  });
}

/** A master is reached as the other probes reach it. A kubelet writes its own address, so only an IP address is taken. */
function addressOf({ name, address }: NodeStatus, { config, topology }: ProbeContext): string | null {
  const known = [...topology.hosts, ...config.hosts].find(({ node }) => node === name);
  return known?.address ?? (isIP(address ?? '') ? address : null);
}

function pingerFor(
  target: string,
  { topology, report, access }: ProbeContext,
): { address: string; label: string } | undefined {
  const unhealthy = report?.members.filter(({ state }) => state !== 'up').map(({ address }) => address) ?? [];
  const host = topology.hosts.find(
    ({ address }) => address !== target && !unhealthy.includes(address) && access.hosts?.reaches(address),
  );
  return host && { address: host.address, label: hostLabel(topology, host.address) };
}

/** The cache keeps an index of pods by node, so this costs the same in a cluster of any size. */
async function readPods(kube: KubeAccess, node: NodeStatus): Promise<Value<'node-pods'>> {
  const path = `/api/v1/pods?fieldSelector=${encodeURIComponent(`spec.nodeName=${node.name}`)}`;
  const { items } = await cached(kube, path, podListSchema);
  return podGroups(items, node);
}
