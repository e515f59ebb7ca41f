import { z } from 'zod';
import type { KubeAccess } from '../../../access/access.ts';
import { pageOf } from '../../../access/reply.ts';
import type { CapiError, CapiRef } from '../observations.ts';
import { CapiLog } from '../readers/capi-log.ts';
import { readCapiEvent } from '../readers/capi-object.ts';
import { linesOf } from '../../../parse/unwrap/lines.ts';
import { cached, checked } from '../../../access/kube/cached.ts';

const limits = { namespaces: 5, events: 200, pods: 3, logLines: 500, logBytes: 1 << 20, logSeconds: 1200 };

const eventsSchema = z.object({ items: z.array(z.unknown()) });
const podsSchema = z.object({
  items: z.array(
    z.object({ metadata: z.object({ name: z.string() }), status: z.object({ phase: z.string() }) }),
  ),
});

/** The API server caches no events, so this is the one request that reaches etcd. */
export async function warningEvents(kube: KubeAccess, about: CapiRef[]): Promise<CapiError[]> {
  const namespaces = [...new Set(about.flatMap(({ namespace }) => namespace ?? []))].slice(
    0,
    limits.namespaces,
  );
  const pages = namespaces.map(async (namespace) => {
    const query = `fieldSelector=type%3DWarning&limit=${limits.events}`;
    return checked(eventsSchema, await kube.json(`/api/v1/namespaces/${namespace}/events?${query}`)).items;
  });
  return (await Promise.all(pages)).flat().flatMap((event) => readCapiEvent(event, null) ?? []);
}

/** Where clusterctl installs the controller that creates each kind's Machines. */
export const controllerNamespaces: Record<string, string> = {
  MachineDeployment: 'capi-system',
  MachineSet: 'capi-system',
  KubeadmControlPlane: 'capi-kubeadm-control-plane-system',
};

/** From the end of the log of the controllers in one namespace. */
export async function controllerErrors(kube: KubeAccess, namespace: string): Promise<CapiError[]> {
  const pods = `/api/v1/namespaces/${namespace}/pods`;
  const { items } = await cached(kube, `${pods}?labelSelector=cluster.x-k8s.io%2Fprovider`, podsSchema);
  const running = items.filter(({ status }) => status.phase === 'Running').slice(0, limits.pods);
  const query = `container=manager&tailLines=${limits.logLines}&sinceSeconds=${limits.logSeconds}&limitBytes=${limits.logBytes}&timestamps=true`;
  const tails = running.map(async ({ metadata }) => {
    const text = pageOf(await kube.get(`${pods}/${metadata.name}/log?${query}`, { accept: '*/*' }));
    const log = new CapiLog(Date.now());
    // The last piece is empty, or else was cut by the limit.
    for (const line of linesOf(text.split('\n').slice(0, -1), namespace, Date.now())) log.add(line, null);
    return log.errors();
  });
  return (await Promise.all(tails)).flat();
}
