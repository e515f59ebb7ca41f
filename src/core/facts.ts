// The numbers behind a diagnosis, all part of the JSON report. Counts and rates cover the window unless
// their name ends in Total. Times are ISO 8601. Null means not measured.

export interface ReadLatency {
  count: number;
  failed: number;
  /** Of the reads that were answered. */
  p50Ms: number | null;
  maxMs: number | null;
  /** Reads that took longer than the limit or failed. */
  slow: number;
}

export interface DiskLatency {
  count: number;
  meanMs: number | null;
  /** Interpolated within a bucket, as Prometheus does. */
  p50Ms: number | null;
  p99Ms: number | null;
  /** How many certainly took longer than half of the limit. */
  slow: number;
}

export interface MemberFacts {
  id: string;
  name: string;
  host: string | null;
  /** What findings about it carry as their subject. */
  subject: string;
  address: string | null;
  endpoint: string | null;
  clientUrl: string | null;
  role: 'leader' | 'follower' | 'learner' | null;
  /** From the member list, so known even when the member does not answer. */
  learner: boolean;
  state: 'up' | 'defragmenting' | 'down' | 'unknown';
  /** Why it is not `up`, or that it is up but blocked. */
  problem: string | null;
  version: string | null;
  hasLeader: boolean | null;
  term: number | null;
  raftIndex: number | null;
  /** Committed entries that it has yet to apply. */
  lagEntries: number | null;
  revision: number | null;
  /** Its revision minus the other members' at the same applied index. Anything but 0 is data that has diverged. */
  revisionGap: number | null;
  /** History before this revision is gone. */
  compactRevision: number | null;
  /** Old revisions of keys that compaction has dropped since it started. */
  compactedKeysTotal: number | null;
  alarms: string[];
  dbSizeBytes: number | null;
  dbSizeInUseBytes: number | null;
  /** The largest in-use size of the last ten minutes, since compaction makes it a sawtooth. */
  dbSizeInUsePeakBytes: number | null;
  quotaBytes: number | null;
  reads: ReadLatency | null;
  slowRequests: number | null;
  slowRequestsPerMinute: number | null;
  slowRequestsTotal: number | null;
  clientSentBytesPerSecond: number | null;
  fsync: DiskLatency | null;
  commit: DiskLatency | null;
  startedAt: string | null;
  /** Its defrags since it started. */
  defragsTotal: number | null;
  defragSecondsTotal: number | null;
}

export interface ProcessFacts {
  residentBytes: number | null;
  anonymousBytes: number | null;
  fileBytes: number | null;
  majorFaultsPerSecond: number | null;
  /** Time its threads waited for a CPU, as a share of wall time. Can pass 100. */
  cpuWaitPercent: number | null;
  cpuPercent: number | null;
  /** The tightest quota on its cgroup or one above, and the share of the kernel's periods in which that ran out. */
  cpuQuota: { cores: number; throttledPercent: number | null } | null;
}

export interface MasterFacts {
  name: string;
  address: string;
  node: string | null;
  members: string[];
  memory: {
    totalBytes: number;
    availableBytes: number | null;
    pressurePercent: number | null;
    majorFaultsPerSecond: number | null;
    oomKills: number | null;
    oomKillsTotal: number | null;
  } | null;
  cpu: { cores: number | null; pressurePercent: number | null; stealPercent: number | null } | null;
  /** Its kernel answers at once, while sshd and etcd hardly do. */
  stalled: boolean;
  /** The file system under etcd's data folder. */
  disk: { path: string; freeBytes: number; totalBytes: number } | null;
  clock: { offsetMs: number; uncertaintyMs: number } | null;
  etcd: ProcessFacts | null;
  apiServer: ProcessFacts | null;
}

/** One pair of masters, named as in `MasterFacts.name`. */
export interface LinkFacts {
  a: string;
  b: string;
  /** Both directions together. */
  ping: {
    sent: number;
    lost: number;
    lossPercent: number;
    /** The true loss is below this, with 95% confidence. */
    lossBoundPercent: number;
    rttMs: number | null;
    maxMs: number | null;
    jitterMs: number | null;
  } | null;
  /** The latest pings that were as large as a full segment of the members' connections. */
  largePing: { segmentBytes: number; sent: number; lost: number } | null;
  sockets: {
    segments: number;
    retransmits: number;
    /** Of `retransmits`, those that a sent to b. */
    retransmitsToB: number;
    rttMs: number | null;
  } | null;
  /** The members' connections that get no answer. */
  unanswered?: number;
  /** From etcd's own smoothed probe, which runs every 30 s. */
  etcdRttMs: number | null;
  /** Pasted output does not say when it was measured. */
  throughput: {
    aToBBitsPerSecond: number | null;
    bToABitsPerSecond: number | null;
    measuredAt: string | null;
  } | null;
}

export interface ApiServerFacts {
  id: string;
  subject: string;
  address: string | null;
  url: string | null;
  state: 'up' | 'not-ready' | 'down' | 'unknown';
  problem: string | null;
  reads: ReadLatency | null;
  /** As kubectl shows it. It starts again when the pod is recreated. */
  restartsTotal: number | null;
  startedAt: string | null;
  lastRestartAt: string | null;
  lastRestartReason: string | null;
}

export interface QuorumFacts {
  /** True once one linearizable read succeeds. */
  held: boolean | null;
  leader: string | null;
  voters: number | null;
  /** How many more voters may fail. Null while a voter's state is unknown. */
  mayFail: number | null;
  /** Elections in the last ten minutes, as far as observed. */
  elections: number | null;
}

export interface DatabaseFacts {
  /** Largest first. */
  objects: { resource: string; count: number }[];
  compacting: boolean | null;
  growthBytesPerHour: number | null;
  quotaReachedAt: string | null;
}

export interface RequestGroup {
  verb: string;
  resource: string;
  count: number;
  maxMs: number;
  /** Response bytes of all `count` requests together. */
  bytes: number;
  maxBytes: number;
}

export interface SlowRequestFacts {
  count: number | null;
  /** This and what follows need etcd's log. */
  maxMs: number | null;
  by: { disk: number; raft: number; range: number } | null;
  groups: RequestGroup[];
}

export interface Facts {
  clusterId: string | null;
  /** How much time the counts and rates cover. */
  windowSeconds: number | null;
  members: MemberFacts[];
  masters: MasterFacts[];
  links: LinkFacts[];
  apiServers: ApiServerFacts[];
  quorum: QuorumFacts;
  database: DatabaseFacts;
  slowRequests: SlowRequestFacts;
  certificates: {
    subject: string;
    name: string;
    validFrom: string | null;
    expiresAt: string;
    file: string | null;
  }[];
}

/** An API server's own host, and that of the etcd that it uses: its local member, or any if etcd is external. */
export function hostsUnder({ apiServers, members }: Facts, subject: string): string[] {
  const { address } = apiServers.find((server) => server.subject === subject) ?? {};
  const local = members.filter((member) => member.address === address);
  return [subject, ...(local.length > 0 ? local : members).map((member) => member.subject)];
}

export function onStalledHost({ masters }: Facts, { address }: { address: string | null }): boolean {
  return masters.some((it) => it.stalled && it.address === address);
}

/** An API server takes some seconds to connect to etcd and fill its caches. */
export function hasJustRestarted({ lastRestartAt }: ApiServerFacts, observedAt: string): boolean {
  return Date.parse(observedAt) - Date.parse(lastRestartAt ?? '') < 15_000;
}
