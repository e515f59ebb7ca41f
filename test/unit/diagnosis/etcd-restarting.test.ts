import { expect, test } from 'vitest';
import { day, id, minute, now, writtenCluster } from '../../support/cluster.ts';

/** Member 2 started `ageMs` ago, and member 1, which has run for `upMs`, has lost it and member 3 so many times. */
const lost = (two: number, three: number, upMs: number, ageMs = 9000) =>
  writtenCluster()
    .set('etcd-metrics', id(2), { startedAt: now - ageMs })
    .set('etcd-metrics', id(1), { startedAt: now - upMs, peersLost: { [id(2)]: two, [id(3)]: three } });

/** In each of five rounds, the member that `pick` gives has a new process. */
function watched(pick: (back: number) => number | undefined) {
  const cluster = writtenCluster({ rounds: 6 });
  for (const back of [4, 3, 2, 1, 0]) {
    for (let later = back; pick(back) && later >= 0; later--)
      cluster.set('etcd-metrics', id(pick(back)), { startedAt: now - back * 15_000 - 5000 }, { back: later });
  }
  return cluster;
}

test.each([
  ['restarts that were watched', () => watched(() => 2), 'cause'],
  ['what a young peer counted', () => lost(4, 0, 5 * minute), 'cause'],
  ['what an old peer counted', () => lost(9, 0, 30 * day), 'suspected'],
])('%s name the member and its host', (_name, cluster, role) => {
  expect(cluster().report().findings[0]).toMatchObject({ id: 'etcd-restarting', subject: 'master-02', role });
});

test.each([
  ['one restart', () => watched((back) => (back === 0 ? 2 : undefined))],
  ['one restart that a peer counted thrice', () => lost(3, 0, minute)],
  [
    'one watched restart, whatever a peer counted',
    () =>
      watched((back) => (back === 0 ? 2 : undefined)).set('etcd-metrics', id(1), {
        startedAt: now - minute,
        peersLost: { [id(2)]: 5 },
      }),
  ],
  ['a rolling restart', () => watched((back) => [1, 2, 3][back])],
  ['one restart after a few last month', () => lost(4, 0, 30 * day)],
  ['a peer that was itself cut off often', () => lost(9, 8, 5 * minute)],
  ['a loop that is over', () => lost(9, 0, 20 * minute, 5 * minute)],
])('%s is no warning', (_name, cluster) => {
  expect(cluster().report()).toMatchObject({ status: 'ok', findings: [] });
});

test.each([
  [5, []],
  [6, ['etcd-leader-flapping']],
])('%i elections beside three restarts give %j', (elections, expected) => {
  const cluster = watched((back) => [1, 2, 3][back]);
  cluster.set('etcd-log', id(1), {
    elections: Array.from({ length: elections }, (_, n) => ({ term: 10 + n, at: now - n * 1000 })),
  });
  expect(cluster.report().findings.map((it) => it.id)).toEqual(expected);
});
