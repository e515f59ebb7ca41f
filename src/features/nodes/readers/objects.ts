import { z } from 'zod';
import type { NodeStatus, Owner, PodGroup, Toleration } from '../observations.ts';
import { parseTime } from '../../../parse/times.ts';

// The few fields of Nodes, Leases and Pods that matter here, from the API server or from a file.

const stamp = z
  .string()
  .nullish()
  .transform((text) => parseTime(text ?? ''));
const text = z.string().nullish();

function listOf<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[], unknown[] | null | undefined> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const conditions = listOf(
  z.object({
    type: z.string(),
    // Unquoted in YAML, True and False are booleans.
    status: z.union([z.string(), z.boolean().transform((value) => (value ? 'True' : 'False'))]),
    message: text,
    lastTransitionTime: stamp,
    lastHeartbeatTime: stamp,
  }),
);

export const nodeSchema = z.object({
  metadata: z.object({ name: z.string(), creationTimestamp: stamp }),
  spec: z
    .object({ taints: listOf(z.object({ key: z.string(), value: text, effect: text, timeAdded: stamp })) })
    .prefault({ taints: [] }),
  status: z
    .object({ conditions, addresses: listOf(z.object({ type: z.string(), address: z.string() })) })
    .prefault({ conditions: [], addresses: [] }),
});
export type KubeNode = z.infer<typeof nodeSchema>;

export const leaseSchema = z.object({
  metadata: z.object({ name: z.string(), namespace: text }),
  spec: z.object({ renewTime: stamp }).prefault({}),
});

export const podSchema = z.object({
  metadata: z.object({
    name: z.string(),
    namespace: text,
    deletionTimestamp: stamp,
    labels: z.object({ 'pod-template-hash': z.coerce.string().optional() }).nullish(),
    ownerReferences: listOf(
      z.object({ kind: z.string(), name: z.string(), controller: z.boolean().nullish() }),
    ),
  }),
  spec: z.object({
    nodeName: text,
    tolerations: listOf(
      z.object({
        key: text,
        operator: text,
        value: text,
        effect: text,
        tolerationSeconds: z.number().nullish(),
      }),
    ),
  }),
  status: z
    .object({
      phase: text,
      conditions,
      containerStatuses: listOf(z.object({ ready: z.boolean().nullish() })),
    })
    .prefault({ conditions: [], containerStatuses: [] }),
});
export type KubePod = z.infer<typeof podSchema>;

type Condition = KubeNode['status']['conditions'][number];

function readinessOf(ready: Condition | undefined): Pick<NodeStatus, 'ready' | 'since' | 'message'> {
  if (!ready) return { ready: 'Unknown', since: null, message: null };
  return {
    ready: ready.status === 'True' || ready.status === 'False' ? ready.status : 'Unknown',
    since: ready.lastTransitionTime,
    message: ready.message?.slice(0, 500) ?? null,
  };
}

export function statusOf({ metadata, spec, status }: KubeNode): NodeStatus {
  const [ready, disk, pids] = ['Ready', 'DiskPressure', 'PIDPressure'].map((type) =>
    status.conditions.find((condition) => condition.type === type),
  );
  const [address] = ['InternalIP', 'ExternalIP'].flatMap((type) =>
    status.addresses.filter((it) => it.type === type),
  );
  return {
    name: metadata.name,
    address: address?.address ?? null,
    createdAt: metadata.creationTimestamp,
    ...readinessOf(ready),
    // Every condition turns Unknown while the kubelet is silent, and this one hardly ever changes for another reason.
    reportingSince: pids?.status === 'False' ? pids.lastTransitionTime : null,
    leaseRenewedAt: null,
    diskPressure: disk?.status === 'True' ? { since: disk.lastTransitionTime } : null,
    taints: spec.taints
      .filter(({ effect }) => effect === 'NoExecute')
      .map(({ key, value, timeAdded }) => ({ key, value: value ?? '', addedAt: timeAdded })),
    downSince: null,
    cite: null,
  };
}

/** A Deployment stands for its ReplicaSets. A static pod's kind is Node, and a pod with no owner is its own. */
export function ownerOf({ metadata }: KubePod): Owner {
  const namespace = metadata.namespace ?? 'default';
  const { kind = 'Pod', name = metadata.name } = metadata.ownerReferences.find((it) => it.controller) ?? {};
  const suffix = `-${metadata.labels?.['pod-template-hash'] ?? ''}`;
  return kind === 'ReplicaSet' && name.endsWith(suffix)
    ? { kind: 'Deployment', namespace, name: name.slice(0, -suffix.length) }
    : { kind, namespace, name };
}

/** Those that can apply to a NoExecute taint, in the pod's order, since the first that matches counts. */
export function tolerationsOf({ spec }: KubePod): Toleration[] {
  return spec.tolerations
    .filter(({ effect }) => !effect || effect === 'NoExecute')
    .map(({ key, operator, value, tolerationSeconds }) => ({
      key: key ?? '',
      value: operator === 'Exists' ? null : (value ?? ''),
      seconds: tolerationSeconds ?? null,
    }));
}

/** The pods that have not finished, grouped. */
export function podGroups(pods: readonly KubePod[], node: NodeStatus): PodGroup[] {
  const taintedAt = Math.min(...(node.taints ?? []).map(({ addedAt }) => addedAt ?? Infinity));
  const groups = new Map<string, PodGroup>();
  for (const pod of pods) {
    if (pod.status.phase === 'Succeeded' || pod.status.phase === 'Failed') continue;
    const placedAt =
      pod.status.conditions.find(({ type }) => type === 'PodScheduled')?.lastTransitionTime ?? 0;
    const eviction = {
      ...ownerOf(pod),
      tolerations: tolerationsOf(pod),
      arrivedAt: placedAt > taintedAt ? placedAt : null,
      deleting: pod.metadata.deletionTimestamp !== null,
    };
    const key = JSON.stringify(eviction);
    groups.set(key, { ...eviction, pods: (groups.get(key)?.pods ?? 0) + 1 });
  }
  return [...groups.values()];
}
