import { expect, test } from 'vitest';
import { day, hour, now, writtenCluster } from '../../support/cluster.ts';

function behindBalancer(certificates: (turn: number) => string, earlier = certificates) {
  const cluster = writtenCluster();
  const connections = (certificateOf) =>
    Array.from({ length: 12 }, (_, turn) => ({
      ms: { dns: null, proxy: null, connect: 0.4, tls: 6, firstByte: 2 },
      addresses: [],
      certificate: certificateOf(turn),
      failure: null,
    }));
  const url = 'https://192.0.2.100:6443';
  cluster.add('new-connections', 'cluster', { url, connections: connections(earlier) }, { at: now - 15_000 });
  cluster.add('new-connections', 'cluster', { url, connections: connections(certificates) });
  for (const [index, server] of cluster.topology.apiServers.entries())
    cluster.add('new-connections', server.id, {
      url: server.url,
      connections: connections(() => `cert-${index}`),
    });
  return cluster.report();
}

test('a balancer that sends to a server outside the kubernetes service is at fault', () => {
  const report = behindBalancer((turn) => `cert-${turn % 4}`);
  expect(report.findings[0]).toMatchObject({
    id: 'fault-located',
    component: 'balancer',
    resource: 'config',
  });
  expect(report.headline).toContain(
    '25% of the new connections reach an API server that is not in the kubernetes service',
  );
});

test.each([
  ['ends TLS itself', behindBalancer(() => 'its-own')],
  [
    'sent to a master that has since been removed',
    behindBalancer(
      (turn) => `cert-${turn % 3}`,
      (turn) => `cert-${turn % 4}`,
    ),
  ],
])('a balancer that %s is not', (_name, report) => {
  expect(report.status).toBe('ok');
});

function withBacklog(waitedSeconds: number, { skew = 0, heldSeconds = 3600 } = {}) {
  const cluster = writtenCluster();
  for (const at of [now - 15_000, now]) {
    const times = { createdAt: now - day, acquiredAt: now + skew - heldSeconds * 1000, renewedAt: at + skew };
    const lease = { holder: 'master-02_5f1c', durationSeconds: 15, transitions: 4, ...times };
    cluster.add('controller-lease', 'kube-scheduler', { lease }, { at });
  }
  return cluster
    .add('backlog', 'kube-scheduler', { count: 12, oldestAt: now + skew - waitedSeconds * 1000 })
    .report();
}

test.each([0, hour, -hour])(
  'a scheduler that holds its lease and falls behind, with clocks %i ms apart',
  (skew) => {
    expect(withBacklog(90, { skew }).findings[0]).toMatchObject({
      component: 'controller',
      subject: 'kube-scheduler',
    });
    expect(withBacklog(12, { skew }).status).toBe('ok');
    expect(withBacklog(90, { skew, heldSeconds: 5 }).status).toBe('ok');
  },
);
