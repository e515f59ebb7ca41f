import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../../../src/app/config/schema.ts';
import { emptyTopology } from '../../../src/core/topology.ts';
import { Discovery } from '../../../src/sources/live/discovery.ts';

const url = (n: number, port = 2379) => `https://192.0.2.${n}:${port}`;

function discoveryOf(settings: object, access: object) {
  const [config] = configSchema.parse({ clusters: [{ name: 'c', ...settings }] }).clusters;
  return new Discovery(config, access as never, emptyTopology('c', 'live'));
}

test.each([
  ['a master that was rebuilt as a cluster of its own is left out', [null, 'old', 'new'], 'old'],
  ['a stranger is not followed when it alone answers', [null, null, 'new'], 'old'],
  ['the configured endpoint says which cluster is meant', ['new', 'old', 'old'], 'new'],
])('%s', async (_, later, expected) => {
  let clusters: (string | null)[] = ['old', 'old', 'old'];
  const members = [1, 2, 3].map((n) => ({
    id: `a${n}`,
    name: `etcd${n}`,
    clientUrls: [url(n)],
    peerUrls: [url(n, 2380)],
    learner: false,
  }));
  const memberList = async (endpoint: string) => {
    const index = members.findIndex(({ clientUrls }) => clientUrls.includes(endpoint));
    if (!clusters[index]) throw new Error('ECONNREFUSED');
    return { memberId: members[index].id, clusterId: clusters[index], members };
  };
  const discovery = discoveryOf({ etcd: { endpoints: [url(1)] } }, { etcd: { memberList } });
  await discovery.refreshMembers(null);
  clusters = later;
  const listed = await discovery.refreshMembers(url(3)).catch(({ reason }) => reason);
  expect([listed, discovery.topology.clusterId]).toEqual([
    later.includes(expected) ? 3 : 'refused',
    expected,
  ]);
});

test.each([
  [
    'are replaced, as by a provider',
    [
      [1, 2],
      [1, 2, 3, 4],
      [3, 4],
    ],
    [3, 4],
  ],
  ['are replaced after they died', [[1, 2], [1], [1, 3]], [1, 3]],
  ['die', [[1, 2], [1]], [1, 2]],
  [
    'die and come back in turn',
    [
      [1, 2, 3],
      [1, 2],
      [1, 3],
    ],
    [1, 2, 3],
  ],
  ['die long after one was added', [[1], [1, 2], [1, 2], [1, 2], [1, 2], [1]], [1, 2]],
])('API servers that have no Node, and %s', async (_, listings, expected) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  let serving: number[] = [];
  const json = async (path: string) =>
    path.includes('endpointslices')
      ? { ports: [{ port: 443 }], endpoints: serving.map((n) => ({ addresses: [`192.0.2.${n}`] })) }
      : { items: [] };
  const kube = {
    server: url(99, 443),
    json,
    get: async () => ({ status: 200 }),
    fallBackTo: () => undefined,
  };
  const discovery = discoveryOf({ kubernetes: { kubeconfig: 'k' } }, { kube });
  for (serving of listings) {
    vi.advanceTimersByTime(20 * 60_000);
    await discovery.refreshApiServers();
  }
  expect(discovery.topology.apiServers.map((it) => it.url)).toEqual(expected.map((n) => url(n, 443)));
});

test("while the servers' own addresses are still being tried, the kubeconfig's stands for all that are listed", async () => {
  const slice = {
    ports: [{ port: 443 }],
    endpoints: [1, 2, 3].map((n) => ({ addresses: [`192.0.2.${n}`] })),
  };
  const kube = {
    server: url(99, 443),
    json: async (path: string) => (path.includes('endpointslices') ? slice : { items: [] }),
    get: vi.fn(() => new Promise(() => {})),
    fallBackTo: () => undefined,
  };
  const discovery = discoveryOf({ etcd: { endpoints: [url(1)] }, kubernetes: { kubeconfig: 'k' } }, { kube });
  void discovery.refreshApiServers();
  await vi.waitFor(() => expect(kube.get).toHaveBeenCalled());
  expect(discovery.topology.apiServers).toMatchObject([{ url: kube.server, standsFor: 3 }]);
});

test.each([
  ["in a member's place is left to that member's status", 1, 3],
  [
    'that is no member is named, wherever it stands in the list',
    9,
    `${url(9)} belongs to another etcd cluster than the rest`,
  ],
])('a configured endpoint of another cluster %s', async (_, odd, expected) => {
  const listed = (n: number) => ({
    id: `a${n}`,
    name: `etcd${n}`,
    clientUrls: [url(n)],
    peerUrls: [url(n, 2380)],
    learner: false,
  });
  const memberList = async (endpoint: string) =>
    endpoint === url(odd)
      ? { memberId: 'b', clusterId: 'new', members: [listed(odd)] }
      : { memberId: 'a2', clusterId: 'old', members: [1, 2, 3].map(listed) };
  const discovery = discoveryOf({ etcd: { endpoints: [url(odd), url(2)] } }, { etcd: { memberList } });
  expect(await discovery.refreshMembers(null).catch(({ message }) => message)).toBe(expected);
});
