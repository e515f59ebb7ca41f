import { describe, expect, test } from 'vitest';
import { address, day, hour, id, minute, now, server } from '../../support/cluster.ts';
import { cordon, down, ready, soundBoot, withoutQuorum, type Written } from './support.ts';

const ids = (cluster: Written) => cluster.report().findings.map((it) => it.id);

test('a healthy cluster has none', () => {
  expect(ready().report()).toMatchObject({ status: 'ok', findings: [], maintenance: [] });
});

describe('maintenance', () => {
  test('a cordon alone is a note', () => {
    expect(cordon(ready(), [2]).report()).toMatchObject({
      status: 'ok',
      maintenance: [{ state: 'cordoned', excused: true }],
    });
  });

  test('explains the master that is down, and says that no other may fail', () => {
    const { status, findings, headline, maintenance } = down(cordon(ready(), [2]), 2).report();
    expect(status).toBe('warning');
    expect(maintenance).toMatchObject([{ master: 'master-02', state: 'down', excused: true }]);
    expect(findings.filter(({ role }) => role === 'cause').map((it) => it.id)).toEqual([
      'master-in-maintenance',
    ]);
    expect(findings.map((it) => it.id)).toContain('etcd-no-fault-tolerance');
    expect(headline).not.toContain('not found');
    expect(headline).toContain('master-02 is down for maintenance, and etcd cannot lose another member');
  });

  const pinned = (cluster: Written) =>
    [1, 2, 3].reduce(
      (it, n) =>
        it.add('master-boot', address(n), { ...soundBoot, endpoint: { name: 'a', addresses: [address(2)] } }),
      cluster,
    );

  test.each<[string, Written]>([
    ['cordoned for 40 minutes', down(cordon(ready(), [2], 40), 2)],
    ['a second master', down(cordon(ready(), [2, 3]), 2)],
    ['a second master', down(cordon(ready(5), [2]), 2, 4)],
    ['a second master', withoutQuorum(cordon(ready(), [2]), 2, 3)],
    [
      'master-01 is slow',
      down(cordon(ready(), [2]), 2).set('apiserver-reads', server(1), { ms: Array(10).fill(2000) }),
    ],
    ['endpoint does not answer', pinned(down(cordon(ready(), [2]), 2))],
  ])('is not excused with "%s"', (reason, cluster) => {
    const { maintenance, findings } = cluster.report();
    expect(maintenance![0]).toMatchObject({ excused: false, reason: expect.stringContaining(reason) });
    expect(findings.map((it) => it.id)).toContain('maintenance-overrun');
    expect(findings.flatMap(({ explainedBy }) => explainedBy.map((it) => it.id))).not.toContain(
      'master-in-maintenance',
    );
  });

  test.each([
    ['with no cordon', down(ready(), 2)],
    ['that is always cordoned', down(cordon(ready(), [1, 2, 3], 100_000), 2)],
  ])('a master %s is simply down', (_, cluster) => {
    expect(cluster.report().maintenance).toEqual([]);
    expect(ids(cluster)[0]).toBe('etcd-member-down');
  });
});

test('a master that would not start again is a warning', () => {
  const cluster = ready().add('master-boot', address(3), { ...soundBoot, faults: ['sa.key is missing'] });
  expect(cluster.report()).toMatchObject({
    status: 'warning',
    findings: [{ id: 'master-would-not-start', subject: 'master-03' }],
  });
});

describe('backups', () => {
  const ago = (...days: number[]) => days.map((it) => now - it * day);
  const files = (times: number[]) => ready().add('backups', address(1), [{ where: '/backup', times }]);
  const job = (last: number, more: object) =>
    ready()
      .without(/backups/)
      .add('backups', 'cluster', [{ where: 'job', times: [now - last], ...more }]);

  test.each<[string, Written]>([
    ['daily, and none for 4 days', files(ago(4, 5, 6, 7, 8))],
    ['twice a day, and none for 2 days', files(ago(2, 2.5, 3, 3.5, 4))],
    ['a daily job that fails', job(2 * day, { triedAt: now - 3 * hour })],
    ['an hourly job that fails', job(2 * day, { triedAt: now - 5 * minute, hourly: true })],
  ])('have stopped: %s', (_, cluster) => expect(ids(cluster)).toEqual(['etcd-backup-stopped']));

  test.each<[string, Written]>([
    ['none at all', ready().without(/backups/)],
    ['on weekdays, early on Monday', files(ago(3, 4, 5, 6, 7))],
    ['weekly', files(ago(6, 13, 20, 27))],
    ['by hand', files(ago(9, 9.1, 12, 25, 26))],
    ['left over from long ago', files(ago(40, 41, 42, 43, 44))],
    [
      'taken over by another master',
      files(ago(4, 5, 6, 7)).add('backups', address(2), [{ where: '/b', times: ago(0.5) }]),
    ],
    [
      'taken over by a tool that streams',
      files(ago(4, 5, 6, 7)).add('backups', id(2), [{ where: 'sent', times: [] }]),
    ],
    ['a weekly job at work', job(7 * day, { triedAt: now - 5 * minute })],
    ['a weekly job at rest', job(6 * day, { triedAt: now - 6 * day - minute })],
    ['a suspended job', job(9 * day, {})],
  ])('have not stopped: %s', (_, cluster) => expect(ids(cluster)).toEqual([]));
});
