/** Every limit that a rule uses, with where it comes from. `thresholds` in the config overrides any of them. */
export const thresholdTable = {
  windowSeconds: [60, 'How far back counts and rates look in `serve`: four rounds at the default schedule'],
  cleanRounds: [3, 'Rounds without a finding before it clears'],
  slowReadMs: [100, "A slow linearizable read: etcd's own limit for a slow request"],
  slowApiReadMs: [300, 'A slow small API read: well inside the 1 s objective of Kubernetes, and noticeable'],
  slowRequests: [5, 'Slow requests on one member in the window, beyond the six that a start may log'],
  fsyncHealthyMs: [10, "WAL fsync p99 that rules the disk out: etcd's guidance"],
  commitHealthyMs: [25, "Backend commit p99 that rules the disk out: etcd's guidance"],
  fsyncSlowMs: [50, 'Mean WAL fsync that implicates the disk: half of a raft heartbeat'],
  commitSlowMs: [250, "Mean backend commit that implicates the disk: etcd's own alert has it as a p99"],
  lossPercent: [1, 'Ping loss that implicates a path: each lost packet stalls raft for 200 ms'],
  retransmitPercent: [2, 'Share of retransmitted segments on the peer sockets that implicates a path'],
  peerRttMs: [50, 'Peer round trip that implicates a path: half of a raft heartbeat'],
  throughputMbits: [100, 'Lowest throughput between masters: a 2 GiB snapshot then takes three minutes'],
  memoryAvailablePercent: [20, 'A master is suspected when its available memory is below this and the next'],
  memoryAvailableBytes: [2 ** 31, 'Room for a few large LISTs in the API server and etcd'],
  memoryPressurePercent: [5, 'Share of time stalled on memory that confirms a shortage'],
  majorFaultsPerSecond: [20, 'Major faults of etcd or the API server that confirm a shortage'],
  memoryUnevenRatio: [1.5, 'Ratio between masters, of RAM or of the size of etcd, that counts as uneven'],
  cpuWaitPercent: [80, "Share of wall time that etcd's threads wait for a CPU when it is starved"],
  cpuPressurePercent: [60, "The host's CPU pressure that counts where etcd's own wait is unknown"],
  echoMs: [
    15,
    'Extra time, over its quickest peer, in which a stalled etcd answers a call that needs no disk',
  ],
  cpuStealPercent: [20, 'Share of CPU time that the hypervisor may take; twice as much is a cause'],
  fragmentedPercent: [45, "Free share of the database file: OpenShift's defrag rule"],
  fragmentedMinBytes: [100 * 2 ** 20, "Smallest file worth a defrag: OpenShift's defrag rule"],
  quotaWarningPercent: [75, "Database size against the quota: OpenShift's middle alert"],
  quotaCriticalPercent: [90, 'Database size against the quota at which writes are about to stop'],
  quotaForecastHours: [24, 'Warn when growth reaches the quota sooner than this'],
  compactionMinutes: [15, 'Time without compaction while revisions grow: three of the API server’s turns'],
  diskFreePercent: [5, "Free space under etcd's data folder"],
  largeResponseBytes: [5e6, 'A response this large is a large range: about 500 pods'],
  clientSentBytesPerSecond: [20e6, 'Traffic from one member to its clients that suggests large ranges'],
  lagEntries: [1000, 'Entries a member may trail by; etcd itself refuses writes at 5,000'],
  elections: [3, 'Elections in ten minutes that count as flapping'],
  clockDriftMs: [1000, 'Clock difference between masters: the level at which etcd warns'],
  restartRecentMinutes: [60, 'A restart older than this is history'],
  certificateWarningDays: [30, 'Days before a certificate expires'],
  certificateCriticalDays: [7, 'Days before a certificate expires'],
  nodeStartSeconds: [
    300,
    'How long a node may take from joining or booting to Ready, with its CNI image to pull',
  ],
  nodeRecentMinutes: [30, 'How long a node that recovered is still listed and inspected'],
  capiStallMinutes: [
    15,
    "A Machine's time at one layer: above a MachineHealthCheck's default of 10 to start",
  ],
  capiErrorMinutes: [5, 'The same once a condition names an error, such as Unschedulable or no CNI'],
} as const satisfies Record<string, readonly [number, string]>;

export type Thresholds = Record<keyof typeof thresholdTable, number>;

export const defaultThresholds = Object.fromEntries(
  Object.entries(thresholdTable).map(([name, [value]]) => [name, value]),
) as Thresholds;
