import { describe, expect, test } from 'vitest';
import { suspect, troubles } from '../../support/cli.ts';
import {
  address,
  day,
  events,
  histogram,
  hour,
  id,
  minute,
  now,
  server,
  writtenCluster,
} from '../../support/cluster.ts';

type Cluster = ReturnType<typeof writtenCluster>;

const slowReads = { ms: [400, 300, 500, 4, 350], failed: 0 };
const slowOn = (cluster: Cluster, n: number) =>
  cluster.set('etcd-reads', id(n), slowReads).set('etcd-metrics', id(n), { slowRequests: 30 });
const slowDisk = (cluster: Cluster, n: number) =>
  cluster.set('etcd-metrics', id(n), { fsync: histogram([600, 20]) });
const loss = (cluster: Cluster, from: number, to: number, received: number) =>
  cluster
    .set('ping', address(from), { received }, { peer: address(to) })
    .set('ping', address(to), { received }, { peer: address(from) });
const resent = (cluster: Cluster, from: number, to: number, retransmits: number, segments = 150) =>
  cluster.set(
    'peer-sockets',
    address(from),
    { '2380-40000': { segments, retransmits, rttMs: 1 } },
    { peer: address(to) },
  );
const silent = (cluster: Cluster, n: number, reason: 'refused' | 'timeout' | 'tls') =>
  cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), reason);
/** A quarter of the last round's CPU time. */
const stolen = (cluster: Cluster, masters: number[]) =>
  masters.map((n) => cluster.set('host-cpu', address(n), { stealSeconds: 15 }));
const lists = { verb: 'LIST', resource: 'pods', count: 41, maxMs: 900, bytes: 41 * 38e6, maxBytes: 38e6 };

test('a healthy cluster has every suspect ruled out, each with its sample', () => {
  const report = writtenCluster().report();
  expect(report).toMatchObject({
    status: 'ok',
    slow: false,
    findings: [],
    quorum: { held: true, voters: 3, mayFail: 1 },
  });
  expect(report.suspects.map(({ state }) => state)).toEqual(Array(7).fill('ruled-out'));
  expect(suspect(report, 'network').because).toContain('0 of 400 packets lost, so under 0.75% (95% bound)');
  expect(suspect(report, 'network').gaps).toEqual(['throughput was not measured']);
});

test('with etcd alone, what was not measured says which access would measure it', () => {
  const cluster = writtenCluster().without(/host|process|ping|sockets|apiserver|log/);
  cluster.topology.apiServers = [];
  const unmeasured = cluster.report().suspects.filter(({ state }) => state === 'not-measured');
  expect(unmeasured.map(({ id, because }) => [id, /SSH|kubeconfig/.exec(because)?.[0]])).toEqual([
    ['network', 'SSH'],
    ['cpu', 'SSH'],
    ['memory', 'SSH'],
    ['apiserver', 'kubeconfig'],
  ]);
});

