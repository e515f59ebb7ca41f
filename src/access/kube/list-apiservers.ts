import type { V1EndpointSlice, V1NodeList, V1Pod, V1PodList } from '@kubernetes/client-node';
import type { KubeAccess } from '../access.ts';
import { explain } from '../failure.ts';
import { bracketed, hostOf, portOf } from '../../core/urls.ts';

export interface MasterNode {
  name: string;
  addresses: string[];
}

export interface ApiServerListing {
  urls: string[];
  nodes: MasterNode[];
}

// resourceVersion=0 is answered from the API server's cache, so it works while etcd does not.
const endpointsPath =
  '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes?resourceVersion=0';
const nodesPath = '/api/v1/nodes?labelSelector=node-role.kubernetes.io%2Fcontrol-plane&resourceVersion=0';
const podsPath =
  '/api/v1/namespaces/kube-system/pods?labelSelector=component%3Dkube-apiserver&resourceVersion=0';

export async function listApiServerPods(kube: KubeAccess): Promise<V1Pod[]> {
  return (await kube.json<V1PodList>(podsPath)).items;
}

/** A dead API server drops out of the `kubernetes` service, so control-plane nodes make up the number. */
export async function listApiServers(kube: KubeAccess): Promise<ApiServerListing> {
  const [slice, nodeList, pods] = await Promise.allSettled([
    kube.json<Partial<V1EndpointSlice>>(endpointsPath),
    kube.json<V1NodeList>(nodesPath),
    listApiServerPods(kube),
  ]);
  if (slice.status === 'rejected' && explain(slice.reason).reason !== 'absent') throw slice.reason;
  const service = slice.status === 'fulfilled' ? slice.value : {};
  const port = service.ports?.[0]?.port ?? portOf(kube.server);
  const urlOf = (address: string): string => `https://${bracketed(address)}:${port}`;
  const serving = (service.endpoints ?? []).flatMap(({ addresses }) => addresses.slice(0, 1)).map(urlOf);

  const nodes = new Map<string, string[]>();
  for (const { spec, status } of pods.status === 'fulfilled' ? pods.value : []) {
    if (spec?.nodeName && status?.hostIP) nodes.set(spec.nodeName, [status.hostIP]);
  }
  for (const { metadata, status } of nodeList.status === 'fulfilled' ? nodeList.value.items : []) {
    const addresses = (status?.addresses ?? []).map(({ address }) => address);
    if (metadata?.name && addresses.length > 0) nodes.set(metadata.name, addresses);
  }

  const absent = [...nodes.values()].filter((own) => !serving.some((url) => own.includes(hostOf(url))));
  // Where servers advertise addresses that no Node lists, it cannot be told which Node's server is absent.
  const certain = nodes.size - absent.length === serving.length && serving.length > 0;
  return {
    urls: [...serving, ...(certain ? absent.flatMap((own) => own.slice(0, 1)).map(urlOf) : [])],
    nodes: [...nodes].map(([name, addresses]) => ({ name, addresses })),
  };
}
