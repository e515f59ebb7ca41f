import type { X509Certificate } from 'node:crypto';
import type { Connection } from '../core/connection.ts';
import type { Value } from '../core/observation.ts';
import type { VerbName } from './hosts/verbs.ts';
import type { Validity } from './validity.ts';

// All that planeprobe can do to a cluster. Every call has a deadline, and `explain` words its failure.

export interface ListedMember {
  id: string;
  name: string;
  clientUrls: string[];
  peerUrls: string[];
  learner: boolean;
}

export interface EtcdAccess {
  status: (endpoint: string) => Promise<{ memberId: string; clusterId: string } & Value<'etcd-status'>>;
  memberList: (endpoint: string) => Promise<{ memberId: string; clusterId: string; members: ListedMember[] }>;
  /** A linearizable read of one absent key. */
  read: (endpoint: string) => Promise<void>;
}

export interface KubeRequest {
  /** One API server's URL. Default: whichever answers. */
  server?: string;
  /** A lasting connection of its own, which a TCP balancer keeps on one server. */
  connection?: { id: number; reconnect: boolean };
  accept?: string;
  timeoutMs?: number;
  /** Default 16 MiB. */
  maxBytes?: number;
  /** Called once the credentials are there, which is when the API server's time begins. */
  onSend?: () => void;
  /** Takes a large answer piece by piece, in place of `body`. Called anew for each attempt. */
  sink?: () => (piece: Buffer) => void;
}

export interface KubeAccess {
  /** The server that the kubeconfig names, which may be a load balancer. */
  readonly server: string;
  readonly context?: string | undefined;
  /** False with `insecure-skip-tls-verify`. Requests then go only to `server`, and to those that the config names. */
  readonly verifiesServer: boolean;
  /** Any status but 401 and 403 is an answer. */
  get: (path: string, request?: KubeRequest) => Promise<{ status: number; body: string }>;
  /** Throws unless the status is 200. A 404 has the reason `absent`. */
  json: <T>(path: string, request?: KubeRequest) => Promise<T>;
  /** The certificate that a server presents. Through a proxy, only one that is valid. */
  certificate: (server: string) => Promise<X509Certificate | undefined>;
  /** When the token and the client certificate in the kubeconfig end. What a plugin gives is left out, since it renews that. */
  validity: () => Record<'token' | 'certificate', Validity | undefined>;
  /** GET /version over a new connection, timed. A failure on the way is part of the result. */
  connect: (server: string) => Promise<Connection>;
  /** Other servers to try when the usual one does not answer. */
  fallBackTo: (servers: string[]) => void;
}

export interface VerbResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface HostAccess {
  /** Whether there is a way to this host at all. */
  reaches: (address: string) => boolean;
  /** What a host's name resolves to, which tells whether it is the one that planeprobe is on. */
  noteAddresses?: (name: string, addresses: string[]) => void;
  /** `extraMs` is how long the verb itself is meant to take, on top of the usual deadline. */
  run: (address: string, verb: VerbName, args?: (string | number)[], extraMs?: number) => Promise<VerbResult>;
  /** GET /metrics from a port on the host's own loopback. */
  loopbackMetrics: (address: string, port: number) => Promise<string>;
}

export interface Series {
  labels: Record<string, string>;
  /** Oldest first. One, unless the query asks for a range. */
  points: { at: number; value: number }[];
}

export interface PrometheusAccess {
  /** One instant query, as of that time. */
  query: (query: string, at: number) => Promise<Series[]>;
  close: () => void;
}

export interface Access {
  etcd: EtcdAccess;
  kube: KubeAccess | null;
  hosts: HostAccess | null;
  prometheus?: PrometheusAccess | undefined;
  /** GET a metrics page. `asEtcdClient` presents etcd's client certificate and trusts its CA. */
  metrics: (url: string, asEtcdClient: boolean) => Promise<string>;
  /** A new connection to a member, timed. It asks nothing. */
  connectToEtcd: (endpoint: string) => Promise<Connection>;
  /** The certificate that a member presents. */
  certificate: (endpoint: string) => Promise<X509Certificate | undefined>;
  close: () => void;
}