describe('the first finding', () => {
  test.each<[string, (cluster: Cluster) => unknown, string, string]>([
    [
      'slow disks, not the leader that complains',
      (c) => slowOn(slowDisk(slowDisk(c, 2), 3), 1),
      'etcd-slow-disk@master-02',
      'cause',
    ],
    [
      'loss on one path, at its follower',
      (c) => resent(loss(c, 1, 3, 90), 1, 3, 12),
      'peer-network-loss@master-03',
      'cause',
    ],
    [
      'loss on both paths of the leader',
      (c) => resent(resent(c, 2, 1, 20), 3, 1, 20),
      'peer-network-loss@master-01',
      'cause',
    ],
    ['loss on the peer port alone', (c) => resent(c, 1, 2, 19), 'peer-network-loss@master-02', 'cause'],
    [
      'loss on the peer port into the leader',
      (c) => resent(c, 2, 1, 19),
      'peer-network-loss@master-01',
      'cause',
    ],
    ['delay', (c) => c.set('ping', address(2), { rttMs: 160 }), 'peer-network-slow@master-02', 'cause'],
    [
      'a thin link',
      (c) => c.add('throughput', address(1), { bitsPerSecond: 9e6 }, { peer: address(3) }),
      'peer-network-slow@master-03',
      'suspected',
    ],
    [
      'little memory',
      (c) => c.set('host-memory', address(2), { availableBytes: 4e8 }),
      'master-memory-low@master-02',
      'suspected',
    ],
    [
      'little memory with pressure',
      (c) => c.set('host-memory', address(2), { availableBytes: 4e8, pressureSeconds: 3 }),
      'master-memory-low@master-02',
      'cause',
    ],
    [
      'starved etcd, not the disk that it slows',
      (c) => slowDisk(slowOn(c, 3), 3).set('etcd-process', address(3), { waitSeconds: 30 }),
      'master-cpu-starved@master-03',
      'cause',
    ],
    [
      'starved etcd, not the retransmits that it causes',
      (c) => resent(slowOn(c, 3), 1, 3, 9).set('etcd-process', address(3), { waitSeconds: 30 }),
      'master-cpu-starved@master-03',
      'cause',
    ],
    [
      'steal',
      (c) => slowOn(c, 3).set('host-cpu', address(3), { stealSeconds: 30 }),
      'master-cpu-starved@master-03',
      'cause',
    ],
    [
      'some steal on the slow master alone',
      (c) => stolen(slowOn(c, 3), [3]),
      'master-cpu-starved@master-03',
      'suspected',
    ],
    [
      'a slow disk, not some steal on the same master',
      (c) => stolen(slowOn(slowDisk(c, 3), 3), [3]),
      'etcd-slow-disk@master-03',
      'cause',
    ],
    [
      'slowness, but not the steal that quick peers share',
      (c) => stolen(slowOn(c, 3), [1, 2, 3]),
      'etcd-slow-requests@master-03',
      'symptom',
    ],
    [
      'one logged LIST amid much traffic',
      (c) =>
        c.set('etcd-metrics', id(3), { clientSentBytes: 2e9 }).set('etcd-log', id(3), {
          slowRequests: events(1, 900),
          slowBy: { disk: 0, raft: 0, range: 1 },
          groups: [{ ...lists, count: 1 }],
        }),
      'etcd-large-requests@master-03',
      'suspected',
    ],
    [
      'the latest of two OOM kills',
      (c) =>
        [1, 2].map((n) =>
          c.set('apiserver-pod', server(n), {
            restarts: 1,
            lastRestartAt: now - minute / n,
            lastReason: 'OOMKilled',
          }),
        ),
      'apiserver-oom-killed@master-02',
      'cause',
    ],
    [
      'large LISTs',
      (c) =>
        slowOn(c, 3).set('etcd-log', id(3), {
          slowRequests: events(41, 900),
          slowBy: { disk: 0, raft: 0, range: 41 },
          groups: [lists],
        }),
      'etcd-large-requests@master-03',
      'cause',
    ],
    [
      'much traffic, with no log',
      (c) => slowOn(c.without(/log/), 3).set('etcd-metrics', id(3), { clientSentBytes: 2e9 }),
      'etcd-large-requests@master-03',
      'suspected',
    ],
    ['a refusing member', (c) => silent(c, 2, 'refused'), 'etcd-member-down@master-02', 'cause'],
    [
      'a silent member that its peers do not hear',
      (c) => silent(c, 2, 'timeout').add('etcd-heard', id(2), { heard: false, by: ['etcd1'] }),
      'etcd-member-down@master-02',
      'cause',
    ],
    [
      'a silent member that its peers hear',
      (c) => silent(c, 2, 'refused').add('etcd-heard', id(2), { heard: true, by: ['etcd1'] }),
      'etcd-unreachable@master-02',
      'incidental',
    ],
    [
      'a defragmenting member',
      (c) =>
        c
          .fail(['etcd-status', 'etcd-reads'], id(2), 'timeout')
          .set('etcd-metrics', id(2), { defragmenting: true }),
      'etcd-member-defragmenting@master-02',
      'cause',
    ],
    [
      'a member without a leader',
      (c) =>
        c.set('etcd-status', id(3), { hasLeader: false }).set('etcd-reads', id(3), { ms: [], failed: 1 }),
      'etcd-member-isolated@master-03',
      'cause',
    ],
    [
      'two of three down',
      (c) =>
        silent(silent(c.without(/apiserver/), 2, 'refused'), 3, 'refused').set('etcd-reads', id(1), {
          ms: [],
          failed: 1,
        }),
      'etcd-no-quorum@prod',
      'cause',
    ],
    ['NOSPACE', (c) => c.set('etcd-status', id(1), { alarms: ['NOSPACE'] }), 'etcd-alarm@prod', 'cause'],
    [
      'a lagging member',
      (c) => c.set('etcd-status', id(2), { appliedIndex: 4000 }),
      'etcd-member-lagging@master-02',
      'symptom',
    ],
    [
      'a refusing API server',
      (c) => c.fail(['apiserver-ready', 'apiserver-reads'], server(2), 'refused'),
      'apiserver-down@master-02',
      'cause',
    ],
    [
      'a slow API server on a quick etcd',
      (c) => c.set('apiserver-reads', server(2), slowReads),
      'apiserver-slow@master-02',
      'suspected',
    ],
    [
      'an API server whose every check hangs',
      (c) =>
        c
          .fail(['apiserver-ready'], server(2), 'timeout')
          .set('apiserver-reads', server(2), { ms: [], failed: 1 }),
      'apiserver-down@master-02',
      'cause',
    ],
    [
      'a killed member behind filtered ping',
      (c) => silent(loss(loss(c, 1, 2, 0), 2, 3, 0), 2, 'refused'),
      'etcd-member-down@master-02',
      'cause',
    ],
    [
      'a member whose Status hangs while it answers other calls',
      (c) => c.fail(['etcd-status'], id(2), 'timeout').set('etcd-reads', id(2), { ms: [], failed: 1 }),
      'etcd-slow-disk@master-02',
      'suspected',
    ],
    [
      'a survivor without a leader, with no metrics',
      (c) =>
        silent(silent(c.without(/metrics|apiserver/), 2, 'timeout'), 3, 'timeout')
          .set('etcd-status', id(1), { hasLeader: false })
          .set('etcd-reads', id(1), { ms: [], failed: 1 }),
      'etcd-no-quorum@prod',
      'suspected',
    ],
    [
      'every API server silent',
      (c) =>
        [1, 2, 3].map((n) =>
          c.fail(['apiserver-ready', 'apiserver-reads', 'apiserver-pod'], server(n), 'timeout'),
        ),
      'apiserver-down@master-01',
      'suspected',
    ],
    [
      'slow reads that etcd was told not to count',
      (c) => c.set('etcd-reads', id(2), slowReads),
      'etcd-slow-requests@master-02',
      'symptom',
    ],
    [
      "yesterday's thin link",
      (c) =>
        c
          .add('throughput', address(1), { bitsPerSecond: 9e6 }, { peer: address(3), at: now - day })
          .input()
          .observations.forEach((item) => (item.expiresAt = now)),
      'peer-network-slow@master-03',
      'incidental',
    ],
    [
      'an OOM kill',
      (c) =>
        c.set('apiserver-pod', server(2), {
          restarts: 1,
          lastRestartAt: now - minute,
          lastReason: 'OOMKilled',
        }),
      'apiserver-oom-killed@master-02',
      'cause',
    ],
    [
      'exit code 137, which proves no OOM',
      (c) =>
        c.set('apiserver-pod', server(2), {
          restarts: 2,
          lastRestartAt: now - minute,
          lastRunMs: 5 * minute,
          lastReason: 'Error',
          lastExitCode: 137,
        }),
      'apiserver-restarting@master-02',
      'symptom',
    ],
    [
      'a clock that is off',
      (c) => c.set('host-clock', address(3), { offsetMs: -4000 }),
      'etcd-clock-drift@master-03',
      'incidental',
    ],
    [
      'a full disk',
      (c) => c.set('host-disk', address(3), { freeBytes: 5e7 }),
      'master-disk-full@master-03',
      'suspected',
    ],
    [
      'a database near its quota',
      (c) => c.set('etcd-status', id(3), { dbSizeBytes: 1.7e9, dbSizeInUseBytes: 1.6e9 }),
      'etcd-quota-near@prod',
      'incidental',
    ],
    [
      'a certificate that runs out',
      (c) => c.add('certificate', id(2), { expiresAt: now + 9 * day }, { peer: 'etcd server' }),
      'certificate-expiring@master-02',
      'incidental',
    ],
  ])('%s', (_name, change, expected, role) => {
    const cluster = writtenCluster();
    change(cluster);
    const report = cluster.report();
    expect([troubles(report)[0], report.findings[0].role]).toEqual([expected, role]);
  });
});

