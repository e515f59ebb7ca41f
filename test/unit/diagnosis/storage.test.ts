import { expect, test } from 'vitest';
import { storageMapping } from '../../../src/features/storage/mapping.ts';
import { parseSamples } from '../../../src/parse/prometheus.ts';
import { id, minute, now, writtenCluster } from '../../support/cluster.ts';

type Stored = Record<string, [count: number, bytes?: number]>;

function mapped(stored: Stored) {
  const page = Object.entries(stored).flatMap(([resource, [count, bytes]]) => [
    `apiserver_storage_objects{resource="${resource}"} ${count}`,
    bytes === undefined
      ? ''
      : `apiserver_resource_size_estimate_bytes{group="",resource="${resource}"} ${bytes}`,
  ]);
  return storageMapping.map(parseSamples(page.join('\n'), storageMapping.families))['stored-resources']!;
}

function clusterWith(stored: Stored, dbSizeBytes = 1.8e9, dbSizeInUseBytes = dbSizeBytes) {
  const cluster = writtenCluster().add('stored-resources', 'cluster', mapped(stored));
  for (const kind of ['etcd-status', 'etcd-metrics'] as const)
    for (const n of [1, 2, 3]) cluster.set(kind, id(n), { dbSizeBytes, dbSizeInUseBytes });
  return cluster;
}

const filledBy = (cluster: ReturnType<typeof clusterWith>) =>
  cluster.report().findings.find((it) => it.id === 'etcd-filled-by');
const secrets: Stored = { secrets: [1500, 1.2e9], pods: [9000, 9e7], events: [80_000, -1] };

test('the resource with the bytes leads, not the one with the most objects', () => {
  expect(clusterWith(secrets).report().findings[0]).toMatchObject({
    id: 'etcd-filled-by',
    subject: 'secrets',
    summary: expect.stringContaining('secrets hold 1.2 GB (67% of it)'),
  });
});

test.each<[string, Stored, string]>([
  ['only counts', { secrets: [1500], events: [80_000] }, 'gives only counts'],
  ['sizes that are far from the whole', { ...secrets, secrets: [1500, 2e8] }, 'No resource of known size'],
])('with %s, no resource is accused', (_name, stored, words) => {
  expect(filledBy(clusterWith(stored))).toMatchObject({
    severity: 'info',
    summary: expect.stringContaining(words),
  });
});

test('far from the quota, or in a file of free pages, nothing is said', () => {
  expect(filledBy(clusterWith(secrets, 1.4e9))).toBeUndefined();
  expect(filledBy(clusterWith({ secrets: [1500, 5e8] }, 1.8e9, 6e8))).toBeUndefined();
});

test('with a kubeconfig alone, shares are of the size that the API server reports', () => {
  const alone = (stored: Stored) => {
    const cluster = clusterWith(stored).without(/^(etcd-|host-|ping|peer-)/);
    cluster.topology.members = [];
    return filledBy(cluster.add('datastore-size', 'cluster', { bytes: 2.1e9 }))?.summary;
  };
  expect(alone(secrets)).toContain('secrets hold 1.2 GB (57% of it)');
  expect(alone({ secrets: [20, 1e6] })).toMatch(/No resource of known size .* of the file's 2.1 GB/);
});

test('while the file grows fast, the one that grows is named before a larger one', () => {
  const at = (minutes: number): Stored => ({ secrets: [900, 6e8], configmaps: [100, 3e8 - minutes * 5e6] });
  const cluster = clusterWith(at(0), 1e9);
  const statuses = cluster.input().observations.filter((it) => it.kind === 'etcd-status' && it.to === now);
  for (let minutes = 5; minutes <= 40; minutes += 5) {
    const [then, size] = [{ at: now - minutes * minute }, 1e9 - minutes * 5e6];
    cluster.add('stored-resources', 'cluster', mapped(at(minutes)), then);
    for (const { subject, value } of statuses)
      cluster.add('etcd-status', subject, { ...value, dbSizeBytes: size, dbSizeInUseBytes: size }, then);
  }
  expect(filledBy(cluster)).toMatchObject({
    subject: 'configmaps',
    summary: expect.stringContaining('configmaps grow by 300 MB an hour'),
  });
});
