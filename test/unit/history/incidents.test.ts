import { expect, test } from 'vitest';
import { day, finding, folder, hour, member, minute, running, t0 } from './rounds.ts';

/** One round a minute, each given by its findings or its facts. */
function after(rounds, run = running(folder(), { intervalMs: minute }), from = t0) {
  rounds.forEach((facts, n) =>
    run.round(from + n * minute, Array.isArray(facts) ? { findings: facts } : facts),
  );
  return { ...run, incidents: run.store.view('prod', '1h', from + day).incidents.reverse() };
}

const disk = finding('etcd-slow-disk');
const fading = { ...disk, cleanRounds: 1 };
const down = finding('etcd-member-down', { severity: 'critical' });

test('runs from its first finding to its first clean round, and keeps its worst round', () => {
  const slow = (maxMs) => ({ findings: [disk], members: [member({ reads: { maxMs } })] });
  const { incidents, store, rounds } = after([[], slow(200), slow(900), slow(300), [fading], [fading], []]);
  expect(incidents).toEqual([
    {
      id: 1,
      start: t0 + minute,
      end: t0 + 4 * minute,
      interrupted: false,
      status: 'warning',
      headline: 'headline of etcd-slow-disk',
      worstAt: t0 + 2 * minute,
      findings: [{ id: 'etcd-slow-disk', subject: 'master-1' }],
    },
  ]);
  rounds(t0 + 7 * minute, t0 + 8 * hour);
  expect(store.at('prod', incidents[0].worstAt).report.members[0].reads.maxMs).toBe(900);
});

test('is one incident when a finding comes back before it has cleared, or another joins it', () => {
  const { incidents } = after([[disk], [fading], [disk], [down, disk], [disk]]);
  expect(incidents).toMatchObject([{ end: null, status: 'critical', worstAt: t0 + 3 * minute }]);
  expect(incidents[0].findings).toHaveLength(2);
});

test('is not hidden by a standing warning', () => {
  const certificate = finding('certificate-expiring', { role: 'incidental' });
  expect(after([[certificate], [down, certificate], [certificate]]).incidents).toMatchObject([
    { start: t0, end: null, status: 'warning' },
    { start: t0 + minute, end: t0 + 2 * minute, status: 'critical' },
  ]);
  expect(after([...Array(20).fill([disk]), [down, disk], [disk]]).incidents).toMatchObject([
    { start: t0, end: null, status: 'warning', headline: 'headline of etcd-slow-disk' },
    { start: t0 + 20 * minute, end: t0 + 21 * minute, status: 'critical' },
  ]);
});

test('keeps a node outage that healed, under its own words', () => {
  const node = finding('node-not-ready', { area: 'nodes', subject: 'worker-3' });
  expect(after([[disk], [disk, node], [disk, node], [disk]]).incidents[1]).toMatchObject({
    start: t0 + minute,
    end: t0 + 3 * minute,
    headline: 'node-not-ready stands',
  });
});

test('is raised by being blind, and not by information', () => {
  const info = (id) => [finding(id, { severity: 'info' })];
  const { incidents } = after([
    info('etcd-fragmented'),
    { status: 'unknown', findings: info('etcd-unreachable') },
    [],
  ]);
  expect(incidents).toMatchObject([{ start: t0 + minute, end: t0 + 2 * minute, status: 'unknown' }]);
});

test.each([
  ['goes on over a short pause', 3 * minute, [{ start: t0, end: null }]],
  [
    'ends where it was last seen before a long one',
    hour,
    [
      { end: t0 + minute, interrupted: true },
      { id: 2, start: t0 + hour },
    ],
  ],
])('%s', (_name, pause, expected) => {
  const { store, dataDir } = after([[disk], [disk]]);
  store.close();
  expect(after([[disk]], running(dataDir, { intervalMs: minute }), t0 + pause).incidents).toMatchObject(
    expected,
  );
});
