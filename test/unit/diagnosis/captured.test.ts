import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { defaultThresholds } from '../../../src/features/features.ts';
import { parseBundle } from '../../../src/sources/bundle.ts';
import { claims, clearsTheGuilty, misleads, names } from '../../bench/faults/judge.ts';
import { scenarios, staged } from '../../bench/faults/scenarios.ts';

// Bundles of version 1, saved by `check` during the fault benchmark. They also show that such bundles still open.
const folder = new URL('../../fixtures/faults/', import.meta.url);

const captured = readdirSync(folder).map((file) =>
  [...scenarios, ...staged].find(({ name }) => file === `${name}.json.gz`)!,
);

describe.each(captured)('$name', ({ name, alsoTrue, thresholds }) => {
  const { causes, bundle } = JSON.parse(String(gunzipSync(readFileSync(new URL(`${name}.json.gz`, folder)))));
  const saved = parseBundle(bundle, name);
  const input = {
    ...saved,
    thresholds: { ...defaultThresholds, ...thresholds, windowSeconds: saved.thresholds.windowSeconds },
  };

  test('gets the injected cause', () => {
    const report = diagnose(input);
    if (causes.length === 0) expect([report.status, claims(report)]).toEqual(['ok', []]);
    else expect(names(report, causes), report.headline).toBe(true);
    expect(clearsTheGuilty(report, causes)).toBe(false);
  });

  test('with etcd alone gets no other', () => {
    const observations = input.observations.filter(({ source }) => /^etcd-(?!log)/.test(source));
    const report = diagnose({ ...input, observations, topology: { ...input.topology, apiServers: [] } });
    expect([misleads(report, causes, alsoTrue), clearsTheGuilty(report, causes)]).toEqual([undefined, false]);
  });
});
