import { expect, test } from 'vitest';
import { suspect } from '../../support/cli.ts';
import { address, events, id, minute, now, server, writtenCluster, day } from '../../support/cluster.ts';

/** Two small followers, slow requests everywhere, a clean network, a half-empty file and no disk figures. */
function incident() {
  const cluster = writtenCluster().without(/etcd-metrics|sockets|host-cpu|host-disk|apiserver-process/);
  for (const n of [1, 2, 3]) {
    const leads = n === 1;
    for (const back of [0, 1]) {
      cluster
        .set('etcd-status', id(n), { dbSizeBytes: 210e6, dbSizeInUseBytes: 100e6 }, { back })
        .set(
          'host-memory',
          address(n),
          {
            totalBytes: leads ? 15e9 : 7.5e9,
            availableBytes: leads ? 9e9 : 5e8,
            pressureSeconds: null,
            oomKills: null,
          },
          { back },
        )
        .set(
          'etcd-process',
          address(n),
          { residentBytes: leads ? 570e6 : 1e9, anonymousBytes: null, majorFaults: null, waitSeconds: null },
          { back },
        );
    }
    const groups = [{ verb: 'GET', resource: 'leases', count: 36, maxMs: 200, bytes: 18_000, maxBytes: 500 }];
    cluster
      .set('etcd-log', id(n), {
        slowRequests: events(36, 200),
        slowBy: { disk: 0, raft: 36, range: 0 },
        groups,
      })
      .set('apiserver-reads', server(n), { ms: [480, 510, 500, 530] })
      .set('apiserver-pod', server(n), {
        restarts: 20 + 10 * n,
        lastRestartAt: now - (leads ? 3 * day : 12 * n * minute),
        lastReason: 'Error',
      });
  }
  for (const [from, to] of [
    [1, 2],
    [2, 1],
    [1, 3],
    [3, 1],
  ])
    cluster.add('throughput', address(from), { bitsPerSecond: 9.4e9 }, { peer: address(to) });
  return cluster.report();
}

test('the reference incident: memory on the followers is suspected, and the rest is put in its place', () => {
  const report = incident();
  const roleOf = (wanted: string) =>
    report.findings
      .filter((finding) => finding.id === wanted)
      .map(({ subject, role }) => `${subject} ${role}`);
  expect(report.headline).toMatch(
    /slow now, through every master\. Leading suspect, unconfirmed: master-02 is short of memory.* Likewise master-03/,
  );
  expect(report.findings.filter(({ role }) => role === 'cause')).toEqual([]);
  expect(roleOf('master-memory-low')).toEqual(['master-02 suspected', 'master-03 suspected']);
  expect(roleOf('apiserver-restarting')).toEqual(['master-02 symptom', 'master-03 symptom']);
  expect(report.findings[0].related).toContainEqual({ id: 'apiserver-restarting', subject: 'master-02' });
  expect(roleOf('etcd-slow-requests')).toHaveLength(3);
  expect(roleOf('etcd-memory-outlier')).toEqual(['master-02 incidental', 'master-03 incidental']);
  expect(roleOf('master-memory-uneven')).toEqual(['master-02 incidental', 'master-03 incidental']);
  expect(report.findings.find((finding) => finding.id === 'etcd-fragmented')).toMatchObject({
    severity: 'info',
    summary: expect.stringContaining('52%'),
    next: expect.stringMatching(/compaction runs.*planeprobe plan/),
  });
  expect(suspect(report, 'network')).toMatchObject({
    state: 'ruled-out',
    gaps: ['retransmits on the peer sockets were not measured'],
  });
  expect(suspect(report, 'disk').state).toBe('not-measured');
});
