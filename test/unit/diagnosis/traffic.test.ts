import { expect, test } from 'vitest';
import { edgesOf, familiesOf } from '../../../src/core/mapping.ts';
import { trafficMapping } from '../../../src/features/traffic/mapping.ts';
import { SampleParser } from '../../../src/parse/prometheus.ts';
import { id, now, server, writtenCluster } from '../../support/cluster.ts';
import { metricsPage, type Requests } from '../../support/metrics-page.ts';

const troubles = ({ findings }) => findings.map((it) => `${it.id}@${it.subject}`);

const leases: Requests = {
  verb: 'PUT',
  group: 'coordination.k8s.io',
  resource: 'leases',
  count: 5000,
  seconds: 0.002,
};
const writes: Requests = { verb: 'POST', resource: 'configmaps', count: 30, seconds: 0.01 };
const lists: Requests = { verb: 'LIST', resource: 'pods', scope: 'cluster', count: 30, seconds: 0.01 };

function mapped(page: string) {
  const parser = new SampleParser(familiesOf([trafficMapping]), edgesOf([trafficMapping]));
  return trafficMapping.map(parser.write(page).end())['apiserver-requests'];
}

/** Master 2's server gets one list of requests before the first scrape, and one before each further scrape. */
function clusterWith(...rounds: Requests[][]) {
  const cluster = writtenCluster();
  for (const index of rounds.keys()) {
    const page = metricsPage([writes, ...rounds.slice(0, index + 1).flatMap((round) => [leases, ...round])]);
    cluster.add('apiserver-requests', server(2), mapped(page), {
      at: now - (rounds.length - 1 - index) * 15_000,
    });
  }
  return cluster;
}
const lasting = (...requests: Requests[]) => clusterWith(requests, requests).report();

test.each<[string, Requests, string, string]>([
  [
    'writes in a webhook',
    { ...writes, seconds: 2, in: 'admission' },
    'slow',
    '30 of 30 POST configmaps took over 1 s, mostly in admission.',
  ],
  ['writes in the queues', { ...writes, seconds: 2, in: 'queue' }, 'slow', 'mostly in the queues.'],
  ['writes in etcd', { ...writes, seconds: 2, in: 'etcd' }, 'slow', 'mostly in etcd.'],
  [
    'lists of a namespace',
    { ...lists, scope: 'namespace', seconds: 8 },
    'slow',
    'mostly in the rest of the API server.',
  ],
  ['lists of the cluster', { ...lists, seconds: 40 }, 'slow', '30 of 30 LIST pods took over 30 s'],
  ['writes that fail', { ...writes, code: 500 }, 'failing', '30 of 30 POST configmaps failed with 500.'],
  ['lists that are turned away', { ...lists, code: 429 }, 'failing', '30 of 30 LIST pods failed with 429.'],
])('%s are seen among thousands of good requests', (_name, requests, state, words) => {
  const report = lasting(requests);
  expect(troubles(report)).toEqual([`apiserver-requests-${state}@master-02`]);
  expect(report.findings[0]).toMatchObject({ role: 'symptom', summary: expect.stringContaining(words) });
  expect(report.outcomes).toContainEqual(expect.objectContaining({ subject: 'master-02', state }));
  expect(report.headline).toMatch(/Cause not found/);
});

test.each<[string, Requests[]]>([
  ['a handful', [{ ...writes, count: 5, seconds: 9, code: 504 }]],
  ['under one in a hundred', [{ ...leases, count: 20, seconds: 2, code: 500 }]],
  ['watches', [{ ...lists, verb: 'WATCH', seconds: 300, code: 429 }]],
  [
    'followed logs',
    [{ ...writes, verb: 'GET', resource: 'pods', subresource: 'log', seconds: 50, code: 500 }],
  ],
  [
    'health checks',
    [{ ...writes, verb: 'GET', resource: '', subresource: '/readyz', seconds: 2, code: 500 }],
  ],
  ['evictions that a budget refuses', [{ ...writes, resource: 'pods', subresource: 'eviction', code: 429 }]],
  ["the clients' own errors", [403, 404, 409].map((code) => ({ ...writes, code }))],
  ['large lists within their limit', [{ ...lists, seconds: 20 }]],
  ['deletions of whole collections', [{ ...lists, verb: 'DELETE', scope: 'namespace', seconds: 8 }]],
])('%s stay quiet', (_name, requests) => {
  expect(lasting(...requests)).toMatchObject({ status: 'ok', findings: [] });
});

const bad = { ...writes, seconds: 2, code: 500 };

test('trouble before the window, or that ended in it, is not now', () => {
  expect(clusterWith([bad], []).report().findings).toEqual([]);
  expect(clusterWith([bad], [bad], []).report().findings).toEqual([]);
});

test('what a server counted while it started again is left out', () => {
  const cluster = clusterWith([bad], [bad]).set('apiserver-requests', server(2), { startedAt: now - 9000 });
  expect(cluster.report()).toMatchObject({ traffic: [], findings: [] });
});

test('a first failure is not taken for the only request of its kind', () => {
  const { traffic, findings } = clusterWith([], [{ ...leases, count: 20, code: 500 }]).report();
  expect([traffic[0].groups[0].count, traffic[0].failed, findings]).toEqual([5020, 20, []]);
});

test('no place is named when other requests take most of the time', () => {
  const { findings } = lasting(
    { ...writes, seconds: 2, in: 'admission' },
    { ...lists, seconds: 20, in: 'etcd' },
  );
  expect(findings[0].summary).not.toContain('mostly');
});

test('an alarm of etcd explains failing writes', () => {
  const { findings } = clusterWith([bad], [bad])
    .set('etcd-status', id(2), { alarms: ['NOSPACE'] })
    .report();
  const failing = findings.find((it) => it.id === 'apiserver-requests-failing');
  expect([findings[0].id, failing.explainedBy[0].id]).toEqual(['etcd-alarm', 'etcd-alarm']);
});

test('what is stored does not grow with the number of well resources', () => {
  const many = Array.from({ length: 300 }, (_, n) => ({ ...writes, resource: `things${n}` }));
  expect(JSON.stringify(mapped(metricsPage([...many, bad]))).length).toBeLessThan(400);
});

test('where the bucket of its limit was dropped, a request is not counted as slow', () => {
  const page = metricsPage([lists]).replace(/^.*le="30".*\n/gm, '');
  expect(mapped(page).all).toMatchObject({ count: 30, slow: 0 });
});

test('without any bucket, failures are still counted, and slow requests are not known', () => {
  const page = metricsPage([lists]).replace(/^.*_bucket\{.*\n/gm, '');
  expect(mapped(page)).toMatchObject({ all: { count: 30, slow: 0 }, untimed: true });
});
