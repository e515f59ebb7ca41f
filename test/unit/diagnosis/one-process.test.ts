import { describe, expect, test } from 'vitest';
import { increase } from '../../../src/core/counters.ts';
import { Evidence } from '../../../src/core/evidence.ts';
import { day, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';

const old = now - 30 * day;

/** Readings 15 s apart, each a start time and a count. */
function readings(...all: [startedAt: number | null, count: number][]) {
  return all.map(([startedAt, count], index) => ({
    kind: 'etcd-metrics',
    subject: 'a',
    to: now - (all.length - 1 - index) * 15_000,
    value: { startedAt, count },
  }));
}

describe('a counter', () => {
  test.each([
    ['one process', readings([old, 100], [old, 130]), { amount: 30, seconds: 15 }],
    ['a boot time that wobbles', readings([old, 100], [old + 1000, 130]), { amount: 30, seconds: 15 }],
    ['a restart', readings([old, 100], [now - 9000, 130]), { amount: 130, seconds: 15 }],
    ['a fall with no start time', readings([null, 100], [null, 30]), { amount: 30, seconds: 15 }],
    ['an older server', readings([old, 100], [old - day, 9e6]), null],
    ['a younger server', readings([old, 9e6], [now - 5 * minute, 7000]), null],
    ['a server of the same second', readings([old, 100], [old + 340, 9e6]), null],
    ['two in turn', readings([old, 100], [old - day, 9e6], [old, 130]), { amount: 30, seconds: 30 }],
  ])('of %s', (_name, observations, expected) => {
    const samples = new Evidence(observations as never, now).samples('etcd-metrics', 'a', minute);
    expect(increase(samples, (value) => value['count'])).toEqual(expected);
  });

  test('that is not taken from `samples` is not compared across servers either', () => {
    expect(increase(readings([old, 100], [old - day, 9e6]), ({ count }) => count)).toBeNull();
  });
});

test("another server's old rejections and work are not this window's", () => {
  const report = writtenCluster()
    .set('apiserver-load', server(1), {
      startedAt: old - day,
      levels: { 'workload-low': { requests: 9e7, waitSeconds: 9e5, rejected: 5000, waiting: 0 } },
      work: { 'update leases': { requests: 9e7, seconds: 9e5, bytes: 9e9 } },
    })
    .report();
  expect([report.slow, report.findings, report.queues]).toEqual([false, [], []]);
});

describe('counters that gave no rate are not OK', () => {
  test.each([
    ['the second of two readings timed out', 2, 0, 'unknown'],
    ['the first of two readings timed out', 2, 1, 'unknown'],
    ['the second of three readings timed out', 3, 1, 'ok'],
    ['one reading timed out after many good ones', 5, 0, 'ok'],
  ])('%s', (_name, rounds, back, status) => {
    const cluster = writtenCluster({ rounds });
    const late = cluster
      .input()
      .observations.filter(({ kind, subject }) => kind === 'etcd-metrics' && subject === id(2))
      .at(-1 - back)!;
    Object.assign(late, { value: undefined, missing: { reason: 'timeout', detail: 'no answer in time' } });
    expect(cluster.report().status).toBe(status);
  });

  test('two readings reached different servers', () => {
    const cluster = writtenCluster()
      .add('apiserver-started', server(1), { startedAt: old, residentBytes: null }, { at: now - 15_000 })
      .add('apiserver-started', server(1), { startedAt: old - day, residentBytes: null });
    expect(cluster.report()).toMatchObject({
      status: 'unknown',
      headline: expect.stringContaining('two readings reached different servers'),
    });
  });
});

test('a younger server behind the same address has not restarted', () => {
  const cluster = writtenCluster({ rounds: 3 }).without(/pod|process|etcd/);
  for (const [back, startedAt] of [old, now - 10 * minute, old].entries())
    cluster.add(
      'apiserver-started',
      server(1),
      { startedAt, residentBytes: null },
      { at: now - back * 15_000 },
    );
  cluster.topology.apiServers[0].host = null;
  expect(cluster.report().apiServers[0].lastRestartAt).toBeNull();
});
