import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { checked } from '../../access/kube/cached.ts';
import { OptionalReads } from '../../access/optional.ts';
import type { Probe } from '../../access/probe.ts';
import type { Value } from '../../core/observation.ts';

/** The first page is sample enough, and bounds the cost in a large cluster. */
const pageSize = 200;

const metadata = z.object({
  creationTimestamp: z.string(),
  deletionTimestamp: z.string().optional(),
  generation: z.number().optional(),
  managedFields: z
    .array(z.object({ time: z.string().optional(), subresource: z.string().optional() }))
    .default([]),
});

const condition = z.object({ reason: z.string().optional(), message: z.string().default('') });
const volume = z.object({ persistentVolumeClaim: z.unknown().optional(), ephemeral: z.unknown().optional() });

const podList = z.object({
  items: z.array(
    z.object({
      metadata,
      spec: z.object({
        schedulerName: z.string().optional(),
        schedulingGates: z.array(z.unknown()).default([]),
        resourceClaims: z.array(z.unknown()).default([]),
        volumes: z.array(volume).default([]),
      }),
      status: z.object({ conditions: z.array(condition).default([]) }),
    }),
  ),
});

const deploymentList = z.object({
  items: z.array(z.object({ metadata, status: z.object({ observedGeneration: z.number().default(0) }) })),
});

/** An error of a plugin is about that pod's spec or volumes, unless it is the binding itself that fails. */
function isSchedulersOwn({ reason, message }: z.infer<typeof condition>): boolean {
  return reason === 'SchedulerError' && (!message.includes('plugin') || message.includes('DefaultBinder'));
}

/** A pod that fits nowhere has a condition that says so. One that waits for a gate, a claim or a volume has none. */
async function unseenPods(kube: KubeAccess): Promise<Value<'backlog'>> {
  const path = '/api/v1/pods?fieldSelector=spec.nodeName%3D&resourceVersion=0';
  const unseen = checked(podList, await kube.json(path)).items.filter(
    ({ metadata: { deletionTimestamp }, spec, status }) =>
      spec.schedulerName === 'default-scheduler' &&
      spec.schedulingGates.length + spec.resourceClaims.length === 0 &&
      spec.volumes.every((it) => !it.persistentVolumeClaim && !it.ephemeral) &&
      status.conditions.every(isSchedulersOwn) &&
      deletionTimestamp === undefined,
  );
  return summary(unseen.map((pod) => Date.parse(pod.metadata.creationTimestamp)));
}

async function unseenDeployments(kube: KubeAccess): Promise<Value<'backlog'>> {
  const { items } = checked(deploymentList, await kube.json(`/apis/apps/v1/deployments?limit=${pageSize}`));
  const unseen = items.filter(
    (it) =>
      (it.metadata.generation ?? 0) > it.status.observedGeneration &&
      it.metadata.deletionTimestamp === undefined,
  );
  // The latest write of any kind, so that the wait is never overstated.
  const writtenAt = ({ creationTimestamp, managedFields }: z.infer<typeof metadata>): number =>
    Math.max(...[creationTimestamp, ...managedFields.flatMap(({ time }) => time ?? [])].map(Date.parse));
  // A change of scale leaves no time behind, so only a Deployment that was never seen has a known wait.
  return summary(unseen.flatMap((it) => (it.status.observedGeneration === 0 ? writtenAt(it.metadata) : [])));
}

function summary(times: number[]): Value<'backlog'> {
  return { count: times.length, oldestAt: times.reduce<number | null>((a, b) => Math.min(a ?? b, b), null) };
}

const readers = { 'kube-scheduler': unseenPods, 'kube-controller-manager': unseenDeployments };

export const backlogProbe: Probe = {
  name: 'backlog',
  cadence: 'counters',
  optional: true,
  applies: (config) => config.kubernetes !== undefined,
  start: () => {
    const reads = new OptionalReads();
    return async ({ access: { kube }, report }) => {
      // A controller that holds no lease has a finding of its own, or does not exist.
      const working = report?.controllers.filter(({ lease }) => lease?.state === 'held') ?? [];
      if (!kube || report?.apiServers.some(({ state }) => state !== 'up')) return [];
      const found = working.map(({ name }) => {
        const waiting = [...(report?.backlogs ?? []), ...(report?.unanswered ?? [])];
        const isBehind = waiting.some(({ controller, count }) => controller === name && count > 0);
        const pace = { everyMs: isBehind ? 0 : 55_000, holdsMs: 70_000 };
        return reads.observe('backlog', { subject: name }, pace, () => readers[name](kube));
      });
      return (await Promise.all(found)).flat();
    };
  },
};
