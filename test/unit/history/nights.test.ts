import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lasted } from '../../../src/outputs/report/incident-extent.ts';
import { listed } from '../../../src/outputs/report/incidents.ts';
import { finding, folder, member, running, second, t0 } from './rounds.ts';

// Scripted nights with known times. Each round's findings are made as the diagnosis makes them: a cause shows while its fault
// lasts, its effect stays on for a while after, and whatever is no longer seen clears for two rounds.

const intervalMs = 15 * second;
const kinds = [
  { id: 'etcd-member-down', severity: 'critical', effect: 'controller-restarting', elects: true },
  { id: 'etcd-slow-disk', severity: 'warning', effect: 'etcd-slow-requests', elects: false },
  { id: 'webhook-slow', severity: 'warning', effect: 'apiserver-requests-slow', elects: false },
  { id: 'master-cpu-starved', severity: 'warning', effect: 'controller-lease-lost', elects: false },
];
const seconds = (min, max) => fc.integer({ min, max }).map((value) => value * second);

const scripts = fc.array(
  fc.record({
    kind: fc.constantFrom(...kinds),
    calmMs: seconds(75, 200),
    lengthMs: seconds(20, 240),
    lingerMs: seconds(0, 720),
    // It begins near the fault's start, so that it may hide the start, the middle, the end or all of it.
    stop: fc.option(fc.record({ afterMs: seconds(-60, 200), lengthMs: seconds(1, 400) }), { freq: 2 }),
  }),
  { minLength: 1, maxLength: 4 },
);

function nightOf(script) {
  let at = t0;
  const stops = [];
  const faults = script.map(({ kind, calmMs, lengthMs, lingerMs, stop }, n) => {
    const start = at + calmMs + (stop?.afterMs < 0 ? -stop.afterMs : 0);
    if (stop) stops.push([start + stop.afterMs, start + stop.afterMs + stop.lengthMs]);
    at = Math.max(start + lengthMs, stops.at(-1)?.[1] ?? 0);
    return { ...kind, subject: `host-${n}`, start, end: start + lengthMs, lingerMs };
  });
  const times = [];
  for (let time = t0; time <= at + 5 * intervalMs; time += intervalMs)
    if (!stops.some(([from, to]) => time >= from && time < to)) times.push(time);
  return { faults, stops, times };
}

function detectedAt(at, faults) {
  return faults.flatMap(({ id, subject, severity, effect, start, end, lingerMs }) => {
    if (at < start || at >= end + lingerMs) return [];
    const cause = finding(id, { subject, severity });
    // With its cause gone, an effect has the role of its own proof.
    if (at >= end) return [finding(effect, { subject, role: 'symptom' })];
    return [cause, finding(effect, { subject, role: 'symptom', explainedBy: [{ id, subject }] })];
  });
}

function run({ faults, stops, times }) {
  const dataDir = folder();
  let [service, previous, previousAt] = [running(dataDir), [], t0];
  for (const at of times) {
    if (stops.some(([from]) => from > previousAt && from <= at)) {
      service.store.close();
      service = running(dataDir);
    }
    const detected = detectedAt(at, faults).sort((a, b) => a.role.localeCompare(b.role));
    const isBack = (old) => detected.some(({ id, subject }) => id === old.id && subject === old.subject);
    const clearing = previous
      .filter((old) => !isBack(old) && old.cleanRounds < 2 && at - previousAt <= 300 * second)
      .map((old) => ({ ...old, cleanRounds: old.cleanRounds + 1 }));
    [previous, previousAt] = [[...detected, ...clearing], at];
    const state = faults.some(({ start, end }) => at >= start && at < end) ? 'slow' : 'ok';
    const term = 2 + faults.filter(({ elects, start }) => elects && start <= at).length;
    service.round(at, { findings: previous, outcomes: [{ state }], members: [member({ term })] });
  }
  return service.store;
}

function expectTrue(fault, incident, times) {
  const { start, end } = fault;
  expect(incident.cause).toMatchObject({ id: fault.id, subject: fault.subject });
  expect(incident.title).toMatch(new RegExp(`^[^:]+: ${fault.subject}$`));
  expect(incident.state).toMatch(/over|interrupted/);

  const time = (name, unknown?) => (incident[name] === null ? unknown : Date.parse(incident[name]));
  expect(time('start')).toBeGreaterThanOrEqual(start);
  expect(time('earliestStart', -Infinity)).toBeLessThan(start + intervalMs);
  expect(time('end')).toBeLessThan(end + intervalMs);
  expect(time('latestEnd', Infinity)).toBeGreaterThanOrEqual(end);
  expect(time('worstAt')).toBeGreaterThanOrEqual(start);
  expect(time('worstAt')).toBeLessThan(end);
  expect(incident.leastSeconds * second).toBeLessThanOrEqual(end - start + intervalMs);
  expect((incident.mostSeconds ?? Infinity) * second).toBeGreaterThanOrEqual(end - start - intervalMs);

  // It is unsure exactly when rounds are missing in or beside it, and then the timeline or the head says why.
  const missing = (from, to) =>
    times.some((at, n) => at - times[n - 1] > intervalMs && at >= from && times[n - 1] < to);
  const unsure = /^(at least|between) /.test(lasted(incident));
  if (missing(start, end)) expect(unsure).toBe(true);
  if (!missing(start - 2 * intervalMs, end)) expect(unsure).toBe(false);
  if (unsure && incident.mostSeconds !== null)
    expect(incident.timeline.map(({ kind }) => kind)).toContain('unseen');
}

test('each fault that was seen is one incident, with its cause, true bounds, and its own evidence and elections', () => {
  fc.assert(
    fc.property(scripts, (script) => {
      const night = nightOf(script);
      const now = night.times.at(-1);
      const store = run(night);
      const all = store.incidents('prod', { now, limit: 50 }).map((it) => listed(it, 'prod', now));
      const wasSeen = ({ start, end }) => night.times.some((at) => at >= start && at < end);
      const isOf = (incident, { id, subject }) =>
        incident.findings.some((it) => it.id === id && it.subject === subject);

      for (const fault of night.faults.filter(wasSeen)) {
        const own = all.filter((incident) => isOf(incident, fault));
        expect(own).toHaveLength(1);
        expectTrue(fault, own[0], night.times);
        const { report } = store.incident('prod', own[0].id, now);
        expect(report.findings).toContainEqual(expect.objectContaining({ id: fault.id, cleanRounds: 0 }));
        if (night.faults.every(wasSeen) && !fault.elects)
          expect(own[0].timeline.map(({ kind }) => kind)).not.toContain('election');
      }
      // A fault that fell wholly into a stop may leave its effect, which is an incident with no known cause.
      const causeless = all.filter(({ cause }) => cause === null);
      expect(causeless.length).toBeLessThanOrEqual(night.faults.filter((it) => !wasSeen(it)).length);
      expect(all.length - causeless.length).toBe(night.faults.filter(wasSeen).length);
      store.close();
    }),
    { seed: 28, numRuns: 30, endOnFailure: true },
  );
});
