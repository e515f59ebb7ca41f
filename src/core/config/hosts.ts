import type { ClusterConfig, HostConfig } from './schema.ts';

/** What the config says about the host with this address. */
export function hostSettings(config: ClusterConfig, address: string | null): HostConfig | undefined {
  return config.hosts.find((host) => address !== null && [host.address, ...host.aliases].includes(address));
}

/** The host's own setting comes before the cluster's. */
export function etcdLogPathOf(config: ClusterConfig, address: string | null): string | undefined {
  return hostSettings(config, address)?.etcdLogPath ?? config.etcd.log.path;
}

/** Whether host verbs can run on any host: over SSH, or on the one that planeprobe is on. */
export function hasHostAccess({ ssh, local }: ClusterConfig): boolean {
  return ssh !== undefined || local;
}

/** Whether etcd itself may be asked. Its other settings, such as where its log is, hold without that. */
export function hasEtcdAccess({ etcd }: ClusterConfig): boolean {
  return etcd.endpoints.length > 0;
}

/** Whether the cluster itself is asked, and not only a Prometheus. */
export function hasDirectAccess(config: ClusterConfig): boolean {
  return hasEtcdAccess(config) || config.kubernetes !== undefined;
}
