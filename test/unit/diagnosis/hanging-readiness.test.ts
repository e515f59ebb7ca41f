import { expect, test } from 'vitest';
import { id, server, writtenCluster } from '../../support/cluster.ts';

test.each([
  ['answers reads', [], 'cause'],
  ['answers no read either', [1, 2, 3], 'symptom'],
])('an API server hangs while etcd %s', (_, silent, role) => {
  const hang = { ms: [], failed: 2 };
  const cluster = writtenCluster().fail(['apiserver-ready'], server(2), 'timeout');
  cluster.set('apiserver-reads', server(2), hang);
  for (const n of silent) cluster.set('etcd-reads', id(n), hang);
  expect(cluster.report().findings.find((it) => it.id === 'apiserver-down')?.role).toBe(role);
});
