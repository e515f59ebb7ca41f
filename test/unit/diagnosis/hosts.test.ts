import { expect, test } from 'vitest';
import { troubles } from '../../support/cli.ts';
import { address, writtenCluster } from '../../support/cluster.ts';

test.each([
  ['behind', [-4000, 3], ['etcd-clock-drift@master-01']],
  ['ahead', [3, 4000], ['etcd-clock-drift@master-02']],
  ["neither, if only planeprobe's is wrong", [4000, 4003], []],
])("of two clocks, the wrong one is the one that planeprobe's disagrees with: %s", (_, offsets, expected) => {
  const cluster = writtenCluster().without(/host-clock/);
  for (const [index, offsetMs] of offsets.entries())
    cluster.add('host-clock', address(index + 1), { offsetMs, uncertaintyMs: 10 });
  expect(troubles(cluster.report())).toEqual(expected);
});

test('a file system that reports no size is not full', () => {
  const cluster = writtenCluster().set('host-disk', address(1), { freeBytes: 0, totalBytes: 0 });
  expect(troubles(cluster.report())).toEqual([]);
});
