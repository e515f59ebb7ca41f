import { expect, test } from 'vitest';
import { report } from './support.ts';

const table = (...rows: string[]) =>
  report({ 'pods.txt': ['NAME READY STATUS RESTARTS AGE', ...rows.map((row) => `${row}   0   40d`)] });

test('an etcd that is not ready is blamed before the API server beside it', async () => {
  const { findings } = await table('etcd-m7   0/1   Running', 'kube-apiserver-m7   0/1   Running');
  expect(findings[0].id).toMatch(/^etcd-/);
});

test('an etcd that is on no master is left alone', async () => {
  const { findings } = await table('etcd-shop   0/1   Running', 'kube-apiserver-m7   1/1   Running');
  expect(findings).toEqual([]);
});

test('an add-on that crashes is noted, and raises nothing', async () => {
  const found = await table(
    'coredns-5d78c9869d-abcde   0/1   CrashLoopBackOff',
    'kube-apiserver-m7   1/1   Running',
  );
  expect(found.findings).toEqual([]);
  expect(JSON.stringify(found)).toContain('coredns-5d78c9869d-abcde is in CrashLoopBackOff');
});