describe('no warning for', () => {
  test.each<[string, (cluster: Cluster) => unknown]>([
    ['fragmentation alone', (c) => c.set('etcd-status', id(1), { dbSizeBytes: 210e6 })],
    [
      'fifty restarts last year',
      (c) =>
        c.set('apiserver-pod', server(1), {
          restarts: 50,
          lastRestartAt: now - 300 * day,
          lastReason: 'OOMKilled',
        }),
    ],
    [
      'slow requests before the window',
      (c) => [0, 1].map((back) => c.set('etcd-metrics', id(1), { slowRequests: 9000 }, { back })),
    ],
    [
      'the slow requests of a start',
      (c) =>
        c
          .set('etcd-metrics', id(1), { slowRequests: 900 }, { back: 1 })
          .set('etcd-metrics', id(1), { slowRequests: 6, startedAt: now - 9000 }),
    ],
    [
      'one long sync among quick ones',
      (c) => c.set('etcd-metrics', id(1), { fsync: histogram([1, 30], [8000, 1]) }),
    ],
    ['a firewall that drops all ping', (c) => loss(c, 1, 2, 0)],
    ['rationed ping beside clean sockets', (c) => loss(c, 1, 2, 70)],
    [
      'reads that are slow only from where planeprobe is',
      (c) =>
        c
          .set('etcd-reads', id(1), { ms: Array(10).fill(160) })
          .input()
          .observations.forEach((item) => (item.from = item.to - 158)),
    ],
    ['a firewall that drops all ping, and one retransmit', (c) => resent(loss(c, 1, 2, 0), 1, 2, 1, 5000)],
    [
      'a large file on a member whose quota only its peers tell',
      (c) =>
        c
          .set('etcd-status', id(1), { dbSizeBytes: 2e9, dbSizeInUseBytes: 2e9 })
          .fail(['etcd-metrics'], id(1), 'absent') &&
        [2, 3].map((n) => c.set('etcd-metrics', id(n), { quotaBytes: 8e9 })),
    ],
    [
      "planeprobe's own clock being off",
      (c) => [1, 2, 3].map((n) => c.set('host-clock', address(n), { offsetMs: hour })),
    ],
    [
      'a small share of a very large memory',
      (c) => c.set('host-memory', address(1), { totalBytes: 256e9, availableBytes: 30e9 }),
    ],
  ])('%s', (_name, change) => {
    const cluster = writtenCluster();
    change(cluster);
    expect(cluster.report()).toMatchObject({ status: 'ok', slow: false });
  });
});

