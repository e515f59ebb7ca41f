import { expect, test } from 'vitest';
import { aggregatorMapping } from '../../../src/features/aggregated/mapping.ts';
import { parseSamples } from '../../../src/parse/prometheus.ts';
import { server, writtenCluster } from '../../support/cluster.ts';

const name = 'v1beta1.metrics.k8s.io';

function clusterWith(downOn: number[], reason: string | null, down = name) {
  const cluster = writtenCluster();
  for (const n of [1, 2, 3]) {
    const page = `aggregator_unavailable_apiservice{name="${down}"} ${Number(downOn.includes(n))}`;
    const mapped = aggregatorMapping.map(parseSamples(page, aggregatorMapping.families));
    cluster.add('apiservices-unavailable', server(n), mapped['apiservices-unavailable']!);
  }
  const object = { name, service: 'kube-system/metrics-server', reason, message: null, since: null };
  return cluster.add('apiservices', 'cluster', [{ ...object, available: reason === null }], { peer: 'list' });
}

test('one that is down is named with its reason, Service and what it breaks, and as no cause', () => {
  const { findings, slow, status } = clusterWith([1, 2, 3], 'MissingEndpoints').report();
  expect([status, slow]).toEqual(['warning', false]);
  expect(findings).toMatchObject([{ id: 'apiservice-unavailable', subject: name, role: 'incidental' }]);
  expect(findings[0].summary).toMatch(
    /MissingEndpoints, Service kube-system\/metrics-server.*discovery, autoscaling.*deletion of namespaces/,
  );
});

test('the one server that cannot reach it is named, though another has just called it available', () => {
  expect(clusterWith([2], null).report().findings).toMatchObject([
    { hosts: ['master-02'], next: expect.stringContaining('firewall between master-02 and') },
  ]);
});

test.each([
  [2500, 4, 'cause'],
  [5, 4, 'incidental'],
  [2500, 2000, 'incidental'],
])('with its discovery at %i ms and other reads at %i ms, it is %s', (ms, readMs, role) => {
  const { findings } = clusterWith([2], 'FailedDiscoveryCheck')
    .set('apiserver-reads', server(2), { ms: Array(10).fill(readMs) })
    .add('apiservice-discovery', server(2), { ms, error: 'no answer' }, { peer: name })
    .report();
  expect(findings.find(({ subject }) => subject === name)?.role).toBe(role);
});

test("one that answers, and the API server's own groups while it starts, are no finding", () => {
  expect(clusterWith([], null).report().findings).toEqual([]);
  expect(clusterWith([2], null, 'v1.apps').report().findings).toEqual([]);
});
