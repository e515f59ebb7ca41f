import type { ListedMember } from '../../access/access.ts';
import type { MemberListing } from '../../access/etcd/list-members.ts';
import type { ApiServerListing } from '../../access/kube/list-apiservers.ts';
import type { EtcdPod } from '../../access/kube/list-etcd-pods.ts';
import { hostSettings } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { hostAt, membersOn, standIn } from '../../core/topology.ts';
import type { ApiServer, Host, Member, Topology } from '../../core/topology.ts';
import { hostOf, isLoopback } from '../../core/urls.ts';

/** The latest answer to each question about who is who. */
export interface Sightings {
  etcd?: MemberListing;
  kubernetes?: ApiServerListing;
  /** Asked for only where etcd itself cannot be. */
  etcdPods?: EtcdPod[] | undefined;
  kubeconfigServer?: string | undefined;
  /** The API servers' own addresses cannot be used, so the kubeconfig's has to speak for all. */
  walledOff?: boolean;
  /** A new API server has come lately. Without Nodes, only that tells one that was replaced from one that died. */
  replacing?: boolean;
  /** Addresses by host name. */
  resolved: Map<string, string[]>;
  /** What each host calls itself, by its address. */
  hostnames: Map<string, string>;
}

function outward(urls: string[]): string | null {
  return urls.find((url) => !isLoopback(hostOf(url))) ?? urls[0] ?? null;
}

function addressesOf(url: string | null, { resolved }: Sightings): string[] {
  return url === null ? [] : [hostOf(url), ...(resolved.get(hostOf(url)) ?? [])];
}

/** Client URLs that lead to this member from any host. Every k0s member advertises the same loopback URL. */
function ownUrls(listed: ListedMember, { members }: MemberListing): string[] {
  const peerHosts = new Set(members.flatMap(({ peerUrls }) => peerUrls.map(hostOf)));
  const remote = peerHosts.size > 1 && listed.peerUrls.some((url) => !isLoopback(hostOf(url)));
  return listed.clientUrls.filter(
    (url) =>
      !members.some((other) => other !== listed && other.clientUrls.includes(url)) &&
      !(remote && isLoopback(hostOf(url))),
  );
}

function endpointOf(
  listed: ListedMember,
  config: ClusterConfig,
  etcd: MemberListing,
  before?: Member,
): string | null {
  const { endpoints, discover } = config.etcd;
  const urls = ownUrls(listed, etcd);
  const advertised = endpoints.find((endpoint) => urls.includes(endpoint));
  const answered = endpoints.find((endpoint) => etcd.answeredAt.get(endpoint) === listed.id);
  const remembered = endpoints.find(
    (endpoint) => endpoint === before?.endpoint && !etcd.answeredAt.has(endpoint),
  );
  // A lone endpoint that no member advertises may be a load balancer, behind which the member changes.
  const balanced = discover && endpoints.length === 1 && etcd.members.length > 1 && urls.length > 0;
  const own = [answered, remembered].find((url) => url && (!balanced || isLoopback(hostOf(url))));
  // A password must not follow a member from TLS to plain text.
  const secure = endpoints.every((endpoint) => endpoint.startsWith('https:'));
  const usable = urls.filter((url) => !secure || url.startsWith('https:'));
  return advertised ?? own ?? (discover ? outward(usable) : null);
}

/** A pod does not tell its member's ID, but it has the member's log. */
function memberOf({ node, address }: EtcdPod, config: ClusterConfig): Member {
  const host = hostSettings(config, address)?.address ?? address;
  return {
    id: standIn(node),
    name: node,
    endpoint: null,
    clientUrl: null,
    peerUrl: null,
    learner: false,
    host,
  };
}

