import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isLinked } from '../../../src/core/causes.ts';
import { parseBundle } from '../../../src/sources/bundle.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { features, findingTypes } from '../../../src/features/features.ts';
import { address, histogram, id, minute, now, writtenCluster } from '../../support/cluster.ts';

const folder = new URL('../../fixtures/faults/', import.meta.url);
const shuffled = <T>(items: readonly T[]) => fc.shuffledSubarray([...items], { minLength: items.length });

test.each(readdirSync(folder))('the order of features and rules changes nothing in %s', (name) => {
  const input = parseBundle(JSON.parse(String(gunzipSync(readFileSync(new URL(name, folder))))).bundle, name);
  const expected = diagnose(input);
  const property = fc.property(shuffled(features), shuffled(Object.entries(findingTypes)), (order, types) => {
    const mixed = [...order.map((it) => ({ ...it, findings: {} })), { findings: Object.fromEntries(types) }];
    expect(diagnose(input, mixed)).toEqual(expected);
  });
  fc.assert(property, { seed: 13, numRuns: 3 });
});

test('no finding is declared twice', () => {
  expect(features.flatMap(({ findings = {} }) => Object.keys(findings))).toEqual(Object.keys(findingTypes));
});

test('no finding can explain itself, by any detour', () => {
  const all = Object.entries(findingTypes).map(([id, { at }]) => {
    const place = { component: at[0], resource: at[1], hosts: ['a'] };
    return { id, severity: 'critical', hosts: ['a'], place, exposed: place };
  });
  const causesOf = (effect) => all.filter((cause) => isLinked(cause, effect, findingTypes));
  const circular = all.filter((effect) => {
    const causes = new Set(causesOf(effect));
    for (const cause of causes) for (const deeper of causesOf(cause)) causes.add(deeper);
    return causes.has(effect);
  });
  expect(circular.map(({ id }) => id)).toEqual([]);
});

const slow = () =>
  writtenCluster()
    .set('etcd-reads', id(2), { ms: [400, 300, 500] })
    .set('etcd-metrics', id(2), { slowRequests: 30 });
const starved = (cluster) => cluster.set('etcd-process', address(2), { waitSeconds: 30 });
const seenFor = (minutes: number, cluster) =>
  cluster.report().findings.map((it) => ({ ...it, since: new Date(now - minutes * minute).toISOString() }));

test.each([
  [1, 'symptom', ['master-cpu-starved']],
  [10, 'cause', []],
])('a disk that was slow %i minutes before the CPU ran short is a %s', (minutes, role, causes) => {
  const disk = () => slow().set('etcd-metrics', id(2), { fsync: histogram([600, 20]) });
  const { findings } = starved(disk()).report({ previous: seenFor(minutes, disk()) });
  const found = findings.find((it) => it.id === 'etcd-slow-disk');
  expect([found.role, found.explainedBy.map((it) => it.id)]).toEqual([role, causes]);
});

test('a fault that began long after the slowness is not named as its cause', () => {
  expect(starved(slow()).report().headline).toContain('Likeliest cause: master-02 is short of CPU');
  const { headline } = starved(slow()).report({ previous: seenFor(10, slow()) });
  expect(headline).toMatch(/Cause not found.* Also: master-02 is short of CPU/);
});

test('a bad outcome that no rule knows is "cause not found", never OK', () => {
  const withoutRules = features.map((it) => ({ ...it, findings: {} }));
  const report = diagnose(slow().input(), withoutRules);
  expect(report).toMatchObject({ status: 'warning', slow: true, findings: [{ id: 'cause-not-found' }] });
  expect(report.headline).toMatch(/slow now, through master-02\. Worst: etcd on master-02.*Cause not found/);
  expect(diagnose(writtenCluster().input(), withoutRules).status).toBe('ok');
});

test('a finding names the probes that it rests on', () => {
  expect(slow().report().findings[0].sources).toEqual(['etcd-reads', 'etcd-metrics']);
});
