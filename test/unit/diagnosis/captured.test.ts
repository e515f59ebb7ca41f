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

describe.each(captured)('$name', (scenario) => {
  const recording = readRecording(new URL(`${scenario.name}.json.gz`, folder));
  const answer = { ...scenario, causes: recording.causes };

  test('gets the injected cause', () => {
    for (const reports of Object.values(replay(recording, scenario).reports)) {
      const { verdict, report } = judge(reports, answer);
      expect(verdict, report?.headline).toBe(scenario.kind === 'none' ? 'quiet' : 'found');
    }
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
