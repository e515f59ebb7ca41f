import { expect, test } from 'vitest';
import { hostVitals } from '../../../src/features/hosts/probes/vitals.ts';
import { address, writtenCluster } from '../../support/cluster.ts';

test('a host that never finishes is late, and the others are still read', async () => {
  const answer = { code: 0, stdout: 'meminfo:MemTotal: 1000 kB\n', stderr: '' };
  const run = (host) => (host === address(1) ? new Promise(() => {}) : Promise.resolve(answer));
  const found = await hostVitals.start([])({
    config: { timeout: 50, hosts: [], etcd: {} },
    access: { hosts: { reaches: () => true, run } },
    topology: writtenCluster().topology,
    spanMs: 0,
  });
  const measured = (kind) => found.filter((it) => it.kind === kind && it.value).map((it) => it.subject);
  expect(measured('host-memory')).toEqual([address(2), address(3)]);
  expect(measured('host-answer')).toEqual([1, 2, 3].map(address));
});
