import { describe, expect, test } from 'vitest';
import { podFromObject } from '../../../src/features/controllers/pods.ts';
import { day, hour, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';
import { report } from '../analyze/support.ts';

const name = 'kube-scheduler';
const ids = ({ findings }) => findings.map((it) => `${it.id}@${it.subject}`);

/** Each look is so many seconds ago, and shows a lease renewed so many seconds ago by a clock that is `skew` off. */
function seen(looks: [at: number, renewed: number, more?: object][], skew = 0, cluster = writtenCluster()) {
  for (const [at, renewed, more] of looks) {
    const times = {
      createdAt: now - 90 * day,
      acquiredAt: now - day,
      renewedAt: now - renewed * 1000 + skew,
    };
    const lease = { holder: 'master-02_5f1c', durationSeconds: 15, transitions: 40, ...times, ...more };
    cluster.add('controller-lease', name, { lease }, { at: now - at * 1000 });
  }
  return cluster;
}

describe.each([0, -hour, hour])("with the holder's clock %i ms off", (skew) => {
  test('a lease that is renewed is well', () => {
    expect(
      seen(
        [
          [7, 8],
          [0, 1],
        ],
        skew,
      ).report(),
    ).toMatchObject({ status: 'ok', findings: [] });
  });

  test('one that stands still is down, and dated within a round', () => {
    const report = seen(
      [
        [45, 46],
        [30, 40],
        [15, 40],
        [0, 40],
      ],
      skew,
    ).report();
    expect([report.status, ids(report)]).toEqual(['critical', [`controller-down@${name}`]]);
    expect(Math.abs(Date.parse(report.findings[0].began) - (now - 40_000))).toBeLessThan(15_000);
  });

  test('the pause before a standby takes over is no fault', () => {
    expect(
      seen(
        [
          [30, 31],
          [15, 16],
          [0, 16],
        ],
        skew,
      ).report().findings,
    ).toEqual([]);
  });
});

test('a short check names one that stopped long ago, and since when', () => {
  const { headline, findings } = seen([
    [7, 3600],
    [0, 3600],
  ]).report();
  expect(headline).toContain(
    'kube-scheduler is down: nobody has renewed its lease since 2026-12-25 07:00:00 UTC',
  );
  expect(findings[0]).toMatchObject({ role: 'cause', hosts: [name, 'master-02'] });
});

test('one look cannot tell an old lease from a wrong clock, and is not OK', () => {
  expect(seen([[0, 3600]]).report()).toMatchObject({ status: 'unknown', findings: [] });
});

test('an alarm of etcd explains a lapse', () => {
  const { findings } = seen([
    [7, 3600],
    [0, 3600],
  ])
    .set('etcd-status', id(1), { alarms: ['NOSPACE'] })
    .report();
  expect(findings.find((it) => it.id === 'controller-down').role).toBe('symptom');
});

test('without leader election all is quiet', () => {
  const report = writtenCluster().add('controller-lease', name, { lease: null }).report();
  expect(report).toMatchObject({ status: 'ok', findings: [], controllers: [] });
});

test.each([
  ['a rolling restart', 3, minute, []],
  ['five changes', 5, minute, [`controller-lease-lost@${name}`]],
  ['five changes that are over', 5, 11 * minute, []],
])('changes of hands: %s', (_what, changes, heldMs, expected) => {
  const cluster = seen([
    [1200, 1201],
    [0, 1, { transitions: 40 + changes, acquiredAt: now - heldMs }],
  ]);
  expect(ids(cluster.report())).toEqual(expected);
});

function pod({
  restartCount = 0,
  agoMs = minute,
  ranMs = 20 * day,
  waiting = undefined,
  flag = '--leader-elect=true',
}) {
  const at = (ms: number) => new Date(now - ms).toISOString();
  const terminated = { exitCode: 1, startedAt: at(agoMs + ranMs), finishedAt: at(agoMs) };
  const state = waiting ? { waiting: { reason: waiting } } : {};
  const object = {
    metadata: { name: `${name}-master-02`, creationTimestamp: at(300 * day) },
    spec: { containers: [{ command: [name, flag] }] },
    status: { containerStatuses: [{ name, restartCount, state, lastState: { terminated } }] },
  };
  return { pods: [podFromObject(object, now)] };
}

test.each([
  ['CrashLoopBackOff', { restartCount: 3, waiting: 'CrashLoopBackOff' }, true],
  ['many, after a short run', { restartCount: 12, ranMs: 4 * minute }, true],
  ['many over its life, after a long run', { restartCount: 12 }, false],
  ['many, long ago', { restartCount: 300, ranMs: minute, agoMs: day }, false],
  ['two at boot', { restartCount: 2, ranMs: 9000 }, false],
])('restarts: %s', (_what, state, raised) => {
  const report = writtenCluster().add('controller-pods', 'cluster', pod(state)).report();
  expect(ids(report)).toEqual(raised ? [`controller-restarting@${name}-master-02`] : []);
});

test.each([
  [5, []],
  [6, [`controller-lease-lost@${name}`]],
])('%i changes of hands in a rolling restart of five masters', (changes, expected) => {
  const cluster = writtenCluster({ masters: 5 });
  for (const n of [1, 2, 3, 4, 5])
    cluster.set('apiserver-pod', server(n), { startedAt: now - 3 * n * minute });
  seen(
    [
      [1200, 1201],
      [0, 1, { transitions: 40 + changes, acquiredAt: now - minute }],
    ],
    0,
    cluster,
  );
  expect(ids(cluster.report())).toEqual(expected);
});

test.each([
  ['each with a restart of an API server', true, []],
  ['with no restart', false, [`controller-lease-lost@${name}`]],
])('six changes of hands in two rounds of maintenance, %s', (_what, restarts, expected) => {
  const cluster = seen([[1500, 1501]]);
  for (const [index, ago] of [1400, 1160, 920, 680, 440, 200].entries()) {
    const acquiredAt = now - ago * 1000;
    const started = { startedAt: restarts ? acquiredAt + 20_000 : now - day, residentBytes: null };
    cluster.add('apiserver-started', server((index % 3) + 1), started, { at: acquiredAt + 30_000 });
    if (index >= 3) cluster.add('apiserver-started', server((index % 3) + 1), started);
    seen([[ago - 30, ago - 29, { transitions: 41 + index, acquiredAt }]], 0, cluster);
  }
  seen([[0, 1, { transitions: 46, acquiredAt: now - 200_000 }]], 0, cluster);
  expect(ids(cluster.report()).filter((it) => it.startsWith('controller-'))).toEqual(expected);
});

test.each([
  [2, []],
  [3, [`controller-restarting@${name}-master-02`]],
])('a second restart of an old pod, as the API server of master %i restarts', (n, expected) => {
  const cluster = writtenCluster()
    .set('apiserver-pod', server(n), { startedAt: now - 40_000 })
    .add('controller-pods', 'cluster', pod({ restartCount: 12, ranMs: 4 * minute }));
  expect(ids(cluster.report())).toEqual(expected);
});

test('an alarm of etcd leads the headline while a lease is only late', () => {
  const { headline } = seen([[0, 3600]])
    .set('etcd-status', id(1), { alarms: ['NOSPACE'] })
    .report();
  expect(headline).toMatch(/^The control plane is not taking writes/);
});

test('with a kubeconfig alone, a datastore that does not answer explains a lapse', () => {
  const cluster = seen([
    [7, 60],
    [0, 60],
  ]).without(/^etcd-/);
  cluster.topology.members = [];
  for (const n of [1, 2, 3]) cluster.add('datastore-ready', server(n), { failure: 'deadline exceeded' });
  expect(cluster.report().findings.find((it) => it.id === 'controller-down').role).toBe('symptom');
});

test('a lease that stayed behind when leader election was turned off is no fault', () => {
  const cluster = seen([
    [7, 3600],
    [0, 3600],
  ]).add('controller-pods', 'cluster', pod({ flag: '--leader-elect=false' }));
  expect(cluster.report()).toMatchObject({ status: 'ok', findings: [] });
});

describe('pasted pods', () => {
  const table = (...rows: string[]) => report({ 'pods.txt': ['NAME READY STATUS RESTARTS AGE', ...rows] });

  test('hundreds of restarts are named, the crash loop first', async () => {
    const found = await table(
      'kube-scheduler-m1            1/1   Running            180 (9m ago)   14d',
      'kube-controller-manager-m1   0/1   CrashLoopBackOff   175 (1m ago)   14d',
    );
    expect(ids(found)).toEqual([
      'controller-restarting@kube-controller-manager-m1',
      'controller-restarting@kube-scheduler-m1',
    ]);
    expect(found.headline).toContain(
      'kube-controller-manager on m1 is in CrashLoopBackOff: 175 restarts in 14 days',
    );
  });

  test.each([
    'kube-scheduler-m1   1/1   Running   9 (5m ago)   400d',
    'kube-scheduler-m1   1/1   Running   180 (3d ago)   14d',
    'kube-scheduler-operator-7d9c8f6b5d-x2x4z   0/1   CrashLoopBackOff   180 (1m ago)   14d',
  ])('%s is quiet', async (row) => {
    expect(ids(await table('kube-apiserver-m1   1/1   Running   0   14d', row))).toEqual([]);
  });
});
