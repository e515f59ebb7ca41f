import { expect, test } from 'vitest';
import { server, writtenCluster } from '../../support/cluster.ts';

const balancer = 'cluster';
const servers = [1, 2, 3].map(server);

/** `on` gives the value of each route that differs from `usual`. */
function reportOf(kind, usual, on, connect = 0.4) {
  const cluster = writtenCluster();
  const ms = { dns: null, proxy: null, connect, tls: 6, firstByte: 2 };
  const connections = Array(12).fill({ ms, addresses: [], certificate: null, failure: null });
  for (const subject of [balancer, ...servers]) {
    const url = subject === balancer ? 'https://192.0.2.100:6443' : `https://${subject}`;
    cluster.add('new-connections', subject, { url, connections });
    cluster.add(kind, subject, on[subject] ?? usual);
  }
  return cluster.report();
}

const quick = (goodMs: number) => ({ spoiled: [], cut: false, goodMs });
const slow = { spoiled: [900, 880, 910], cut: false };
const early = { spoiled: [3000, 3001, 3002] };
const large = (on, usual = quick(5), connect?: number) => reportOf('large-answers', usual, on, connect);
const watches = (on) => reportOf('early-watches', { spoiled: [] }, on);

test.each([
  ['a narrow balancer', () => large({ [balancer]: slow }), 'balancer/network', /took 900 ms or more/],
  ['a size limit', () => large({ [balancer]: { ...slow, cut: true } }), 'balancer/network', /were cut off/],
  [
    'a narrow link of one master',
    () => large({ [balancer]: slow, [server(2)]: slow }),
    'apiserver/network',
    /master-02/,
  ],
  [
    'a short idle time-out',
    () => watches({ [balancer]: early }),
    'balancer/config',
    /3 watches in a row ended after 3/,
  ],
])('%s is located', (_name, report, place, words) => {
  const [{ component, resource, summary }, ...others] = report().findings;
  expect([`${component}/${resource}`, others]).toEqual([place, []]);
  expect(summary).toMatch(words);
});

test('a server that ends watches is not put down to the balancer', () => {
  const report = watches({ [balancer]: early, [server(3)]: early });
  expect(report.status).toBe('warning');
  expect(report.findings).toMatchObject([{ component: 'apiserver', hosts: ['master-03'] }]);
});

test.each([
  ["planeprobe's own narrow link", () => large({}, slow)],
  ['a link that is nearly as narrow to all', () => large({ [server(1)]: slow }, quick(280))],
  ['a tunnel to the masters that users do not take', () => large({ [balancer]: quick(5) }, slow)],
  ['a master that is far away', () => large({ [server(1)]: slow }, quick(5), 160)],
  ['two slow answers', () => large({ [balancer]: { ...slow, spoiled: [900, 900] } })],
  ['a reload of the balancer', () => watches({ [balancer]: { spoiled: [4000] } })],
])('%s is no fault', (_name, report) => {
  expect(report().findings.filter(({ id }) => /fault-located|cause-not-found/.test(id))).toEqual([]);
});
