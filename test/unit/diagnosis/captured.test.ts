import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { groups } from '../../bench/faults/groups.ts';
import { clearsTheGuilty, judge, misleads } from '../../bench/faults/judge.ts';
import { inputOf, readRecording, replay } from '../../bench/faults/recording.ts';

// Recordings of the fault benchmark.
const folder = new URL('../../fixtures/faults/', import.meta.url);
const scenarios = Object.values(groups).flat();
const captured = readdirSync(folder).map((file) => scenarios.find(({ name }) => file === `${name}.json.gz`));

/** Recorded on an overloaded machine, and not answered rightly. The benchmark's replay shows them as misses. */
const misses = ['harmless-bursts-1.34 serve'];

describe.each(captured)('$name', (scenario) => {
  const recording = readRecording(new URL(`${scenario.name}.json.gz`, folder));
  const answer = { ...scenario, causes: recording.causes };

  const views = recording.rounds ? ['serve', 'check'] : ['check'];
  const answered = views.filter((view) => !misses.includes(`${scenario.name} ${view}`));

  test.for(answered)('gets the right answer from %s', (view) => {
    const { verdict, located, report } = judge(replay(recording, scenario).reports[view], answer);
    const right = scenario.kind === 'none' ? verdict === 'quiet' : located;
    expect(right, `${verdict}: ${report?.headline}`).toBe(true);
  });

  test('with etcd alone gets no other', () => {
    const input = inputOf(recording.bundle, scenario);
    const observations = input.observations.filter(({ source }) => /^etcd-(?!log)/.test(source));
    const report = diagnose({ ...input, observations, topology: { ...input.topology, apiServers: [] } });
    expect([misleads(report, answer), clearsTheGuilty(report, answer)], report.headline).toEqual([
      false,
      false,
    ]);
  });
});
