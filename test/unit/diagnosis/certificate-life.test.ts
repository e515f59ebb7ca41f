import { expect, test } from 'vitest';
import { day, now, server, writtenCluster } from '../../support/cluster.ts';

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
