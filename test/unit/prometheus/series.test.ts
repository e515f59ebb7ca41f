import { describe, expect, test } from 'vitest';
import { findLeases } from '../../../src/sources/prometheus/leaders.ts';
import { ownEtcd } from '../../../src/sources/prometheus/own-etcd.ts';
import { readinessOf } from '../../../src/sources/prometheus/readiness.ts';
import { readingsOf } from '../../../src/sources/prometheus/readings.ts';
import { silenceOf, targetsOf } from '../../../src/sources/prometheus/targets.ts';

const start = 1_800_000_000_000;

/** One character for each scrape: its value, or a space for none. */
function series(labels: object, values: string, { everyS = 15, fromS = 0 } = {}) {
  const points = [...values].map((value, index) => ({ at: start + (fromS + index * everyS) * 1000, value }));
  return {
    labels,
    points: points
      .filter(({ value }) => value !== ' ')
      .map(({ at, value }) => ({ at, value: Number(value) })),
  };
}

/** Answers a query with the series under the first text that it holds. */
function lookAt(answers: Record<string, object[]>, queries: string[] = []) {
  const ask = async (query: string) => {
    queries.push(query);
    return Object.entries(answers).find(([text]) => query.includes(text))?.[1] ?? [];
  };
  return { at: start, windowMs: 60_000, scope: [], ask } as never;
}

describe('with /metrics scraped every 30 s and /metrics/slis every 5 s', () => {
  test.each([
    ['both work', '11111111111111111', undefined],
    ['/metrics/slis is denied', '10000010000010000', undefined],
    ['/metrics/slis failed once', '11111111111111011', undefined],
    ['the server has just died', '11111111111111100', /has failed/],
    ['only /metrics fails', '1111111111111111110111', /has failed/],
    ['the failures of /metrics were dropped as out of order', '1'.repeat(31), /has not scraped it/],
  ])('%s', async (_name, up, silence) => {
    const look = lookAt({
      'up{': [series({}, up, { everyS: 5 })],
      apiserver_request_total: [series({}, '123', { everyS: 30 })],
    });
    const [target] = await targetsOf(look, 'apiserver', [{ job: 'apiserver', instance: 'a:6443' }]);
    expect(target).toMatchObject({ intervalMs: 30_000, good: [start, start + 30_000, start + 60_000] });
    const detail = silenceOf(target!, start + (up.length - 1) * 5000)?.detail;
    expect(detail).toEqual(silence && expect.stringMatching(silence));
  });
});

test.each([
  ['one holder', { a: '11111111', b: '00000000' }, 0],
  ['one holder, by address and by name', { a: '11111111', name: '11111111' }, 0],
  ['the same, across an outage of Prometheus', { a: '11    11', name: '11    11' }, 0],
  ['one takeover', { a: '111  000', b: '00001111' }, 1],
  ['one takeover, by address and by name', { a: '111  000', b: '00001111', name: '00001111' }, 1],
  ['a holder that restarts and wins again', { a: '11011011' }, 2],
  ['holders that start and win between scrapes', { a: '11    11', b: '   11   ' }, 2],
  ['a second scheduler that flaps', { a: '11111111', pod: '10101010' }, 0],
  ['flapping beside a steady second scheduler', { a: '10101011', pod: '11111111' }, 3],
])('changes of the lease: %s', async (_name, candidates, transitions) => {
  const all = Object.entries(candidates).map(([host, values], index) =>
    series({ instance: `${host}:10259` }, values, { fromS: index }),
  );
  const masters = ['a', 'b', 'name'].map((address) => ({ address, aliases: [address] })) as never;
  const seen = await findLeases(lookAt({ 'kube-scheduler': all }), masters, start + 108_000);
  expect(seen.at(-1)?.value).toMatchObject({ lease: { transitions } });
});

describe("the control plane's etcd", () => {
  const api = { job: 'apiserver', instance: '192.0.2.11:6443', namespace: 'default' };
  const stacked = { job: 'etcd', instance: '192.0.2.11:2381', namespace: 'kube-system', pod: 'etcd-cp-1' };
  const external = { job: 'etcd', instance: '192.0.2.31:2379' };
  const application = { job: 'etcd', instance: '10.244.1.5:2379', namespace: 'apisix', pod: 'etcd-0' };
  const cilium = { job: 'mesh', instance: '10.244.1.6:9963', namespace: 'kube-system', pod: 'clustermesh-1' };
  const size = (labels: object, value: number) => ({ labels, points: [{ at: start, value }] });

  test('is told by where it runs, if sizes were dropped', async () => {
    const all = [stacked, external, application, cilium];
    expect(await ownEtcd(lookAt({}), all, [api])).toEqual([stacked, external]);
  });

  test.each([
    [50e6, [external]],
    [20e3, []],
  ])('is told by its size of %d bytes', async (bytes, expected) => {
    const look = lookAt({ apiserver_storage_size: [size(api, 50e6)], etcd_mvcc: [size(external, bytes)] });
    expect(await ownEtcd(look, [external], [api])).toEqual(expected);
  });

  test('includes a peer of another size in a job of its own', async () => {
    const [peer, other] = ['peer', 'patroni'].map((job) => ({ job, instance: `${job}:2379` }));
    const look = lookAt({
      apiserver_storage_size: [size(api, 50e6)],
      etcd_mvcc: [size(external, 50e6), size(peer!, 9e6), size(other!, 9e6)],
      peer_sent: [size({ ...external, To: 'b' }, 1)],
      etcd_server_id: [size({ ...peer, server_id: 'b' }, 1), size({ ...other, server_id: 'c' }, 1)],
    });
    expect(await ownEtcd(look, [external, peer!, other!], [api])).toEqual([external, peer]);
  });
});

const target = { server: 'apiserver', good: [start, start + 15_000], intervalMs: 15_000, matchers: [] };

test.each([
  ['passes', { 200: '15', 500: '33' }, '', { value: { ready: true } }],
  ['fails', { 200: '55', 500: ' 3' }, '', { value: { ready: false, failing: [] } }],
  ['has begun to fail', { 200: '15', 500: '13' }, '0', { value: { ready: false, failing: ['etcd'] } }],
  ['passes again', { 200: '15', 500: '13' }, '1', { value: { ready: true } }],
  ['did both, with no word of which came last', { 200: '15', 500: '13' }, '', { missing: {} }],
  ['is called by nobody', { 200: '55' }, '1', { missing: {} }],
])('a server whose /readyz %s', async (_name, codes, check, expected) => {
  const look = lookAt({
    '/readyz': Object.entries(codes).map(([code, values]) => series({ code }, values)),
    kubernetes_healthcheck: check ? [series({ name: 'etcd' }, check)] : [],
  });
  expect(await readinessOf(look, target as never, 'a')).toMatchObject([expected]);
});

test.each(['apiserver', 'etcd', 'node'])('each query for %s is half of what nginx takes', async (server) => {
  const queries: string[] = [];
  const matchers = [
    'cluster="production-eu-west-1"',
    'job="kube-apiserver"',
    'instance="[2001:db8::11]:6443"',
  ];
  await readingsOf(lookAt({}, queries), { ...target, server, matchers } as never, 'a');
  expect(queries.length).toBeGreaterThan(0);
  for (const query of queries) expect(String(new URLSearchParams({ query })).length).toBeLessThan(4000);
});
