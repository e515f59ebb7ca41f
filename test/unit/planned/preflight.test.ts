import { describe, expect, test } from 'vitest';
import { findMaster } from '../../../src/core/masters.ts';
import { preflightOf } from '../../../src/features/planned/preflight/preflight.ts';
import { minorOf } from '../../../src/features/planned/preflight/upgrade.ts';
import { address, day, hour, id, now, server } from '../../support/cluster.ts';
import { cordon, down, ready, soundBoot, type Written } from './support.ts';

function ask(cluster: Written, upgrade?: number) {
  const report = cluster.report();
  const { verdict, checks } = preflightOf(report, findMaster(report, 'master-01')!, upgrade);
  const reasons = checks.flatMap((check) => check.reasons).filter((it) => it.verdict === verdict);
  return [verdict, reasons.map(({ text }) => text).join(' ')];
}
const boot = (cluster: Written, n: number, change: object) =>
  cluster.add('master-boot', address(n), { ...soundBoot, ...change });
const endpointAt = (at: (n: number) => string) =>
  [1, 2, 3].reduce(
    (cluster, n) => boot(cluster, n, { endpoint: { name: 'api', addresses: [at(n)] } }),
    ready(),
  );
const lonely = (node: string) => {
  const listed = [
    { kind: 'Deployment', namespace: 'a', name: 'dns', node, replicas: 2, tolerationSeconds: 300 },
  ];
  return ready()
    .add('nodes', 'cluster', { total: 3, notReady: 0, joining: 0, conditionsRead: 3, listed: [] })
    .add('workloads', 'cluster', { total: 9, lonely: 1, listed, graceSeconds: 50, graceFrom: 'default' });
};

test.each<[string, Written, string, string]>([
  ['a healthy cluster', ready(), 'safe', 'It leads etcd'],
  ['itself cordoned and down', down(cordon(ready(), [1]), 1), 'safe', '2 of 3 voters would be left'],
  ['one master', ready(1), 'unsafe', 'etcd would stop'],
  ['two masters', ready(2), 'unsafe', 'etcd would stop'],
  ['another down', down(ready(), 2), 'unsafe', 'etcd2 is down'],
  ['another down, of five', down(ready(5), 2), 'unsafe', 'etcd2 is down'],
  ['another cordoned', cordon(ready(), [3]), 'unsafe', 'master-03 has been cordoned for 2 minutes'],
  ['another cordoned for months', cordon(ready(), [3], 100_000), 'risky', 'master-03 has been cordoned'],
  [
    'another defragmenting',
    ready().set('etcd-metrics', id(2), { defragmenting: true }),
    'unsafe',
    'defragmenting',
  ],
  [
    'another just started',
    ready().set('etcd-metrics', id(2), { startedAt: now - 9000 }),
    'unsafe',
    'Let it settle',
  ],
  ['another shutting down', boot(ready(), 2, { stopping: true }), 'unsafe', 'shutting down'],
  [
    'another API server not ready',
    ready().set('apiserver-ready', server(3), { ready: false, failing: ['x'] }),
    'unsafe',
    'master-03 does not serve',
  ],
  [
    'another that cannot be asked',
    ready().fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'tls'),
    'unknown',
    'could not be asked',
  ],
  [
    'no room on another',
    ready().set('host-memory', address(2), { availableBytes: 1e8 }),
    'risky',
    'may need 125 MB more',
  ],
  ['its address as the endpoint', endpointAt(() => address(1)), 'unsafe', "this master's own address"],
  ["another's address as the endpoint", endpointAt(() => address(2)), 'safe', 'Other API servers'],
  ['a name that each host resolves to itself', endpointAt(address), 'safe', 'Other API servers'],
  [
    'a fault at its start',
    boot(ready(), 1, { faults: ['sa.key is missing'] }),
    'unsafe',
    'sa.key is missing',
  ],
  [
    "a fault at another's start",
    boot(ready(), 2, { faults: ['sa.key is missing'] }),
    'risky',
    'master-02 would not start',
  ],
  [
    'an expired certificate',
    ready().add('certificate', address(1), { expiresAt: now - hour }, { peer: 'etcd peer' }),
    'unsafe',
    'has expired',
  ],
  ['no access to hosts', ready().without(/master-boot/), 'risky', 'were not checked'],
  [
    'a host that does not answer in time',
    ready()
      .without(/master-boot/)
      .add('master-boot-failure', address(1), { detail: 'no answer' }),
    'unknown',
    'no answer',
  ],
  ['no root', boot(ready(), 1, { root: false }), 'risky', 'were not checked'],
  ['no list of Nodes', ready().without(/cordons/), 'risky', 'would go unseen'],
  ['no backup', ready().without(/backups/), 'risky', 'No backup'],
  [
    'an old backup',
    ready().add('backups', address(1), [{ where: '/b', times: [now - 9 * day] }]),
    'risky',
    '9 days old',
  ],
  [
    'a workload only there',
    lonely('master-01'),
    'risky',
    'a/dns runs only there. Without a drain it is down for up to 5 minutes',
  ],
  ['a workload only elsewhere', lonely('master-02'), 'safe', 'No workload'],
])('with %s', (_, cluster, verdict, reason) => {
  expect(ask(cluster)).toEqual([verdict, expect.stringContaining(reason)]);
});

