import type { Access } from '../../access/access.ts';
import { listMembers, resolveHosts } from '../../access/etcd/list-members.ts';
import { listApiServers } from '../../access/kube/list-apiservers.ts';
import { listEtcdPods } from '../../access/kube/list-etcd-pods.ts';
import { hasEtcdAccess } from '../../core/config/hosts.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { Topology } from '../../core/topology.ts';
import { bracketed, hostOf, portOf } from '../../core/urls.ts';
import { joinTopology } from './join.ts';
import type { Sightings } from './join.ts';

/** Whether the servers that the config leads to are known: etcd's members, or without that access the API servers. */
export function hasServers(config: ClusterConfig, { members, apiServers }: Topology): boolean {
  return (hasEtcdAccess(config) ? members : apiServers).length > 0;
}

/** How long after a new API server has come an old one may leave in its place. */
const replacementMs = 3_600_000;

/** Keeps one cluster's topology up to date. */
export class Discovery {
  topology: Topology;
  readonly #config: ClusterConfig;
  readonly #access: Access;
  readonly #seen: Sightings = { resolved: new Map(), hostnames: new Map() };
  #grewAt = -Infinity;
  /** An API server has answered at its own address. */
  #reached = false;

  constructor(config: ClusterConfig, access: Access, remembered: Topology) {
    this.#config = config;
    this.#access = access;
    this.#seen.kubeconfigServer = access.kube?.server;
    const { kube } = access;
    this.#seen.walledOff = this.#isUnverified();
    const target = kube?.context ? `the context ${kube.context} at ${kube.server}` : kube?.server;
    this.topology = joinTopology(
      { ...remembered, target, distribution: config.distribution },
      config,
      this.#seen,
    );
  }

  /** Returns the number of members. */
  async refreshMembers(leaderEndpoint: string | null | undefined): Promise<number> {
    const known = this.topology.members.filter(({ learner }) => !learner).map(({ endpoint }) => endpoint);
    const endpoints = [leaderEndpoint, ...this.#config.etcd.endpoints, ...known].flatMap((url) => url ?? []);
    const listing = await listMembers(
      this.#access.etcd,
      [...new Set(endpoints)],
      this.#config.etcd.endpoints,
      this.topology.clusterId,
    );
    await this.#resolve(listing.members.flatMap(({ peerUrls, clientUrls }) => [...peerUrls, ...clientUrls]));
    this.#seen.etcd = listing;
    this.#join();
    return listing.members.length;
  }

  /** Returns the number of API servers. */
  async refreshApiServers(): Promise<number> {
    const { kube } = this.#access;
    if (!kube) return 0;
    const named = this.#config.kubernetes?.apiServers;
    await this.#resolve([kube.server, ...(named ?? [])]);
    this.#join();
    // The probe of the quota asks the same, and tells why it fails.
    const pods = hasEtcdAccess(this.#config)
      ? undefined
      : listEtcdPods(kube).catch(() => this.#seen.etcdPods);
    const began = performance.now();
    const listing = await listApiServers(kube).catch((error: unknown) => {
      // With the servers named in the config, the listing would only have added the Nodes' names.
      if (!named) throw error;
      return this.#seen.kubernetes;
    });
    this.#seen.etcdPods = await pods;
    if (this.topology.apiServers.every(({ url }) => url === kube.server) && !named) {
      // `check` may begin before the test below ends, and must then know how many servers the address stands for.
      Object.assign(this.#seen, { walledOff: true, kubernetes: listing });
      this.#join();
    }
    // A firewall drops packets, and `check` should not wait much longer for that than the listing took.
    const timeoutMs = Math.min(this.#config.timeout, 1000 + 3 * (performance.now() - began));
    this.#seen.walledOff = this.#isUnverified() || (await this.#isWalledOff(listing?.urls ?? [], timeoutMs));
    this.#seen.kubernetes = listing;
    const known = this.topology.apiServers.flatMap(({ url, host }) => (host === null ? [] : url));
    if (known.length > 0 && this.#seen.kubernetes?.urls.some((url) => !known.includes(url)))
      this.#grewAt = performance.now();
    this.#seen.replacing = performance.now() - this.#grewAt < replacementMs;
    this.#join();
    return this.topology.apiServers.length;
  }

  noteHostname(address: string, hostname: string): void {
    if (this.#seen.hostnames.get(address) === hostname) return;
    this.#seen.hostnames.set(address, hostname);
    this.#join();
  }

  /** Without verification, a listed address may be any machine's, and must not get the credentials. */
  #isUnverified(): boolean {
    return this.#access.kube?.verifiesServer === false && !this.#config.kubernetes?.apiServers;
  }

  /** From a laptop only the load balancer may be open. It has just answered, so the servers are not all down. */
  async #isWalledOff(urls: string[], timeoutMs: number): Promise<boolean> {
    const { kube } = this.#access;
    if (!kube || this.#config.kubernetes?.apiServers || urls.length === 0) return false;
    this.#reached ||=
      urls.includes(kube.server) ||
      (await Promise.any(urls.map((server) => kube.get('/version', { server, timeoutMs }))).then(
        () => true,
        () => false,
      ));
    return !this.#reached;
  }

  async #resolve(urls: string[]): Promise<void> {
    const fresh = urls.filter((url) => !/\/\/(?:\[|[\d.]+(?::|$))/.test(url));
    for (const [name, addresses] of await resolveHosts(fresh, Math.min(1000, this.#config.timeout))) {
      if (addresses.length === 0) continue;
      this.#seen.resolved.set(name, addresses);
      this.#access.hosts?.noteAddresses?.(name, addresses);
    }
  }

  #join(): void {
    this.topology = joinTopology(this.topology, this.#config, this.#seen);
    const { kube } = this.#access;
    if (!kube) return;
    const known = this.topology.apiServers.flatMap(({ url }) => url ?? []);
    // Until the API servers have been listed, those of a stacked cluster are likely beside the members.
    const { hosts } = this.topology;
    const beside = this.#seen.etcd ? [] : this.#config.etcd.endpoints.map(hostOf);
    const likely = [...hosts.map(({ address }) => address), ...beside].flatMap((address) =>
      // The kubeconfig's port may be only a balancer's.
      [portOf(kube.server), 6443].map((port) => `https://${bracketed(address)}:${port}`),
    );
    const listed = this.#seen.kubernetes ?? this.#config.kubernetes?.apiServers;
    kube.fallBackTo([...new Set(listed ? known : [...known, ...likely])]);
  }
}
