import { describe, expect, test } from 'vitest';
import { listed } from '../../../src/outputs/report/incidents.ts';
import { finding, folder, hour, member, minute, running, t0 } from './rounds.ts';

/** One round a minute, each given by its findings or its facts. */
function after(rounds, run = running(folder(), { intervalMs: minute }), from = t0) {
  rounds.forEach((facts, n) =>
    run.round(from + n * minute, Array.isArray(facts) ? { findings: facts } : facts),
  );
  return {
    ...run,
    incidents: run.store.incidents('prod', { now: from + rounds.length * minute, limit: 50 }).reverse(),
  };
}

const disk = finding('etcd-slow-disk');
const fading = { ...disk, cleanRounds: 1 };
const down = finding('etcd-member-down', { severity: 'critical' });

test('runs from its first finding to its first clean round, and keeps its worst round', () => {
  const reading = (maxMs) => ({ findings: [disk], members: [member({ reads: { maxMs } })] });
  const { incidents, store, rounds } = after([
    [],
    reading(200),
    reading(900),
    reading(300),
    [fading],
    [fading],
    [],
  ]);
  expect(incidents).toMatchObject([
    {
      id: 1,
      start: t0 + minute,
      end: t0 + 4 * minute,
      interrupted: false,
      foundStanding: false,
      clearing: false,
      status: 'warning',
      headline: 'headline of etcd-slow-disk',
      worstAt: t0 + 2 * minute,
      findings: [{ id: 'etcd-slow-disk', subject: 'master-1' }],
    },
  ]);
  rounds(t0 + 7 * minute, t0 + 8 * hour);
  expect(store.at('prod', incidents[0].worstAt).report.members[0].reads.maxMs).toBe(900);
});

const at = (round) => t0 + round * minute;
const iso = (round) => new Date(at(round)).toISOString();
const clearing = (it) => ({ ...it, cleanRounds: 1 });
const symptom = (id, ...causes) =>
  finding(id, {
    subject: 'prod',
    hosts: [],
    role: 'symptom',
    explainedBy: causes.map(({ id, subject }) => ({ id, subject })),
  });
const slow = (...causes) => symptom('etcd-slow-requests', ...causes);
const down2 = finding('etcd-member-down', { subject: 'master-2', severity: 'critical' });
const noQuorum = finding('etcd-no-quorum', {
  subject: 'prod',
  severity: 'critical',
  hosts: ['master-1', 'master-2'],
});
const alarm = finding('etcd-alarm', {
  subject: 'prod',
  severity: 'critical',
  hosts: [],
  suspects: ['database'],
});
const webhook = finding('webhook-failing', {
  subject: 'policy',
  hosts: ['master-1'],
  suspects: ['webhooks'],
});
const cpu = finding('master-cpu-starved');
const loss = finding('peer-network-loss', { subject: 'master-1 – master-2' });
const because = (it, cause) => ({
  ...it,
  role: 'symptom',
  explainedBy: [{ id: cause.id, subject: cause.subject }],
});
const unknown = symptom('cause-not-found');
const flapping = symptom('etcd-leader-flapping');
const killed = (round) => finding('apiserver-oom-killed', { began: iso(round) });
const apiDown = finding('apiserver-down', { severity: 'critical', suspects: ['apiserver'] });
const times = (count, round) => Array(count).fill(round);
const elected = (term) => ({ findings: [flapping], members: [member({ term })] });

