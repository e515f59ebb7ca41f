import { expect, test } from 'vitest';
import { configSchema } from '../../../src/app/config/schema.ts';
import { emptyTopology } from '../../../src/core/topology.ts';
import { joinTopology } from '../../../src/sources/live/join.ts';

const url = (n: number | string, port = 2379) =>
  `https://${typeof n === 'number' ? `192.0.2.${n}` : n}:${port}`;
const member = (n: number, at: number | string = n) => ({
  id: `a${n}`,
  name: `etcd${n}`,
  clientUrls: [url(at)],
  peerUrls: [url(at, 2380)],
  learner: false,
});
const node = (n: number, ...more: string[]) => ({ name: `node${n}`, addresses: [`192.0.2.${n}`, ...more] });

function join({
  members = [1, 2, 3].map((n) => member(n)),
  answeredAt = {},
  cluster = {},
  etcd = {},
  previous = emptyTopology('c', 'live'),
  ...seen
}) {
  const settings = {
    name: 'c',
    etcd: { endpoints: [url(1)], ...etcd },
    kubernetes: { kubeconfig: 'k' },
    ...cluster,
  };
  const [config] = configSchema.parse({ clusters: [settings] }).clusters;
  const listing = { clusterId: 'c1', members, answeredAt: new Map(Object.entries<string>(answeredAt)) };
  return joinTopology(previous, config, {
    etcd: listing,
    resolved: new Map(),
    hostnames: new Map(),
    ...seen,
  });
}

const local = url('127.0.0.1');
const advertising = (urls) => [1, 2, 3].map((n) => ({ ...member(n), clientUrls: urls(n) }));

const stacked = { urls: [1, 2, 3].map((n) => url(n, 6443)), nodes: [1, 2, 3].map((n) => node(n)) };

test('members, Nodes and API servers are joined by address, whatever their names', () => {
  const { members, hosts, apiServers } = join({ kubernetes: stacked });
  expect([members[1].host, apiServers[1].host, hosts[1]]).toEqual([
    '192.0.2.2',
    '192.0.2.2',
    { address: '192.0.2.2', name: 'node2', node: 'node2' },
  ]);
  expect(hosts).toHaveLength(3);
});

test('a host name and a second address lead to the same host', () => {
  const { hosts, apiServers } = join({
    members: [member(1, 'm1.example')],
    resolved: new Map([['m1.example', ['192.0.2.1']]]),
    kubernetes: { urls: [url(101, 6443)], nodes: [node(1, '192.0.2.101')] },
  });
  expect([hosts, apiServers[0].host]).toEqual([
    [{ address: 'm1.example', name: 'node1', node: 'node1' }],
    'm1.example',
  ]);
});

test('external etcd has hosts of its own', () => {
  expect(
    join({ kubernetes: { urls: [url(8, 6443)], nodes: [node(8)] } }).hosts.map(({ name }) => name),
  ).toEqual([null, null, null, 'node8']);
});

test('an API server that drops out is remembered until its master leaves', () => {
  const previous = join({ kubernetes: stacked });
  const kubernetes = { urls: stacked.urls.slice(0, 2), nodes: [] };
  expect(join({ previous, kubernetes }).apiServers).toHaveLength(3);
  expect(join({ previous, kubernetes, members: [member(1), member(2)] }).apiServers).toHaveLength(2);
});

test("the kubeconfig's server stands in only until the real ones are known", () => {
  const previous = join({ kubeconfigServer: url(99, 6443) });
  expect(previous.apiServers).toEqual([{ id: '192.0.2.99:6443', url: url(99, 6443), host: null }]);
  expect(
    join({ previous, kubernetes: stacked, kubeconfigServer: url(99, 6443) }).apiServers.map(({ url }) => url),
  ).toEqual(stacked.urls);
});

test.each([
  [
    'a load balancer',
    { etcd: { endpoints: [url(99)] }, answeredAt: { [url(99)]: 'a2' } },
    [url(1), url(2), url(3)],
  ],
  [
    'a tunnel',
    { etcd: { endpoints: [url('127.0.0.1')] }, answeredAt: { [url('127.0.0.1')]: 'a2' } },
    [url(1), url('127.0.0.1'), url(3)],
  ],
  [
    'one loopback URL for all, as in k0s',
    { members: advertising(() => [local]), etcd: { endpoints: [local] }, answeredAt: { [local]: 'a2' } },
    [null, local, null],
  ],
  [
    'a loopback URL beside their own',
    {
      members: advertising((n) => [local, url(n)]),
      etcd: { endpoints: [local] },
      answeredAt: { [local]: 'a2' },
    },
    [url(1), local, url(3)],
  ],
  [
    'a proxy before one k0s member',
    {
      members: advertising(() => [local]),
      etcd: { endpoints: [url(2, 12379)] },
      answeredAt: { [url(2, 12379)]: 'a2' },
    },
    [null, url(2, 12379), null],
  ],
  [
    'all on one host',
    { members: [1, 2].map((n) => ({ ...member(n, 1), clientUrls: [url('127.0.0.1', n)] })) },
    [url('127.0.0.1', 1), url('127.0.0.1', 2)],
  ],
  ['no discovery', { etcd: { discover: false } }, [url(1), null, null]],
  [
    'a mapped address',
    { cluster: { hosts: [{ address: '192.0.2.3', etcdEndpoint: url(33) }] } },
    [url(1), url(2), url(33)],
  ],
  [
    'a member without TLS',
    { members: [member(1), { ...member(2), clientUrls: ['http://192.0.2.2:2379'] }] },
    [url(1), null],
  ],
])('endpoints with %s', (_name, given, endpoints) => {
  expect(join(given).members.map(({ endpoint }) => endpoint)).toEqual(endpoints);
});

test('in k0s, the API server on loopback is on the host of the member that answers there', () => {
  const { apiServers } = join({
    members: advertising(() => [local]),
    etcd: { endpoints: [local] },
    answeredAt: { [local]: 'a2' },
    kubeconfigServer: url('127.0.0.1', 6443),
  });
  expect(apiServers[0].host).toBe('192.0.2.2');
});

test('hosts that share a host name, and members without a name, stay distinct', () => {
  const { hosts, members } = join({
    members: [member(1), member(2), { ...member(3), name: '', clientUrls: [] }],
    hostnames: new Map([
      ['192.0.2.1', 'localhost'],
      ['192.0.2.2', 'localhost'],
      ['192.0.2.3', 'm3'],
    ]),
  });
  expect([hosts.map(({ name }) => name), members[2].name]).toEqual([[null, null, 'm3'], 'unstarted-a3']);
});
