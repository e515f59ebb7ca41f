import { z } from 'zod';
import { distributionNames } from './config/distributions.ts';

const member = z.object({
  /** Unpadded hex, as etcdctl prints it. A file that gives no ID uses any stable stand-in. */
  id: z.string(),
  name: z.string(),
  /** Where planeprobe reaches it. Null if it never started, or is outside the configured endpoints. */
  endpoint: z.string().nullable(),
  /** What it advertises, which is what etcdctl on a master needs. */
  clientUrl: z.string().nullable(),
  peerUrl: z.string().nullable(),
  learner: z.boolean(),
  /** The `address` of its host. */
  host: z.string().nullable(),
});

const host = z.object({
  /** Stable identity, and the subject of its observations. In files it may be a name. */
  address: z.string(),
  name: z.string().nullable(),
  node: z.string().nullable(),
});

const apiServer = z.object({
  id: z.string(),
  url: z.string().nullable(),
  host: z.string().nullable(),
  /** How many servers this address stands for, where their own addresses cannot be used. */
  standsFor: z.number().optional(),
});

export const topologySchema = z.object({
  cluster: z.string(),
  clusterId: z.string().nullable(),
  /** What was asked, in words, where the cluster's name alone might mislead. */
  target: z.string().optional(),
  /** As the config names it, or as it was found on a master. */
  distribution: z.enum(distributionNames).optional(),
  /** Files are only part of the picture: their member list is incomplete, and all of their time counts. */
  origin: z.enum(['live', 'files']),
  members: z.array(member),
  /** The masters: hosts of an etcd member or an API server. */
  hosts: z.array(host),
  apiServers: z.array(apiServer),
});

export type Topology = z.infer<typeof topologySchema>;
export type Member = z.infer<typeof member>;
export type Host = z.infer<typeof host>;
export type ApiServer = z.infer<typeof apiServer>;

export function emptyTopology(cluster: string, origin: Topology['origin']): Topology {
  return { cluster, clusterId: null, origin, members: [], hosts: [], apiServers: [] };
}

/** The ID of a member that the files do not identify. It may be the same as one that they do. */
export function standIn(label: string): string {
  return `?${label}`;
}

export function isStandIn(id: string): boolean {
  return id.startsWith('?');
}

/** kubespray can run a second etcd for Events on the same hosts, and name its members so. */
export function holdsEvents({ name }: Pick<Member, 'name'>): boolean {
  return name.endsWith('-events');
}

export function hostAt(topology: Topology, address: string | null): Host | undefined {
  return topology.hosts.find((candidate) => candidate.address === address);
}

export function membersOn(topology: Topology, address: string | null): Member[] {
  return address === null ? [] : topology.members.filter((candidate) => candidate.host === address);
}

/** What people call a host: its own name, else its only member's, else its address. */
export function hostLabel(topology: Topology, address: string): string {
  const [only, ...others] = membersOn(topology, address);
  return hostAt(topology, address)?.name ?? (only && others.length === 0 ? only.name : address);
}

/** A finding's subject for a member: its host, unless several members share that host. */
export function memberLabel(topology: Topology, { host: address, name }: Member): string {
  return address !== null && membersOn(topology, address).length === 1 ? hostLabel(topology, address) : name;
}

export function apiServerLabel(topology: Topology, { host: address, id }: ApiServer): string {
  const shared = topology.apiServers.filter((other) => other.host === address).length > 1;
  return address === null || shared ? id : hostLabel(topology, address);
}