test.each([
  'master-02',
  ' MASTER-02 ',
  'master-02.example.org',
  'node/master-02',
  'etcd2',
  id(2),
  address(2),
])('%j names a master', (name) => {
  expect(findMaster(ready().report(), name)?.address).toBe(address(2));
});

test.each(['master', 'master-0', '192.0.2', '192.0.2.120', ''])('%j names none', (name) => {
  expect(findMaster(ready().report(), name)).toBeUndefined();
});

describe('an upgrade', () => {
  function running(
    minors: number[],
    { etcd = '3.5.26', kubelet = 33, deprecated = [] as object[], cgroupV1 = false } = {},
  ) {
    const cluster = boot(ready(), 1, { cgroupV1 });
    for (const member of cluster.topology.members) cluster.set('etcd-status', member.id, { version: etcd });
    const apiServers = minors.map((minor, index) => ({ id: server(index + 1), version: `v1.${minor}.2` }));
    return cluster.add('versions', 'cluster', {
      apiServers,
      kubelets: [{ node: 'w', version: `v1.${kubelet}.0` }],
      deprecated,
    });
  }

  test.each<[string, Written, number, string, string]>([
    ['by one', running([33, 33, 33]), 34, 'safe', 'skew policy'],
    ['of the last master', running([33, 34, 34]), 34, 'safe', 'skew policy'],
    ['by two', running([33, 33, 33]), 35, 'unsafe', 'to 1.34 first'],
    ['ahead of another master', running([34, 33, 34]), 35, 'unsafe', 'master-02 runs v1.33.2'],
    ['backwards', running([33, 33, 33]), 32, 'unsafe', 'downgrade'],
    ['past an old kubelet', running([33, 33, 33], { kubelet: 30 }), 34, 'unsafe', 'kubelet on w'],
    ['from an old etcd', running([33, 33, 33], { etcd: '3.5.21' }), 34, 'risky', '3.5.26'],
    ['that keeps etcd 3.5', running([32, 32, 32], { etcd: '3.5.21' }), 33, 'safe', 'skew policy'],
    ['on cgroup v1', running([34, 34, 34], { cgroupV1: true }), 35, 'unsafe', 'cgroup v1'],
    [
      'past an API in use',
      running([31, 31, 31], { deprecated: [{ api: 'a/v1beta3/b', removedIn: '1.32' }] }),
      32,
      'risky',
      'a/v1beta3/b',
    ],
    ['of unknown versions', ready(), 34, 'unknown', 'could not be read'],
  ])('%s', (_, cluster, minor, verdict, reason) => {
    expect(ask(cluster, minor)).toEqual([verdict, expect.stringContaining(reason)]);
  });

  test('takes a version as people write it', () => {
    expect(['1.34', 'v1.34.3', ' V1.34.x', 'v1.34.3+rke2r1', '1.34.3-1.1'].map(minorOf)).toEqual(
      Array(5).fill(34),
    );
    expect(['34', '3.6', 'latest', ''].map(minorOf)).toEqual(Array(4).fill(undefined));
  });
});