test('two faults give two causes, tied to the symptoms on their hosts', () => {
  const report = slowOn(slowDisk(resent(loss(writtenCluster(), 1, 3, 90), 1, 3, 12), 2), 2).report();
  expect(report.headline).toBe(
    "The control plane is slow now, through master-02. Likeliest cause: etcd's disk on master-02 is slow: a WAL sync takes 600 ms. Also: Packets are lost between master-01 and master-03 (10%).",
  );
  expect(report.findings[0].related).toEqual([{ id: 'etcd-slow-requests', subject: 'master-02' }]);
});

test.each([
  [2, 'cause'],
  [45, 'symptom'],
])('with etcd alone, slow syncs beside echoes of %i ms are a %s', (ms, role) => {
  const cluster = slowDisk(writtenCluster().without(/host|process/), 2);
  for (const n of [1, 2, 3])
    cluster.add('etcd-echoes', id(n), { ms: Array(9).fill(n === 2 ? ms : 1), failed: 0, error: null });
  expect(cluster.report().findings).toMatchObject([{ id: 'etcd-slow-disk', role }]);
});

test('large requests are named by resource', () => {
  const cluster = writtenCluster().set('etcd-log', id(3), {
    slowRequests: events(41, 900),
    slowBy: { disk: 0, raft: 0, range: 41 },
    groups: [lists],
  });
  expect(cluster.report().findings[0].summary).toContain('LIST pods, 41 times, 38 MB each');
});

