import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { cached } from '../../../access/kube/cached.ts';
import { measured } from '../../../access/probe.ts';
import type { Probe } from '../../../access/probe.ts';
import { rowsOf } from './table.ts';

/** Empty on most days. */
const cordonedPath = '/api/v1/nodes?fieldSelector=spec.unschedulable%3Dtrue&includeObject=None';

const taint = z.object({ key: z.string(), timeAdded: z.string().nullish() });
const managed = z.object({ time: z.string().nullish(), fieldsV1: z.unknown().optional() });
const nodeSchema = z.object({
  metadata: z.object({ managedFields: z.array(managed).nullish() }),
  spec: z.object({ taints: z.array(taint).nullish() }),
});

/** The controller manager dates the taint that it adds. Until it has, the write that cordoned the Node tells. */
async function cordonedAt(kube: KubeAccess, name: string): Promise<number | undefined> {
  const { metadata, spec } = await cached(kube, `/api/v1/nodes/${encodeURIComponent(name)}`, nodeSchema);
  const tainted = spec.taints?.find(({ key }) => key === 'node.kubernetes.io/unschedulable')?.timeAdded;
  const written = metadata.managedFields?.find(({ fieldsV1 }) =>
    JSON.stringify(fieldsV1 ?? {}).includes('"f:unschedulable"'),
  )?.time;
  return Date.parse(tainted ?? written ?? '') || undefined;
}

export const cordonsProbe: Probe = {
  name: 'cordons',
  rests: 3,
  cadence: 'round',
  applies: ({ kubernetes }) => kubernetes !== undefined,
  start() {
    let known = new Map<string, number>();
    return async ({ access: { kube }, topology }) => {
      if (!kube) return [];
      try {
        const masters = (await rowsOf(kube, cordonedPath)).flatMap(({ cells: [name = ''] }) =>
          topology.hosts.some(({ node }) => node === name) ? name : [],
        );
        const cordons = await Promise.all(
          masters.map(async (node) => ({
            node,
            since: (await cordonedAt(kube, node)) ?? known.get(node) ?? Date.now(),
          })),
        );
        known = new Map(cordons.map(({ node, since }) => [node, since]));
        return [measured('cordons', { subject: 'cluster' }, cordons)];
      } catch {
        // The probe of the nodes asks for the same list, and tells why it cannot be had.
        return [];
      }
    };
  },
};
