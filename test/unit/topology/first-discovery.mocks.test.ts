import { expect, onTestFinished, test, vi } from 'vitest';
import { configSchema } from '../../../src/app/config/schema.ts';
import { Prober } from '../../../src/sources/live/prober.ts';

const sleep = vi.hoisted(() => (ms: number) => new Promise((done) => setTimeout(done, ms)));
// Fake timers do not reach this module.
vi.mock('node:timers/promises', async (real) => ({ ...(await real<object>()), setTimeout: sleep }));

const url = (n: number, port: number) => `https://192.0.2.${n}:${port}`;

test.each([
  ['ends just after the deadline of one call is waited for', 3100, [url(1, 6443), url(2, 6443)]],
  ['takes much longer is not', 9000, [url(99, 6443)]],
])('a first listing of the API servers that %s', async (_, tookMs, expected) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const endpoints = [1, 2].map((n) => url(n, 2379));
  const [config] = configSchema.parse({
    clusters: [{ name: 'c', timeout: '3s', etcd: { endpoints }, kubernetes: { kubeconfig: 'k' } }],
  }).clusters;
  const listed = sleep(tookMs);
  const slice = { ports: [{ port: 6443 }], endpoints: [1, 2].map((n) => ({ addresses: [`192.0.2.${n}`] })) };
  const access = {
    etcd: { memberList: async () => ({ memberId: 'a', clusterId: 'c', members: [] }) },
    kube: {
      server: url(99, 6443),
      json: (path: string) => listed.then(() => (path.includes('endpointslices') ? slice : { items: [] })),
      get: async () => ({ status: 200 }),
      fallBackTo: () => undefined,
    },
  };
  const prober = new Prober(config, access as never, { intervalMs: 5000, spanMs: 5000, windowMs: 5000 });
  const settled = prober.discover();
  await vi.advanceTimersByTimeAsync(4000);
  await settled;
  expect(prober.conclude().input.topology.apiServers.map((it) => it.url)).toEqual(expected);
});
