import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bundleText, parseBundle } from '../../../src/sources/bundle.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { increase } from '../../../src/core/counters.ts';
import { lossBound } from '../../../src/core/numbers.ts';
import { suspect, troubles } from '../../support/cli.ts';
import { address, histogram, hour, id, minute, now, writtenCluster } from '../../support/cluster.ts';

const slowDisk = () => writtenCluster().set('etcd-metrics', id(2), { fsync: histogram([600, 20]) });

test('a finding stays through two clean rounds, clears at the third, and keeps its start if it returns', () => {
  const first = slowDisk().report();
  const second = writtenCluster().report({ previous: first.findings, now: now + 1 });
  const third = writtenCluster().report({ previous: second.findings, now: now + 2 });
  const fourth = writtenCluster().report({ previous: third.findings, now: now + 3 });
  expect([second, third, fourth].map(({ status }) => status)).toEqual(['warning', 'warning', 'ok']);
  expect(third.headline).toMatch(
    /^The control plane is not slow now\. Recovered, confirming: the disk of etcd on /,
  );
  expect(slowDisk().report({ previous: third.findings, now: now + 3 }).findings[0]).toMatchObject({
    since: first.observedAt,
    cleanRounds: 0,
  });
});

test('slight loss adds up across rounds', () => {
  const cluster = writtenCluster({ rounds: 4 });
  for (const back of [0, 1, 2, 3])
    cluster.set('ping', address(2), { received: 98 }, { peer: address(3), back });
  expect(troubles(cluster.report())).toEqual(['peer-network-loss@master-02']);
  expect(cluster.report().links[2].ping).toMatchObject({ sent: 800, lost: 8 });
});

test('a fault earlier in the window is no finding now, but is not ruled out either', () => {
  const report = writtenCluster({ rounds: 4 })
    .set('ping', address(2), { received: 60 }, { peer: address(3), back: 2 })
    .report();
  expect([report.findings, suspect(report, 'network').state]).toEqual([[], 'inconclusive']);
});

test('what has expired is not measured', () => {
  const report = writtenCluster().report({ now: now + hour });
  expect(report).toMatchObject({ status: 'unknown', slow: null, slowRequests: { count: null } });
  expect(report.suspects.filter(({ state }) => state === 'ruled-out')).toEqual([]);
});

test('fragmentation is judged at the top of the sawtooth', () => {
  const cluster = writtenCluster().set('etcd-status', id(1), { dbSizeBytes: 400e6, dbSizeInUseBytes: 100e6 });
  expect(cluster.report().findings.map((finding) => finding.id)).toEqual(['etcd-fragmented']);
  expect(
    cluster.set('etcd-status', id(1), { dbSizeInUseBytes: 380e6 }, { back: 1 }).report().findings,
  ).toEqual([]);
});

test('steady growth forecasts the quota, and one bulk write does not', () => {
  const grown = (inUseAt: (minutesAgo: number) => number) => {
    const cluster = writtenCluster({ masters: 1 });
    const status = cluster.input().observations.find(({ kind }) => kind === 'etcd-status')!.value as never;
    for (let ago = 60; ago > 0; ago -= 5)
      cluster.add('etcd-status', id(1), { ...(status as object), dbSizeInUseBytes: inUseAt(ago) } as never, {
        at: now - ago * minute,
      });
    return cluster.set('etcd-status', id(1), { dbSizeBytes: 1e9, dbSizeInUseBytes: 1e9 }).report();
  };
  const steady = grown((ago) => 1e9 - (ago * 200e6) / 60);
  expect(steady.database.growthBytesPerHour).toBe(200e6);
  expect(steady.findings.find((finding) => finding.id === 'etcd-quota-near')?.summary).toContain(
    'is full in 5 hours',
  );
  expect(grown((ago) => (ago > 30 ? 1e8 : 1e9)).database.quotaReachedAt).toBeNull();
});

test.each([
  [7000, false],
  [3000, true],
])('compacted to %i twenty minutes ago: compacting is %s', (compactRevision, compacting) => {
  const cluster = writtenCluster({ masters: 1 });
  const metrics = cluster.input().observations.find(({ kind }) => kind === 'etcd-metrics')!.value as object;
  const report = cluster
    .add('etcd-metrics', id(1), { ...metrics, revision: 7100, compactRevision } as never, {
      at: now - 20 * minute,
    })
    .report();
  expect([report.database.compacting, troubles(report)]).toEqual([
    compacting,
    compacting ? [] : ['etcd-not-compacting@prod'],
  ]);
});

test('three elections within ten minutes are flapping', () => {
  const cluster = writtenCluster({ rounds: 4 });
  for (const back of [1, 2, 3])
    for (const n of [1, 2, 3]) cluster.set('etcd-status', id(n), { term: 7 - back }, { back });
  expect(troubles(cluster.report())).toEqual(['etcd-leader-flapping@prod']);
});

test('a counter that falls has restarted', () => {
  const samples = [10, 14, 3, 5].map((count, index) => ({ to: index * 1000, value: { count } }));
  expect(increase(samples, ({ count }) => count)).toEqual({ amount: 9, seconds: 3 });
});

test.each([
  [0, 250, 1.19],
  [0, 50, 5.82],
  [1, 100, 4.66],
  [5, 100, 10.23],
  [7, 7, 100],
])('%i of %i lost is under %d percent', (lost, sent, bound) => {
  expect(lossBound(lost, sent)).toBeCloseTo(bound, 1);
});

test('the order of observations does not matter, and a bundle replays to the same report', () => {
  const input = slowDisk().input({
    previous: writtenCluster()
      .set('etcd-status', id(1), { alarms: ['NOSPACE'] })
      .report().findings,
  });
  const expected = diagnose(input);
  const shuffled = fc.shuffledSubarray([...input.observations], { minLength: input.observations.length });
  fc.assert(
    fc.property(shuffled, (observations) => {
      expect(diagnose(parseBundle(JSON.parse(bundleText({ ...input, observations })), 'bundle'))).toEqual(
        expected,
      );
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('losing observations never invents a cause, clears the guilty or prints a non-number', () => {
  const input = slowDisk().input();
  fc.assert(
    fc.property(fc.subarray([...input.observations]), (observations) => {
      const report = diagnose({ ...input, observations });
      expect(troubles(report).filter((found) => found !== 'etcd-slow-disk@master-02')).toEqual([]);
      expect(suspect(report, 'disk').state).not.toBe('ruled-out');
      expect(JSON.stringify(report)).not.toMatch(/NaN|undefined|Infinity|∞/);
    }),
    { seed: 2, numRuns: 300 },
  );
});

test.each([
  [{ version: 2 }, 'a bundle from a newer planeprobe'],
  [
    { observations: [{ kind: 'ping', subject: 'a', from: 0, to: 0, source: '', value: { sent: 'x' } }] },
    'a damaged bundle, at observations.0.value.sent',
  ],
])('a bundle with %j is refused', (change, message) => {
  expect(() =>
    parseBundle({ ...JSON.parse(bundleText(writtenCluster().input())), ...change }, 'b.json'),
  ).toThrow(`b.json: ${message}`);
});
