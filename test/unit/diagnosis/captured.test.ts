import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { groups } from '../../bench/faults/groups.ts';
import { clearsTheGuilty, judge, misleads } from '../../bench/faults/judge.ts';
import { inputOf, readRecording, replay } from '../../bench/faults/recording.ts';

// Recordings of the fault benchmark.
const folder = new URL('../../fixtures/faults/', import.meta.url);
const scenarios = Object.values(groups).flat();
const captured = readdirSync(folder).map((file) => scenarios.find(({ name }) => file === `${name}.json.gz`));

/** The views that do not locate a fault. The benchmark's replay says why; a name goes once it is answered. */
const misses = {
  'apiserver-out-of-files': ['serve', 'check'],
  'apiserver-throttled': ['serve'],
  'audit-webhook-hangs': ['serve', 'check'],
  'cpu-quota-leader': ['etcd alone'],
  'etcd-auth-turned-on': ['serve', 'check'],
  'etcd-blocked-on-its-log': ['serve', 'check'],
  'lease-changing-hands': ['serve', 'check'],
  'master-pauses': ['serve', 'check'],
  'no-compaction': ['etcd alone'],
  'stray-process': ['etcd alone'],
};

/** It need not find the cause, but must not claim another or rule out the true one. */
function withEtcdAlone(recording, scenario, answer) {
  const input = inputOf(recording.bundle, scenario);
  const observations = input.observations.filter(({ source }) => /^etcd-(?!log)/.test(source));
  const report = diagnose({ ...input, observations, topology: { ...input.topology, apiServers: [] } });
  const isRight = !misleads(report, answer) && !clearsTheGuilty(report, answer);
  return { view: 'etcd alone', isRight, report };
}

test('every known scenario has a recording', () => {
  expect(groups.known.filter((scenario) => !captured.includes(scenario))).toEqual([]);
});

test.each(captured)('$name is answered rightly, but for its listed misses', (scenario) => {
  const recording = readRecording(new URL(`${scenario.name}.json.gz`, folder));
  const answer = { ...scenario, causes: recording.causes };
  const judged = Object.entries(replay(recording, scenario).reports).map(([view, reports]) => {
    const { verdict, located, report } = judge(reports, answer);
    return { view, isRight: scenario.kind === 'none' ? verdict === 'quiet' : located, report };
  });
  const wrong = [...judged, withEtcdAlone(recording, scenario, answer)].filter(({ isRight }) => !isRight);
  const headlines = wrong.map(({ report }) => report?.headline).join('\n');
  expect(
    wrong.map(({ view }) => view),
    headlines,
  ).toEqual(misses[scenario.name] ?? []);
});
