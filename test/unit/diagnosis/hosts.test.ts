import { describe, expect, test } from 'vitest';
import { troubles } from '../../support/cli.ts';
import { address, id, now, server, writtenCluster } from '../../support/cluster.ts';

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

describe('a host that is late with its vitals', () => {
  const before = now - 30_000;
  const slowSyncs = { count: 3, maxMs: 1500, firstAt: now, lastAt: now, cite: null };
  /** Its member was silent two rounds ago, answers now, and logs slow syncs. */
  const late = (answersMs: number[], { expired = false } = {}) => {
    const cluster = writtenCluster()
      .without(/^etcd-process/)
      .fail(['host-memory', 'host-cpu'], address(1), 'timeout')
      .add('etcd-heard', id(1), { heard: false, by: ['etcd2'] }, { at: before })
      .set('etcd-log', id(1), { slowSyncs });
    for (const [round, ms] of answersMs.entries()) {
      const when = { at: before - 1000 + round * 15_000, ...(expired && { expiresAt: now - 1 }) };
      for (const n of [1, 2, 3]) cluster.add('host-answer', address(n), { ms: n === 1 ? ms : 60 }, when);
    }
    return cluster;
  };
  const frozen = (cluster) => cluster.fail(['apiserver-ready', 'apiserver-reads'], server(1), 'timeout');
  const roles = (cluster) => Object.fromEntries(cluster.report().findings.map((it) => [it.id, it.role]));

  test.each([
    ['beside a frozen API server', frozen(late([5000, 5000, 5000]))],
    ['after the probe missed a round', frozen(late([5000, 5000], { expired: true }))],
    [
      'whose member ran without answering a round ago',
      late([5000, 5000, 5000]).add('etcd-heard', id(1), { heard: true, by: ['etcd2'] }, { at: now - 15_000 }),
    ],
  ])('%s stays suspected, and its disk is not blamed', (_, cluster) => {
    expect(roles(cluster)).toMatchObject({ 'master-cpu-starved': 'suspected', 'etcd-slow-disk': 'symptom' });
  });

  test.each([
    ['it answers in time again', frozen(late([5000, 5000, 60]))],
    ['the silence came before an answer in time', frozen(late([5000, 60, 5000]))],
    ['only sshd is late', late([5000, 5000, 5000])],
  ])('is not short of CPU if %s', (_, cluster) => {
    expect(roles(cluster)).not.toHaveProperty('master-cpu-starved');
    expect(roles(cluster)).toMatchObject({ 'etcd-slow-disk': 'cause' });
  });
});

test('a shortage is not called recovered when its host stops answering and its API server goes down', () => {
  const previous = writtenCluster().set('host-memory', address(1), { availableBytes: 1e8 }).report().findings;
  const { findings } = writtenCluster()
    .fail(['host-memory', 'host-cpu'], address(1), 'timeout')
    .fail(['apiserver-ready', 'apiserver-reads'], server(1), 'refused')
    .report({ previous });
  expect(findings.map((it) => `${it.id} ${it.state}`)).toEqual([
    'apiserver-down active',
    'master-memory-low unmeasured',
  ]);
});
