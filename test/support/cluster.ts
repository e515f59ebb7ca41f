import type { DiagnosisInput } from '../../src/core/input.ts';
import type { Kind, Missing, Observation, Value } from '../../src/core/observation.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { defaultThresholds } from '../../src/features/features.ts';

export const now = Date.parse('2026-12-25T08:00:00Z');
export const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];

export const id = (n: number) => `${n}ad5b476ffc1d1d6`;
export const address = (n: number) => `192.0.2.${10 + n}`;
export const server = (n: number) => `${address(n)}:6443`;

/** A histogram with etcd's buckets, from pairs of a duration in ms and a count. */
export function histogram(...samples: [ms: number, count: number][]) {
  const upTo = (edge: number) => samples.reduce((total, [ms, count]) => total + (ms <= edge ? count : 0), 0);
  return {
    count: upTo(Infinity),
    sum: samples.reduce((total, [ms, count]) => total + (ms * count) / 1000, 0),
    buckets: Array.from({ length: 14 }, (_, power): [number, number] => [
      2 ** power / 1000,
      upTo(2 ** power),
    ]),
  };
}

const none = { count: 0, maxMs: null, firstAt: null, lastAt: null, cite: null };
export const events = (count: number, maxMs: number) => ({ ...none, count, maxMs });
const quietLog: Value<'etcd-log'> = {
  slowRequests: none,
  slowBy: { disk: 0, raft: 0, range: 0 },
  groups: [],
  slowSyncs: none,
  clockDrift: none,
  quotaExceeded: none,
  elections: [],
};

/** What a healthy master shows in round `tick`. Counters start from zero in round 0. */
function healthy(n: number, peers: number[], tick: number): [Kind, string, string | undefined, unknown][] {
  const size = { dbSizeBytes: 100e6, dbSizeInUseBytes: 90e6 };
  const startedAt = now - 30 * day;
  const process = {
    startedAt,
    residentBytes: 500e6,
    anonymousBytes: 380e6,
    fileBytes: 120e6,
    majorFaults: 0,
    runSeconds: 1 + tick,
    waitSeconds: 1 + tick / 10,
  };
  const reads = { ms: Array(10).fill(4), failed: 0, error: null };
  const own: [Kind, string, unknown][] = [
    [
      'etcd-status',
      id(n),
      {
        version: '3.5.15',
        role: n === 1 ? 'leader' : 'follower',
        hasLeader: true,
        leaderId: id(1),
        term: 7,
        raftIndex: 9000,
        appliedIndex: 9000,
        revision: 8000,
        ...size,
        alarms: [],
      },
    ],
    ['etcd-reads', id(n), reads],
    [
      'etcd-metrics',
      id(n),
      {
        startedAt,
        slowRequests: 0,
        leaderChanges: 1,
        fsync: histogram([1.5, 100 * tick]),
        commit: histogram([3, 50 * tick]),
        defrag: { count: 0, seconds: 0 },
        defragmenting: false,
        quotaBytes: 2 ** 31,
        ...size,
        revision: 8000,
        compactRevision: 7000,
        clientSentBytes: 1e5 * tick,
        residentBytes: 500e6,
        peerRtt: {},
      },
    ],
    ['etcd-log', id(n), quietLog],
    [
      'host-memory',
      address(n),
      { totalBytes: 16e9, availableBytes: 9e9, pressureSeconds: 0, oomKills: 0, majorFaults: 0 },
    ],
    [
      'host-cpu',
      address(n),
      { cores: 4, pressureSeconds: tick / 10, stealSeconds: 0, totalSeconds: 60 * tick },
    ],
    ['host-disk', address(n), { path: '/var/lib/etcd', freeBytes: 30e9, totalBytes: 50e9 }],
    ['host-clock', address(n), { offsetMs: 3, uncertaintyMs: 10 }],
    ['etcd-process', address(n), process],
    ['apiserver-process', address(n), process],
    ['apiserver-ready', server(n), { ready: true, failing: [] }],
    ['apiserver-reads', server(n), reads],
    [
      'apiserver-load',
      server(n),
      {
        startedAt,
        levels: { 'workload-low': { requests: 300 * tick, waitSeconds: 0, rejected: 0, waiting: 0 } },
        work: { 'update leases': { requests: 300 * tick, seconds: 2 * tick, bytes: 15e4 * tick } },
        watches: [{ resource: 'pods', count: 40, user: null, machines: 10 }],
      },
    ],
    [
      'apiserver-pod',
      server(n),
      {
        name: `kube-apiserver-master-0${n}`,
        restarts: 0,
        startedAt,
        lastRestartAt: null,
        lastReason: null,
        lastExitCode: null,
      },
    ],
  ];
  return [
    ...own.map(([kind, subject, value]): [Kind, string, undefined, unknown] => [
      kind,
      subject,
      undefined,
      value,
    ]),
    ...peers.flatMap((peer): [Kind, string, string, unknown][] => [
      [
        'ping',
        address(n),
        address(peer),
        { sent: 100, received: 100, rttMs: 0.3, maxMs: 0.9, jitterMs: 0.1 },
      ],
      ['large-ping', address(n), address(peer), { bytes: 1500, sent: 5, received: 5 }],
      [
        'peer-sockets',
        address(n),
        address(peer),
        { '2380-40000': { segments: 150 * tick, retransmits: 0, rttMs: 0.5 } },
      ],
    ]),
  ];
}

