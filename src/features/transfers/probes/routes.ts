import type { KubeAccess } from '../../../access/access.ts';
import type { Topology } from '../../../core/topology.ts';

export interface Route {
  subject: string;
  server: string;
}

/** The way that kubectl goes comes first, and then the way to each other API server. */
export function routesOf(kube: KubeAccess, { apiServers }: Topology): Route[] {
  const direct = apiServers.flatMap(({ id, url }) =>
    url && url !== kube.server ? { subject: id, server: url } : [],
  );
  return [{ subject: 'cluster', server: kube.server }, ...direct];
}