// Each incident as its lead, its first round and its first clean round.
// prettier-ignore
test.each([
  ['a finding that comes back before it has cleared', [[disk], [fading], [disk], []], ['etcd-slow-disk 0 3']],
  ['a symptom that comes half an hour after its cause', [...times(30, [disk]), [disk, slow(disk)], []], ['etcd-slow-disk 0 31']],
  ['a symptom that comes before its cause', [[slow()], [slow()], [slow()], [disk, slow(disk)], []], ['etcd-slow-disk 0 4']],
  ['a symptom that outlasts its cause', [[disk, slow(disk)], [slow(), fading], [slow()], []], ['etcd-slow-disk 0 3']],
  ['a cause that is found after a long time', [...times(20, [unknown]), [disk, clearing(unknown)], []], ['etcd-slow-disk 0 21']],
  ['two faults that turn out to have one cause', [[disk], [disk, loss], [cpu, because(disk, cpu), because(loss, cpu)], []], ['master-cpu-starved 0 3']],
  ['a dead member, then lost quorum', [[down], [noQuorum, down, down2], [down], []], ['etcd-no-quorum 0 3']],
  ['a dead host, which is a node too', [[down], [down, finding('node-not-ready', { area: 'nodes' })], []], ['etcd-member-down 0 2']],
  ['two faults that begin together', [[down, alarm], [alarm], []], ['etcd-member-down 0 1', 'etcd-alarm 0 2']],
  ['a fault that a host suffers from, and its own', [[webhook], [down, webhook], []], ['webhook-failing 0 2', 'etcd-member-down 1 2']],
  ['two causes of one symptom', [[disk, slow(disk)], [down2, disk, slow(disk, down2)], [disk, slow(disk)], []], ['etcd-slow-disk 0 3', 'etcd-member-down 1 2']],
  ['a symptom that passes from one cause to the next', [[disk, slow(disk)], [down2, slow(down2), fading], [down2, slow(down2)], []], ['etcd-slow-disk 0 1', 'etcd-member-down 1 3']],
  ['slowness, and a later fault that does not explain it', [[slow()], [slow()], [webhook, slow()], [slow()], []], ['etcd-slow-requests 0 4', 'webhook-failing 2 3']],
  ['the same fault on another host much later', [...times(20, [down]), [down, down2], []], ['etcd-member-down 0 21', 'etcd-member-down 20 21']],
  ['a fault that cannot be measured for a while', [[disk], ...times(3, [{ ...fading, unmeasured: 'SSH fails' }]), [fading], []], ['etcd-slow-disk 0 4']],
  ['a fault that the evidence dates', [[], [], [finding('controller-down', { began: iso(1) })], []], ['controller-down 1 3']],
  ['an outage whose elections are counted for ten minutes', [[down], [down, flapping], ...times(10, [flapping]), []], ['etcd-member-down 0 2']],
  ['an election that ends an outage', [[down], [clearing(down), flapping], [flapping], []], ['etcd-member-down 0 2']],
  ['an end that the evidence dates, after another finding has ended', [[disk, slow(disk)], [fading, slow(disk)], [fading, slow(disk)], [fading, { ...slow(disk), ended: iso(2.5) }]], ['etcd-slow-disk 0 2.5']],
  ['elections that go on', [elected(5), elected(5), elected(6), elected(6), elected(6), []], ['etcd-leader-flapping 0 3']],
  ['an OOM kill that is reported for an hour', [[], [apiDown], [killed(1), clearing(apiDown)], ...times(59, [killed(1)])], ['apiserver-oom-killed 1 3']],
])('%s', (_name, rounds, expected) => {
  const round = (time) => (time - t0) / minute;
  const told = after(rounds).incidents.map(({ lead, start, end }) => `${lead.id} ${round(start)} ${round(end)}`);
  expect(told).toEqual(expected);
});

describe('the timeline', () => {
  const told = (rounds) => {
    const incident = listed(after(rounds).incidents[0], 'prod', at(rounds.length));
    return {
      ...incident,
      lines: incident.timeline.map((it) => `${it.at.slice(14, 16)} ${it.kind}: ${it.text}`),
    };
  };

  test('has what began, changed and ended, with elections', () => {
    const worse = { ...disk, severity: 'critical', summary: 'It takes seconds.' };
    const election = { findings: [worse, slow(disk)], members: [member({ term: 3 })] };
    const rounds = [
      [],
      [disk],
      [fading],
      [disk, slow(disk)],
      election,
      [worse, clearing(slow(disk))],
      [clearing(worse)],
      [],
    ];
    expect(told(rounds)).toMatchObject({
      title: 'Slow disk under etcd: master-1',
      state: 'over',
      seconds: 300,
      atLeast: false,
      lines: [
        '01 began: etcd-slow-disk stands',
        '03 began: etcd-slow-requests stands',
        '04 changed: Now critical. It takes seconds.',
        '04 election: master-1 became the leader',
        '05 ended: Slow requests in etcd',
        '06 ended: Slow disk under etcd: master-1',
      ],
    });
  });

  test('says what it does not know', () => {
    expect(told([[slow()], [clearing(slow())]])).toMatchObject({
      title: 'Slow requests in etcd (cause not found)',
      cause: null,
      state: 'clearing',
      atLeast: true,
    });
  });

  test('of a thousand nodes is one, and stays short', () => {
    const nodes = Array.from({ length: 1000 }, (_, n) =>
      finding('node-not-ready', { area: 'nodes', subject: `w${n}` }),
    );
    const { incidents } = after([nodes, nodes.map(clearing), []]);
    expect(incidents).toMatchObject([{ changes: { length: 60 }, changesLeftOut: 1940, end: at(1) }]);
  });
});

test('that a stopped service left open is not ongoing for ever', () => {
  const { store } = after([[disk], [disk]]);
  expect(store.incidents('prod', { now: t0 + hour, limit: 1 })).toMatchObject([
    { end: at(1), interrupted: true },
  ]);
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
