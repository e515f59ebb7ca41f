import { expect, test } from 'vitest';
import { day, id, now, server, writtenCluster } from '../../support/cluster.ts';

test.each([
  [30, 29, 'ok'],
  [30, 6.1, 'ok'],
  [30, 4, 'warning'],
  [30, 1, 'critical'],
  [1, 0.5, 'ok'],
  [90, 29, 'ok'],
  [365, 31, 'ok'],
  [365, 29, 'warning'],
  [365, 6, 'critical'],
  [undefined, 29, 'warning'],
])('a certificate for %s days with %s left is %s', (life, left, status) => {
  const expiresAt = now + left * day;
  const value = { expiresAt, validFrom: life && expiresAt - life * day };
  expect(writtenCluster().add('certificate', server(1), value, { peer: 'API server' }).report().status).toBe(
    status,
  );
});

test.each([
  ['planeprobe', 'etcd client', []],
  [id(1), 'etcd server', ['master-01']],
])('an expired certificate of %s (%s) makes etcd unusual on %j', (subject, peer, hosts) => {
  const { figures } = writtenCluster()
    .add('certificate', subject, { expiresAt: now - day }, { peer })
    .report();
  const expired = figures.filter(({ name }) => name === 'etcd_certificate_expired');
  expect(expired.map((figure) => figure.subject)).toEqual(hosts);
});
