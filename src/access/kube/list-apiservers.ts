import { isIP } from 'node:net';
import type { V1EndpointSlice, V1Node, V1NodeList, V1Pod, V1PodList } from '@kubernetes/client-node';
import { bracketed, hostOf, isLoopback, portOf } from '../../core/urls.ts';
import type { KubeAccess } from '../access.ts';
import { unlessAbsent } from './cached.ts';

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

/** Each control-plane Node's addresses, and the URLs of the API servers' pods. */
function mastersOf(nodes: V1Node[], pods: V1Pod[], kubeconfigPort: number): ApiServerListing {
  const byName = new Map<string, string[]>();
  for (const node of nodes) {
    const addresses = addressesOf(node);
    if (node.metadata?.name && addresses.length > 0) byName.set(node.metadata.name, addresses);
  }
  const urls = new Map<string, string>();
  for (const pod of pods) {
    const [name, hostIP] = [pod.spec?.nodeName, pod.status?.hostIP];
    const [url] = podUrl(pod, pods, kubeconfigPort);
    if (!name || !hostIP || !url) continue;
    urls.set(name, url);
    byName.set(name, [...new Set([hostOf(url), ...(byName.get(name) ?? []), hostIP])]);
  }
  return { urls: [...urls.values()], nodes: [...byName].map(([name, addresses]) => ({ name, addresses })) };
}

/** One address of each master whose API server is not among those that serve. */
function absentAddresses(nodes: MasterNode[], serving: string[]): string[] {
  const absent = nodes.filter(({ addresses }) => !serving.some((address) => addresses.includes(address)));
  // Where servers advertise addresses that no Node lists, it cannot be told which Node's server is absent.
  if (nodes.length - absent.length !== serving.length) return [];
  const family = isIP(serving[0] ?? '');
  return absent.flatMap(
    ({ addresses }) => addresses.find((it) => isIP(it) === family) ?? addresses.slice(0, 1),
  );
}

/** A dead API server drops out of the `kubernetes` service, so control-plane nodes and pods make up the number. */
export async function listApiServers(kube: KubeAccess): Promise<ApiServerListing> {
  const [service, nodeList, pods] = await Promise.all([
    unlessAbsent(kube.json<Partial<V1EndpointSlice>>(endpointsPath)),
    kube.json<V1NodeList>(nodesPath).catch(() => ({ items: [] })),
    listApiServerPods(kube).catch(() => []),
  ]);
  const masters = mastersOf(nodeList.items, pods, portOf(kube.server));
  const serving = (service?.endpoints ?? []).flatMap(({ addresses }) => addresses.slice(0, 1));
  if (serving.length === 0) return masters;
  const port = service?.ports?.[0]?.port ?? portOf(kube.server);
  const addresses = [...serving, ...absentAddresses(masters.nodes, serving)];
  return { ...masters, urls: addresses.map((address) => urlAt(address, port)) };
}
