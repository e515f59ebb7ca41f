import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { AccessError } from '../../access/failure.ts';
import { pageOf } from '../../access/reply.ts';
import { cached } from '../../access/kube/cached.ts';
import { OptionalReads } from '../../access/optional.ts';
import { kubeProbe, observe } from '../../access/probe.ts';
import type { Observation, Value } from '../../core/observation.ts';
import { demandOf, serviceAccountOf } from './flows.ts';
import { dumpPath, Dumps } from './readers/dump.ts';

const mostSamples = 10;
const workloadsPace = { everyMs: 60_000, holdsMs: 300_000 };

async function sample(kube: KubeAccess, server: string, spanMs: number): Promise<Value<'apiserver-clients'>> {
  const dumps = new Dumps();
  const began = performance.now();
  for (let count = 1; ; count++) {
    try {
      const page = pageOf(await kube.get(`${dumpPath}?includeRequestDetails=1`, { server, accept: '*/*' }));
      if (!page.startsWith('PriorityLevelName,'))
        throw new AccessError('invalid', 'the answer is no priority-and-fairness dump');
      for (const line of page.split('\n')) dumps.add(line);
    } catch (error) {
      // A server in this much trouble may answer only some of the time.
      if (count === 1) throw error;
      break;
    }
    const spentMs = performance.now() - began;
    if (count === mostSamples || spentMs >= spanMs) break;
    await sleep(Math.max(0, (count * spanMs) / mostSamples - spentMs));
  }
  return dumps.value();
}

const podMetadata = z.object({
  name: z.string(),
  labels: z.object({ 'pod-template-hash': z.string().optional() }).optional(),
  ownerReferences: z.array(z.object({ kind: z.string(), name: z.string() })).optional(),
});
const pods = z.object({ items: z.array(z.object({ metadata: podMetadata })).nullable() });

/** From the pods' metadata alone, which needs no grant on the workloads themselves. */
async function workloadsOf(kube: KubeAccess, namespace: string, account: string): Promise<string[]> {
  const { items } = await cached(
    kube,
    `/api/v1/namespaces/${namespace}/pods?fieldSelector=spec.serviceAccountName%3D${account}`,
    pods,
    { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' },
  );
  const owners = (items ?? []).map(({ metadata: { name, labels, ownerReferences: [owner] = [] } }) => {
    const hash = labels?.['pod-template-hash'];
    return owner?.kind === 'ReplicaSet' && hash && owner.name.endsWith(`-${hash}`)
      ? `Deployment ${namespace}/${owner.name.slice(0, -hash.length - 1)}`
      : `${owner?.kind ?? 'Pod'} ${namespace}/${owner?.name ?? name}`;
  });
  return [...new Set(owners)].sort().slice(0, 3);
}

/** The dump locks the API server's queues while it is written, so it is asked for only when something is wrong. */
export const apiServerClients = kubeProbe({
  name: 'apiserver-clients',
  cadence: 'round',
  start: () => {
    const reads = new OptionalReads();

    /** The user's name already gives the namespace, so a missing grant is no gap. */
    async function describe(kube: KubeAccess, user: string): Promise<Observation[]> {
      const account = serviceAccountOf(user);
      if (!account) return [];
      return reads.observe('client-workloads', { subject: user }, workloadsPace, async () => ({
        workloads: await workloadsOf(kube, account.namespace, account.name),
      }));
    }

    return async (kube, { topology, calm, spanMs, config }) => {
      if (calm) return [];
      const sampled = await Promise.all(
        topology.apiServers.flatMap(({ id, url }) =>
          url ? observe('apiserver-clients', { subject: id }, () => sample(kube, url, spanMs)) : [],
        ),
      );
      const heavy = sampled
        .flatMap((it) => (it.kind === 'apiserver-clients' ? (it.value?.flows.slice(0, 2) ?? []) : []))
        .filter((flow) => demandOf(flow) >= config.thresholds.clientLists);
      const users = new Set(heavy.map(({ user }) => user));
      return [...sampled, ...(await Promise.all([...users].map((user) => describe(kube, user)))).flat()];
    };
  },
});
