import { expect, test } from 'vitest';
import { storageMapping } from '../../../src/features/consistency/probes.ts';
import { troubles } from '../../support/cli.ts';
import { now, server, writtenCluster } from '../../support/cluster.ts';

test.each([
  ['the same key', ['a', 'a', 'a'], []],
  ['a rotation under way', ['a', 'ab', 'ab'], []],
  ['one odd master', ['a', 'b', 'a'], ['service-account-key-differs@master-02']],
  ['two that differ', ['a', 'b'], ['service-account-key-differs@prod']],
])('token keys: %s', (_, keys, expected) => {
  const cluster = writtenCluster();
  for (const [index, ids] of keys.entries()) cluster.add('token-keys', server(index + 1), { ids: [...ids] });
  expect(troubles(cluster.report())).toEqual(expected);
});

const errors = (value: number) => ({
  name: 'apiserver_storage_decode_errors_total',
  labels: { group: 'apps', resource: 'deployments' },
  value,
});
const cache = (value: number, resource = 'pods') => ({
  name: 'apiserver_watch_cache_resource_version',
  labels: { resource },
  value,
});

test.each([
  ['a first decode error', [], [errors(1)], ['stored-object-unreadable@deployments.apps']],
  ['old decode errors', [errors(9)], [errors(9)], []],
  ['a cache that stands ahead of etcd', [cache(1e12)], [cache(1e12)], ['apiserver-cache-ahead@master-02']],
  ['a cache that another etcd feeds', [cache(1e12)], [cache(1e12 + 5)], []],
  ['Events in their own etcd', [cache(1e12, 'events')], [cache(1e12, 'events')], []],
  ['an idle cache', [cache(1)], [cache(1)], []],
])('%s', (_, before, after, expected) => {
  const cluster = writtenCluster();
  const started = { name: 'process_start_time_seconds', labels: {}, value: 1e9 };
  for (const [samples, to] of [
    [before, now - 15_000],
    [after, now],
  ] as const)
    cluster.add(
      'apiserver-storage',
      server(2),
      storageMapping.map([started, ...samples])['apiserver-storage'],
      { at: to },
    );
  expect(troubles(cluster.report())).toEqual(expected);
});