function joinMembers(previous: Topology, config: ClusterConfig, seen: Sightings): Member[] {
  const { etcd } = seen;
  if (!etcd) return seen.etcdPods?.map((pod) => memberOf(pod, config)) ?? previous.members;
  return etcd.members
    .map((listed): Member => {
      const [clientUrl, peerUrl] = [outward(listed.clientUrls), outward(listed.peerUrls)];
      const [address = null] = addressesOf(outward([peerUrl, clientUrl].filter((url) => url !== null)), seen);
      const before = previous.members.find(({ id }) => id === listed.id);
      const settings = hostSettings(config, address);
      // A member that was added but never started has no name, and etcd lets two members share one.
      const named = listed.name && etcd.members.filter(({ name }) => name === listed.name).length === 1;
      return {
        id: listed.id,
        name: named ? listed.name : `${listed.name || 'unstarted'}-${listed.id.slice(0, 8)}`,
        endpoint: settings?.etcdEndpoint ?? endpointOf(listed, config, etcd, before),
        clientUrl,
        peerUrl,
        learner: listed.learner,
        host: settings?.address ?? address,
      };
    })
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

/** Joins members, API servers, Nodes and hosts by address, and keeps what has merely stopped answering. */
export function joinTopology(previous: Topology, config: ClusterConfig, seen: Sightings): Topology {
  const members = joinMembers(previous, config, seen);
  const nodes = seen.kubernetes?.nodes ?? [];

  const aliasesOf = (address: string): string[] => {
    const own = members.filter(({ host }) => host === address);
    const direct = [
      address,
      ...(hostSettings(config, address)?.aliases ?? []),
      ...own.flatMap(({ peerUrl, clientUrl, endpoint }) => [
        ...addressesOf(peerUrl, seen),
        // A URL that several advertise names only the host at which planeprobe reaches it.
        ...(endpoint === clientUrl || members.filter((other) => other.clientUrl === clientUrl).length === 1
          ? addressesOf(clientUrl, seen)
          : []),
      ]),
    ];
    const node = nodes.find(({ addresses }) => addresses.some((other) => direct.includes(other)));
    return [...direct, ...(node?.addresses ?? [])];
  };

  const serverAt = (url: string, mayBeBalancer: boolean): ApiServer => {
    const own = addressesOf(url, seen);
    const stacked = members.find(
      ({ host }) => host !== null && aliasesOf(host).some((alias) => own.includes(alias)),
    );
    const host =
      stacked?.host ?? hostSettings(config, hostOf(url))?.address ?? (mayBeBalancer ? null : hostOf(url));
    return { id: new URL(url).host, url, host };
  };

  const urls = seen.kubernetes?.urls ?? [];
  const listed = (config.kubernetes?.apiServers ?? urls).map((url) => serverAt(url, false));
  const departed = (host: string | null): boolean =>
    !members.some((member) => member.host === host) &&
    (membersOn(previous, host).length > 0 ||
      (seen.replacing === true && !hostAt(previous, host)?.node) ||
      (nodes.length > 0 && !nodes.some(({ name }) => name === hostAt(previous, host)?.node)));
  const remembered = (config.kubernetes && !config.kubernetes.apiServers ? previous.apiServers : []).filter(
    ({ id, host }) =>
      host !== null && !departed(host) && !listed.some((now) => now.id === id || now.host === host),
  );
  const known = [...listed, ...remembered].sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
  const apiServers =
    (known.length === 0 || seen.walledOff) && seen.kubeconfigServer
      ? [{ ...serverAt(seen.kubeconfigServer, true), ...(urls.length > 1 && { standsFor: urls.length }) }]
      : known;

  const addresses = [...new Set([...members, ...apiServers].flatMap(({ host }) => host ?? []))];
  const hostnames = addresses.map((address) => seen.hostnames.get(address));
  const nodeAt = (address: string): string | null | undefined => {
    const aliases = aliasesOf(address);
    return (
      nodes.find((one) => one.addresses.some((own) => aliases.includes(own)))?.name ??
      seen.etcdPods?.find((pod) => aliases.includes(pod.address))?.node ??
      hostAt(previous, address)?.node
    );
  };
  const hostnameAt = (address: string): string | null => {
    const hostname = seen.hostnames.get(address);
    if (hostname === undefined) return hostAt(previous, address)?.name ?? null;
    // Several hosts that all call themselves "localhost" are better told apart by their members.
    return hostnames.filter((other) => other === hostname).length === 1 ? hostname : null;
  };
  const hosts = addresses.map((address): Host => {
    const settings = hostSettings(config, address);
    const node = settings?.node ?? nodeAt(address) ?? null;
    return { address, name: settings?.name ?? node ?? hostnameAt(address), node };
  });

  return { ...previous, clusterId: seen.etcd?.clusterId ?? previous.clusterId, members, hosts, apiServers };
}
