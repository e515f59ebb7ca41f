import { expect, test } from 'vitest';
import { podTail } from '../../../src/features/etcd/probes/log-tails.ts';

test.each([
  ['within one millisecond', '2026-10-25T00:59:59.123456001Z', '2026-10-25T00:59:59.123456002Z'],
  ['as summer time ends', '2026-10-25T02:59:59.900000000+02:00', '2026-10-25T02:00:00.100000000+01:00'],
])("a pod's log gives each line once, %s", async (_name, first, second) => {
  const pages = [`${first} a\n`, `${first} a\n${second} b\n`, `${second} b\n`];
  const kube = { json: async () => ({}), get: async () => ({ status: 200, body: pages.shift() }) };
  const tail = podTail(kube, 'cp-1');
  expect([await tail(), await tail(), await tail()]).toEqual([[], [`${second} b`], []]);
});