/** A written, healthy cluster to vary. Master 1 leads; the last round ends at `now`. */
export function writtenCluster({ masters = 3, rounds = 2 } = {}) {
  const numbers = Array.from({ length: masters }, (_, index) => index + 1);
  const stamp = (to: number, source: string) => ({
    from: to - (source === 'etcd-status' ? 3 : 2000),
    to,
    source,
    expiresAt: to + 45_000,
  });
  let observations = Array.from({ length: rounds }, (_, tick) =>
    numbers.flatMap((n) =>
      healthy(
        n,
        numbers.filter((peer) => peer !== n),
        tick,
      ).map(
        ([kind, subject, peer, value]) =>
          ({ kind, subject, peer, ...stamp(now - (rounds - 1 - tick) * 15_000, kind), value }) as Observation,
      ),
    ),
  ).flat();
  const topology: DiagnosisInput['topology'] = {
    cluster: 'prod',
    clusterId: 'c1a5',
    origin: 'live',
    members: numbers.map((n) => ({
      id: id(n),
      name: `etcd${n}`,
      endpoint: `https://${address(n)}:2379`,
      clientUrl: `https://${address(n)}:2379`,
      peerUrl: `https://${address(n)}:2380`,
      learner: false,
      host: address(n),
    })),
    hosts: numbers.map((n) => ({ address: address(n), name: `master-0${n}`, node: `master-0${n}` })),
    apiServers: numbers.map((n) => ({ id: server(n), url: `https://${server(n)}`, host: address(n) })),
  };
  const series = (kind: Kind, subject: string, peer?: string) =>
    observations.filter(
      (item) => item.kind === kind && item.subject === subject && (!peer || item.peer === peer),
    );

  const cluster = {
    topology,
    /** Changes the last round's value, or that of `back` rounds before. */
    set<K extends Kind>(
      kind: K,
      subject: string,
      change: Partial<Value<K>>,
      { peer = undefined as string | undefined, back = 0 } = {},
    ) {
      for (const item of series(kind, subject, peer).filter(({ to }) => to === now - back * 15_000)) {
        Object.assign(item, { value: { ...(item.value as object), ...change } });
      }
      return cluster;
    },
    /** Makes the last round's attempts fail. */
    fail(kinds: Kind[], subject: string, reason: Missing['reason'], detail: string = reason) {
      for (const item of kinds.flatMap((kind) => series(kind, subject)).filter(({ to }) => to === now)) {
        Object.assign(item, { value: undefined, missing: { reason, detail } });
      }
      return cluster;
    },
    add<K extends Kind>(
      kind: K,
      subject: string,
      value: Value<K>,
      { peer = undefined as string | undefined, at = now, expiresAt = at + 45_000 } = {},
    ) {
      observations.push({ kind, subject, peer, ...stamp(at, kind), expiresAt, value } as Observation);
      return cluster;
    },
    /** As if the access that gives these kinds were not configured. */
    without(kinds: RegExp) {
      observations = observations.filter(({ kind }) => !kinds.test(kind));
      return cluster;
    },
    input: (change: Partial<DiagnosisInput> = {}): DiagnosisInput => ({
      topology,
      observations,
      previous: [],
      now,
      thresholds: defaultThresholds,
      ...change,
    }),
    report: (change: Partial<DiagnosisInput> = {}) => diagnose(cluster.input(change)),
  };
  return cluster;
}
