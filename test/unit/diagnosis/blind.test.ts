import { describe, expect, test } from 'vitest';
import { address, day, histogram, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';

const ids = ({ findings }) =>
  findings.filter(({ severity }) => severity !== 'info').map((it) => `${it.id}@${it.subject}`);

/** The last report of so many rounds that all see `cluster`, after a report that saw a fault. */
function after(fault, cluster, rounds = 10) {
  let report = fault.report();
  for (let round = 0; round < rounds; round++) report = cluster.report({ previous: report.findings });
  return report;
}

describe('a finding', () => {
  const lowMemory = () => writtenCluster().set('host-memory', address(2), { availableBytes: 2e8 });
  const blindTo = (n: number) =>
    writtenCluster().fail(['host-memory', 'host-cpu'], address(n), 'login', 'the key was refused');

  test('stays while what showed it cannot be measured, and says so', () => {
    const report = after(lowMemory(), blindTo(2));
    expect([report.status, ids(report)]).toEqual(['warning', ['master-memory-low@master-02']]);
    expect(report.findings[0]).toMatchObject({ state: 'unmeasured', unmeasured: 'the key was refused' });
    expect(report.headline).toContain('Seen last, and not measured since: master-02');
  });

  test('ends once it is measured again', () => {
    const held = after(lowMemory(), blindTo(2));
    expect(after({ report: () => held }, writtenCluster(), 1).headline).toContain(
      'Recovered, confirming: the memory of master-02.',
    );
    expect(after({ report: () => held }, writtenCluster(), 2).status).toBe('ok');
  });

  test('ends although another host cannot be measured', () => {
    expect(ids(after(lowMemory(), blindTo(3)))).toEqual([]);
  });

  test('ends when its access is taken out of the config', () => {
    expect(after(lowMemory(), writtenCluster().without(/^host-/)).status).toBe('ok');
  });

  test('is not held by something that was missing all along', () => {
    const unscraped = () => writtenCluster().fail(['etcd-metrics'], id(2), 'denied');
    const slow = unscraped().set('etcd-reads', id(2), { ms: [400, 300, 500] });
    expect([ids(slow.report()), ids(after(slow, unscraped()))]).toEqual([
      ['etcd-slow-requests@master-02'],
      [],
    ]);
  });

  test('gives way when its member is down', () => {
    const disk = writtenCluster().set('etcd-metrics', id(2), { fsync: histogram([600, 20]) });
    const dead = writtenCluster().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'refused');
    expect(ids(disk.report())).toContain('etcd-slow-disk@master-02');
    expect(ids(after(disk, dead))).toEqual(ids(dead.report()));
  });
});

describe('an access', () => {
  test.each(['denied', 'login', 'tls', 'host-key', 'refused', 'unreachable', 'invalid', 'failed'] as const)(
    'that fails with "%s" is not OK',
    (reason) => {
      const report = writtenCluster().fail(['host-memory'], address(2), reason).report();
      expect(report).toMatchObject({ status: 'unknown', findings: [{ id: 'probe-failing' }] });
      expect(report.headline).toMatch(
        `planeprobe could not measure host-memory (master-02: ${reason}). What was`,
      );
    },
  );

  test.each([
    [1, 'unknown'],
    [2, 'unknown'],
    [4, 'ok'],
  ])('that times out in the last of %i rounds is %s', (rounds, status) => {
    expect(writtenCluster({ rounds }).fail(['host-memory'], address(2), 'timeout').report().status).toBe(
      status,
    );
  });

  test('to something optional that is not there is no failure', () => {
    expect(writtenCluster().fail(['etcd-log'], id(2), 'absent').report()).toMatchObject({
      status: 'ok',
      findings: [],
    });
  });

  test('that fails hides no fault', () => {
    const cluster = writtenCluster().fail(['host-memory'], address(2), 'login');
    const { status, headline } = cluster.set('etcd-status', id(1), { alarms: ['NOSPACE'] }).report();
    expect([status, headline]).toEqual([
      'critical',
      expect.stringMatching(/^The control plane is not taking writes/),
    ]);
  });
});

test('OK lists what it did not cover', () => {
  const { status, headline, notCovered } = writtenCluster()
    .without(/^host-|-process/)
    .report();
  expect(notCovered).toEqual(expect.arrayContaining(['memory', 'real traffic', 'controllers', 'nodes']));
  expect([status, headline]).toEqual([
    'ok',
    expect.stringMatching(/Not measured: .*memory.*real traffic.*controllers/),
  ]);
});

describe('restarts', () => {
  const restarted = (pod: object) => {
    const cluster = writtenCluster();
    for (const n of [1, 2, 3]) {
      cluster.set('apiserver-pod', server(n), { lastRestartAt: now - n * minute, ...pod });
      cluster.set('apiserver-process', address(n), { startedAt: now - n * minute });
    }
    return cluster;
  };

  test.each([
    ['a first clean stop', { restarts: 1, lastExitCode: 0, lastRunMs: minute }, 'ok'],
    ['a second clean stop', { restarts: 2, lastExitCode: 0, lastRunMs: 20 * minute }, 'ok'],
    ['a kill after a long run', { restarts: 7, lastExitCode: 137, lastRunMs: 30 * day }, 'ok'],
    ['a reboot', { restarts: 7, lastExitCode: 255, lastRunMs: 30 * day }, 'ok'],
    ['a reboot just after an upgrade', { restarts: 2, lastExitCode: 255, lastRunMs: 5 * minute }, 'ok'],
    ['a first start that found its port taken', { restarts: 2, lastExitCode: 1, lastRunMs: 1000 }, 'ok'],
    ['a panic', { restarts: 1, lastExitCode: 2, lastRunMs: 30 * day }, 'warning'],
    ['a second kill', { restarts: 2, lastExitCode: 137, lastRunMs: 5 * minute }, 'warning'],
  ])('%s of each API server: %j is %s', (_name, pod, status) => {
    expect(restarted(pod).report().status).toBe(status);
  });

  test('without pods, one is quiet and three are not', () => {
    const once = restarted({}).without(/pod/).report();
    expect([once.status, once.findings[0].id]).toEqual(['ok', 'apiserver-restarting']);
    const cluster = writtenCluster({ rounds: 4 }).without(/pod/);
    for (const back of [0, 1, 2])
      cluster.set('apiserver-process', address(2), { startedAt: now - back * 15_000 - 5000 }, { back });
    expect(ids(cluster.report())).toEqual(['apiserver-restarting@master-02']);
  });

  test('two servers that answer in turn at one address have not restarted again and again', () => {
    const cluster = writtenCluster({ rounds: 4 }).without(/pod|process/);
    for (const back of [0, 1, 2, 3]) {
      const started = { startedAt: now - (20 + (back % 2)) * minute, residentBytes: null };
      cluster.add('apiserver-started', server(2), started, { at: now - back * 15_000 });
    }
    expect(ids(cluster.report())).toEqual([]);
  });

  test.each([
    [30 * day, ['etcd-leader-flapping@prod']],
    [5 * minute, []],
  ])('three elections among members that started %i ms ago', (ageMs, expected) => {
    const cluster = writtenCluster({ rounds: 4 });
    for (const n of [1, 2, 3])
      for (const back of [0, 1, 2, 3]) {
        cluster.set('etcd-status', id(n), { term: 10 - back }, { back });
        cluster.set('etcd-metrics', id(n), { startedAt: now - ageMs }, { back });
      }
    expect(ids(cluster.report())).toEqual(expected);
  });
});
