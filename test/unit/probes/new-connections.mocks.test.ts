import { expect, onTestFinished, test, vi } from 'vitest';
import { newConnections } from '../../../src/features/balancer/probes.ts';

const ms = { dns: null, proxy: null, connect: 0.4, tls: 6, firstByte: 2 };
const connect = async () => ({ ms, addresses: [], certificate: null, failure: null });

vi.mock('node:os', () => ({ networkInterfaces: () => ({ eth0: [{ address: '192.0.2.11' }] }) }));

test.each([
  ['on a master', 'https://localhost:6443', '192.0.2.11:6443', '192.0.2.11:6443'],
  ['on a worker', 'https://localhost:6443', '192.0.2.13:6443', undefined],
  ['with a balancer beside the server', 'https://localhost:8443', '192.0.2.11:6443', undefined],
])('%s, %s and a server at %s', async (_, server, first, expected) => {
  const apiServers = [first, '192.0.2.12:6443'].map((id) => ({ id, url: `https://${id}`, host: null }));
  const context = {
    access: { kube: { server, connect } },
    topology: { members: [], apiServers },
    calm: true,
  };
  const [own] = await newConnections.start([])({
    ...context,
    spanMs: 10,
    config: { timeout: 1000 },
  } as never);
  expect(own).toMatchObject({ subject: 'cluster', value: { localServer: expected } });
});

const etcdRound = (connectToEtcd: () => Promise<unknown>, { calm }: { calm: boolean }) =>
  newConnections.start([])({
    access: { connectToEtcd },
    topology: { members: [{ id: 'a', endpoint: 'https://192.0.2.11:2379' }], apiServers: [] },
    calm,
    spanMs: 10,
    config: { timeout: 1000 },
  } as never);

// A lasting connection hides loss before port 2379.
test.each([
  ['two while they are quick', 0, 2, 2],
  ['more once one has lost its first packet', 1000, 4, 36],
])('a calm round opens new connections to etcd: %s', async (_, firstMs, least, most) => {
  let made = 0;
  const connectToEtcd = async () => ({
    ...(await connect()),
    ms: { ...ms, connect: made++ ? 0.4 : firstMs },
  });
  await etcdRound(connectToEtcd, { calm: true });
  expect(made).toBeGreaterThanOrEqual(least);
  expect(made).toBeLessThanOrEqual(most);
});

test.each([
  ['six while planeprobe is idle', 0.1, 6],
  ['six more while it is busy', 0.9, 12],
])('a full round opens new connections to etcd: %s', async (_, utilization, expected) => {
  const loop = vi.spyOn(performance, 'eventLoopUtilization');
  loop.mockReturnValue({ idle: 0, active: 0, utilization });
  onTestFinished(() => loop.mockRestore());
  const connectToEtcd = vi.fn(connect);
  await etcdRound(connectToEtcd, { calm: false });
  expect(connectToEtcd).toHaveBeenCalledTimes(expected);
});

test('in sparing rounds the servers take turns, and every backend of the balancer is tried each time', async () => {
  const urls = (port) => [1, 2, 3].map((n) => `https://192.0.2.${n}:${port}`);
  const balancer = 'https://192.0.2.9:6443';
  const made: string[] = [];
  const note = (url) => (made.push(url), connect());
  const context = {
    access: { kube: { server: balancer, connect: note }, connectToEtcd: note },
    topology: {
      members: urls(2379).map((endpoint) => ({ id: endpoint, endpoint })),
      apiServers: urls(6443).map((url) => ({ id: url, url })),
    },
    calm: true,
    intervalMs: 15_000,
    spanMs: 10,
    config: { timeout: 1000 },
  };
  const run = newConnections.start([]);
  const round = async (sparing: boolean) => {
    const found = await run({ ...context, sparing } as never);
    for (const { to, expiresAt } of found) expect(expiresAt - to).toBeGreaterThan(3 * context.intervalMs);
    return made.splice(0);
  };
  expect(new Set(await round(true)).size, 'a new target does not wait for its turn').toBe(7);
  const turns = [await round(true), await round(true), await round(true)];
  expect(turns.map((all) => [all.length, all.filter((url) => url === balancer).length])).toEqual(
    Array(3).fill([6, 3]),
  );
  expect(new Set(turns.flat()).size).toBe(7);
  expect(await round(false)).toHaveLength(12);
});
