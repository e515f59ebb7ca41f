import { isIP } from 'node:net';
import type { V1EndpointSlice, V1Node, V1NodeList, V1Pod, V1PodList } from '@kubernetes/client-node';
import { bracketed, hostOf, isLoopback, portOf } from '../../core/urls.ts';
import type { KubeAccess } from '../access.ts';
import { explain } from '../failure.ts';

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

function urlAt(address: string, port: number | string): string {
  return `https://${bracketed(address)}:${port}`;
}

/** The internal address first, as the kubelet's own order is the cloud provider's. A name may not resolve here. */
function addressesOf({ status }: V1Node): string[] {
  const rank = (type: string): number => ['ExternalIP', 'InternalIP'].indexOf(type);
  return (status?.addresses ?? [])
    .toSorted((a, b) => rank(b.type) - rank(a.type))
    .map(({ address }) => address);
}

/** The value of a flag, unless it is left to the container's environment. */
function flagOf({ spec }: V1Pod, name: string): string | undefined {
  const line = (spec?.containers ?? [])
    .flatMap(({ command = [], args = [] }) => [...command, ...args])
    .join(' ');
  return new RegExp(`--${name}[= ](?<value>[\\w.:]+)`).exec(line)?.groups?.value;
}

/** Where a pod's API server listens. The kubeconfig's port may be a load balancer's, so it is the last resort. */
function podUrl(pod: V1Pod, all: V1Pod[], kubeconfigPort: number): string[] {
  const hostIP = pod.status?.hostIP;
  if (!hostIP) return [];
  // An address that several servers name is a wildcard or a load balancer's.
  const own = (flag: string): string[] => {
    const address = flagOf(pod, flag) ?? '';
    const shared = all.some((other) => other !== pod && flagOf(other, flag) === address);
    return isIP(address) && !shared && !isLoopback(address) && !['0.0.0.0', '::'].includes(address)
      ? [address]
      : [];
  };
  const [address = hostIP] = [...own('bind-address'), ...own('advertise-address')];
  const bound = flagOf(pod, 'bind-address') ?? hostIP;
  const behindProxy = isLoopback(bound) && bound !== hostIP;
  const port = Number(flagOf(pod, 'secure-port') ?? 6443);
  const url = urlAt(address, behindProxy ? kubeconfigPort : port);
  return URL.canParse(url) ? [url] : [];
}

/** A dead API server drops out of the `kubernetes` service, so control-plane nodes and pods make up the number. */
export async function listApiServers(kube: KubeAccess): Promise<ApiServerListing> {
  const [slice, nodeList, podList] = await Promise.allSettled([
    kube.json<Partial<V1EndpointSlice>>(endpointsPath),
    kube.json<V1NodeList>(nodesPath),
    listApiServerPods(kube),
  ]);
  if (slice.status === 'rejected' && explain(slice.reason).reason !== 'absent') throw slice.reason;
  const service = slice.status === 'fulfilled' ? slice.value : {};
  const port = service.ports?.[0]?.port ?? portOf(kube.server);
  const serving = (service.endpoints ?? []).flatMap(({ addresses }) => addresses.slice(0, 1));

  const nodes = new Map<string, string[]>();
  for (const node of nodeList.status === 'fulfilled' ? nodeList.value.items : []) {
    if (node.metadata?.name && node.status?.addresses?.length)
      nodes.set(node.metadata.name, addressesOf(node));
  }
  const podUrls = new Map<string, string>();
  const pods = podList.status === 'fulfilled' ? podList.value : [];
  for (const pod of pods) {
    const [name, hostIP] = [pod.spec?.nodeName, pod.status?.hostIP];
    const [url] = podUrl(pod, pods, portOf(kube.server));
    if (!name || !hostIP || !url) continue;
    podUrls.set(name, url);
    nodes.set(name, [...new Set([hostOf(url), ...(nodes.get(name) ?? []), hostIP])]);
  }

  const absent = [...nodes.values()].filter((own) => !serving.some((address) => own.includes(address)));
  // Where servers advertise addresses that no Node lists, it cannot be told which Node's server is absent.
  const certain = nodes.size - absent.length === serving.length;
  const guessed = absent.flatMap(
    (own) => own.find((one) => isIP(one) === isIP(serving[0] ?? '')) ?? own.slice(0, 1),
  );
  return {
    urls:
      serving.length === 0
        ? [...podUrls.values()]
        : [...serving, ...(certain ? guessed : [])].map((address) => urlAt(address, port)),
    nodes: [...nodes].map(([name, addresses]) => ({ name, addresses })),
  };
}
