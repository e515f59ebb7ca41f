import { expect, test } from 'vitest';
import type { KubeAccess } from '../../../src/access/access.ts';
import { readGrace } from '../../../src/features/nodes/probes/grace.ts';

const flag = '--node-monitor-grace-period';

test.each([
  ['31', [], 40, 'default'],
  ['32+', [], 50, 'default'],
  ['34', [`${flag}=40s`], 40, 'flag'],
  ['34', [`${flag}=40s`, flag, '1m30s'], 90, 'flag'],
])('Kubernetes 1.%s with %j gives a silent node %i s', async (minor, args, graceSeconds, graceFrom) => {
  const managers = { items: [{ spec: { containers: [{ command: ['kube-controller-manager'], args }] } }] };
  const kube = { json: (path: string) => Promise.resolve(path === '/version' ? { minor } : managers) };
  expect(await readGrace(kube as KubeAccess)).toEqual({ graceSeconds, graceFrom });
});
