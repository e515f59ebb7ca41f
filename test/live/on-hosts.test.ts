// Only one lab of hosts runs at a time. As files of their own, these suites would keep a worker waiting for the lock.
// To run one: npm test -- on-hosts -t kubeadm.hosts
import { describe } from 'vitest';

for (const [file, load] of Object.entries(import.meta.glob('./*.hosts.ts')))
  describe(file.slice(2), async () => void (await load()));
