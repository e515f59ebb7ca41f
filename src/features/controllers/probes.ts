import { z } from 'zod';
import type { KubeAccess } from '../../access/access.ts';
import { explain } from '../../access/failure.ts';
import { cached, checked, unlessAbsent } from '../../access/kube/cached.ts';
import { kubeProbe, observe } from '../../access/probe.ts';
import { components } from '../../core/controllers.ts';
import type { Component, Lease } from './observations.ts';
import { podFromObject } from './pods.ts';

const when = z.iso.datetime({ offset: true }).transform(Date.parse).nullish();
const leaseSchema = z.object({
  metadata: z.object({ creationTimestamp: when }),
  spec: z.object({
    holderIdentity: z.string().default(''),
    leaseDurationSeconds: z.number().default(15),
    acquireTime: when,
    renewTime: when,
    leaseTransitions: z.number().default(0),
  }),
});
const listSchema = z.object({ items: z.array(z.unknown()) });
const podsPath = `/api/v1/namespaces/kube-system/pods?labelSelector=${encodeURIComponent(`component in (${components.join()})`)}`;

/** Not from the cache: one that has fallen behind shows a lease that nobody seems to renew. */
async function leaseIn(kube: KubeAccess, namespace: string, name: Component): Promise<Lease | null> {
  const path = `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases/${name}`;
  const body = await unlessAbsent(kube.json(path, { maxBytes: 2 ** 20 }));
  if (body === null) return null;
  const { metadata, spec } = checked(leaseSchema, body);
  return {
    holder: spec.holderIdentity.slice(0, 300) || null,
    durationSeconds: spec.leaseDurationSeconds,
    createdAt: metadata.creationTimestamp ?? null,
    acquiredAt: spec.acquireTime ?? null,
    renewedAt: spec.renewTime ?? null,
    transitions: spec.leaseTransitions,
  };
}

async function readLease(kube: KubeAccess, name: Component): Promise<Lease | null> {
  const usual = await leaseIn(kube, 'kube-system', name);
  if (usual || name !== 'kube-scheduler') return usual;
  // Every user may ask which API groups there are, so this leaves no denial in the audit log of other clusters.
  if (!(await unlessAbsent(kube.json('/apis/config.openshift.io')))) return null;
  return leaseIn(kube, 'openshift-kube-scheduler', name).catch((error: unknown) => {
    // The grant is optional.
    if (explain(error).reason === 'denied') return null;
    throw error;
  });
}

export const leasesProbe = kubeProbe({
  name: 'controller-leases',
  cadence: 'counters',
  start: () => async (kube) => {
    const leases = components.map(async (subject) =>
      observe('controller-lease', { subject }, async () => ({ lease: await readLease(kube, subject) })),
    );
    return Promise.all(leases);
  },
});

export const podsProbe = kubeProbe({
  name: 'controller-pods',
  rests: 3,
  cadence: 'round',
  start: () => async (kube) => [
    await observe('controller-pods', { subject: 'cluster' }, async () => {
      const { items } = await cached(kube, podsPath, listSchema);
      return { pods: items.slice(0, 100).flatMap((item) => podFromObject(item, Date.now()) ?? []) };
    }),
  ],
});