test('a wrong CA is unknown, and says nothing of quorum', () => {
  const cluster = writtenCluster().without(/apiserver/);
  for (const n of [1, 2, 3]) silent(cluster, n, 'tls');
  expect(cluster.report()).toMatchObject({ status: 'unknown', quorum: { held: null, mayFail: null } });
});

test('a suspect is not ruled out on the word of the other masters', () => {
  const report = writtenCluster()
    .fail(['host-memory', 'host-cpu'], address(2), 'timeout', 'no answer')
    .fail(['etcd-metrics'], id(2), 'invalid')
    .report();
  for (const name of ['memory', 'cpu', 'disk']) expect(suspect(report, name).state).toBe('inconclusive');
  expect(suspect(report, 'memory').gaps).toEqual(['master-02: no answer']);
});

test('clean ping alone does not rule the network out, but with iperf3 it does', () => {
  const cluster = writtenCluster().without(/sockets/);
  expect(suspect(cluster.report(), 'network').state).toBe('inconclusive');
  cluster.add('throughput', address(1), { bitsPerSecond: 9e9 }, { peer: address(2) });
  expect(suspect(cluster.report(), 'network').state).toBe('ruled-out');
});

test.each([
  [1, 0, 'etcd-no-fault-tolerance'],
  [2, 0, 'etcd-no-fault-tolerance'],
  [3, 1, undefined],
  [4, 1, 'etcd-even-members'],
  [5, 2, undefined],
])('%i voters tolerate %i', (masters, mayFail, finding) => {
  const report = writtenCluster({ masters }).report();
  expect([report.status, report.quorum.mayFail, report.findings[0]?.id]).toEqual(['ok', mayFail, finding]);
});

test('members that refuse planeprobe while the API servers read from them are not down', () => {
  const cluster = writtenCluster();
  for (const n of [1, 2, 3]) silent(cluster, n, 'refused');
  expect(cluster.report()).toMatchObject({ status: 'unknown', quorum: { held: true } });
});

test('slow peer sockets keep the network from being ruled out', () => {
  const sockets = { '2380-40000': { segments: 150, retransmits: 0, rttMs: 180 } };
  const cluster = writtenCluster()
    .set('peer-sockets', address(1), sockets)
    .set('peer-sockets', address(2), sockets);
  expect(suspect(cluster.report(), 'network').state).toBe('inconclusive');
});

test('an API server far busier than its peers keeps requests open, and explains a mild wait for CPU', () => {
  const report = slowOn(writtenCluster(), 3)
    .set('apiserver-process', address(3), { runSeconds: 13 })
    .set('etcd-process', address(3), { waitSeconds: 15 })
    .report();
  expect(report.findings.find((finding) => finding.id === 'master-cpu-starved')?.role).toBe('symptom');
  expect(suspect(report, 'requests')).toMatchObject({
    state: 'inconclusive',
    gaps: [expect.stringContaining('uses 80% of a core')],
  });
});

test.each([
  ['with no ping, while reads are slow', /^(?:ping|peer-sockets)/, true, ['symptom']],
  ['with no ping, while nothing is slow', /^(?:ping|peer-sockets)/, false, []],
  ['beside a quick ping', /^peer-sockets/, true, []],
])("a long round trip in etcd's own histogram names no cause: %s", (_, unseen, slow, expected) => {
  const cluster = writtenCluster().without(unseen);
  for (const back of [0, 1]) {
    const count = 2 - back;
    cluster.set('etcd-metrics', id(1), { peerRtt: { [id(2)]: { count, seconds: count * 0.4 } } }, { back });
  }
  const { findings } = (slow ? slowOn(cluster, 2) : cluster).report();
  expect(findings.filter((it) => it.id === 'peer-network-slow').map(({ role }) => role)).toEqual(expected);
});
