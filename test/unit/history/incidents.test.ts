import { describe, expect, test } from 'vitest';
import { lasted } from '../../../src/outputs/report/incident-extent.ts';
import { incidentMarkdown } from '../../../src/outputs/report/incident-summary.ts';
import { listed } from '../../../src/outputs/report/incidents.ts';
import { day, finding, folder, hour, member, minute, running, t0 } from './rounds.ts';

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
      start: t0 + 2 * minute,
      end: t0 + 5 * minute,
      interrupted: false,
      foundStanding: false,
      clearing: false,
      status: 'warning',
      headline: 'headline of etcd-slow-disk',
      worstAt: t0 + 3 * minute,
      findings: [{ id: 'etcd-slow-disk', subject: 'master-1' }],
    },
  ]);
  rounds(t0 + 8 * minute, t0 + 8 * hour);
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
const unmeasured = { ...fading, unmeasured: 'SSH fails' };
const restarts = symptom('controller-restarting');
const failing = (...findings) => ({ findings, outcomes: [{ state: 'failing' }] });
const healthy = (...findings) => ({ findings, outcomes: [{ state: 'ok' }] });
const lapsed = (round) =>
  finding('controller-down', { subject: 'kube-scheduler', severity: 'critical', began: iso(round) });
const restarted = (round) => ({
  findings: [symptom('controller-lease-lost')],
  members: [member({ startedAt: iso(round) })],
});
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
  ['a dead host whose Node falls silent a minute later', [[down], [down, finding('node-network-lost', { area: 'nodes' })], []], ['etcd-member-down 0 2']],
  ['a dead member, and a mistake on its host', [[down], [down, finding('node-cni-missing', { area: 'nodes' })], []], ['etcd-member-down 0 2', 'node-cni-missing 1 2']],
  ['a dead member, and its kubelet minutes later', [...times(4, [down]), [down, finding('node-kubelet-stopped', { area: 'nodes' })], []], ['etcd-member-down 0 5', 'node-kubelet-stopped 4 5']],
  ['a dead API server, and its etcd minutes later', [...times(4, [apiDown]), [down, apiDown], []], ['apiserver-down 0 5', 'etcd-member-down 4 5']],
  ['a lease that lapsed during an outage, and is seen after it', [[], [noQuorum], [noQuorum], [clearing(noQuorum)], [lapsed(1), clearing(noQuorum)], [lapsed(1)], []], ['etcd-no-quorum 1 6']],
  ['a lease that lapses after an outage', [[], [noQuorum], [clearing(noQuorum)], [lapsed(2.5), clearing(noQuorum)], []], ['etcd-no-quorum 1 2', 'controller-down 2.5 4']],
  ['slowness, and a cause that is dated much later', [...times(5, [slow()]), [lapsed(5), slow(lapsed(5))], []], ['etcd-slow-requests 0 6', 'controller-down 5 6']],
  ['old changes of a lease, and a restart of something else', [restarted(-60), ...times(5, restarted(-60)), restarted(6), restarted(6)], ['controller-lease-lost 0 1']],
  ['two faults that begin together', [[down, alarm], [alarm], []], ['etcd-member-down 0 1', 'etcd-alarm 0 2']],
  ['a fault that a host suffers from, and its own', [[webhook], [down, webhook], []], ['webhook-failing 0 2', 'etcd-member-down 1 2']],
  ['two causes of one symptom', [[disk, slow(disk)], [down2, disk, slow(disk, down2)], [disk, slow(disk)], []], ['etcd-slow-disk 0 3', 'etcd-member-down 1 2']],
  ['a symptom that passes from one cause to the next', [[disk, slow(disk)], [down2, slow(down2), fading], [down2, slow(down2)], []], ['etcd-slow-disk 0 1', 'etcd-member-down 1 3']],
  ['slowness, and a later fault that does not explain it', [[slow()], [slow()], [webhook, slow()], [slow()], []], ['etcd-slow-requests 0 4', 'webhook-failing 2 3']],
  ['the same fault on another host much later', [...times(20, [down]), [down, down2], []], ['etcd-member-down 0 21', 'etcd-member-down 20 21']],
  ['a fault that cannot be measured for a while', [[disk], ...times(3, [unmeasured]), [disk], [fading], []], ['etcd-slow-disk 0 5']],
  ['an outage whose effect is reported long after requests have recovered', [failing(down, because(restarts, down)), ...times(12, healthy(restarts)), []], ['etcd-member-down 0 1']],
  ['an effect that outlasts its cause while requests still suffer', [failing(disk, slow(disk)), failing(slow(), fading), healthy(slow()), []], ['etcd-slow-disk 0 2']],
  ['an outage with no known cause, whose symptom lingers', [failing(slow()), failing(slow()), ...times(9, healthy(slow())), []], ['etcd-slow-requests 0 2']],
  ['a later fault that explains what an earlier one left behind', [failing(restarts), ...times(4, healthy(restarts)), failing(cpu, because(restarts, cpu)), []], ['controller-restarting 0 1', 'master-cpu-starved 5 6']],
  ['a later fault beside what an earlier one left behind', [failing(down, because(restarts, down)), ...times(4, healthy(restarts)), failing(webhook, restarts), healthy(restarts), []], ['etcd-member-down 0 1', 'webhook-failing 5 6']],
  ['slowness that returns with no cause', [failing(disk, slow(disk)), ...times(4, healthy(slow())), failing(slow()), []], ['etcd-slow-disk 0 1', 'etcd-slow-requests 5 6']],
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
        '02 began: etcd-slow-disk stands',
        '04 began: etcd-slow-requests stands',
        '05 changed: Now critical. It takes seconds.',
        '05 election: master-1 became the leader',
        '06 ended: Slow requests in etcd',
        '07 ended: Slow disk under etcd: master-1',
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

  test('shows when the fault could not be measured, and the duration is then a range', () => {
    const incident = told([[], [], [disk], [disk], [unmeasured], [unmeasured], [fading], []]);
    expect(lasted(incident)).toBe('between 1 minute and 4 minutes');
    expect(incident.lines[1]).toBe(
      '03 unseen: The fault could not be measured until 2026-03-01 00:06:00 UTC.',
    );
  });

  test('does not call a finding ended that gave way to a worse one', () => {
    const fragile = because(finding('etcd-no-fault-tolerance', { subject: 'prod' }), down);
    const { lines } = told([
      [down, fragile],
      [noQuorum, down, down2, clearing(fragile)],
    ]);
    expect(lines.filter((line) => /ended|replaced/.test(line))).toEqual([
      '01 replaced: etcd cannot lose another member (no longer reported, as things got worse)',
    ]);
  });

  test('keeps the end of lost quorum in the summary, among many symptoms', () => {
    const many = Array.from({ length: 40 }, (_, n) => ({ ...slow(noQuorum), subject: `s${n}` }));
    const rounds = [[noQuorum, ...many], [...many, clearing(noQuorum)], many.map(clearing), []];
    expect(incidentMarkdown(told(rounds))).toContain('00:01:00 UTC, ended: etcd has no quorum');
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
  ['goes on over a pause', hour, [[disk]], [{ end: null, unseen: [{ from: at(1), to: t0 + hour }] }]],
  ['goes on if only the second round after a pause can show it', hour, [[], [disk]], [{ end: null }]],
  ['that ended in a pause has bounds', hour, [[], []], [{ end: at(1), endedBy: t0 + hour, clearing: false }]],
  [
    'ends where it was last seen before a pause of days',
    2 * day,
    [[disk]],
    [{ end: at(1), interrupted: true }, { foundStanding: true }],
  ],
])('%s', (_name, pause, rounds, expected) => {
  const { store, dataDir } = after([[disk], [disk]]);
  store.close();
  expect(after(rounds, running(dataDir, { intervalMs: minute }), t0 + pause).incidents).toMatchObject(
    expected,
  );
});

test('one client is one subject, and the worst round is one that names it', () => {
  const overload = (subject) =>
    finding('client-overload', { subject, role: 'suspected', hosts: ['master-1'] });
  const [named, unnamed] = [overload('backup:sync'), overload('lists of secrets')];
  const slowest = {
    findings: [unnamed, slow(unnamed), clearing(named)],
    members: [member({ reads: { maxMs: 900 } })],
  };
  for (const first of [[[named]], [[unnamed], [named, clearing(unnamed)]]]) {
    const [incident, another] = after([...first, [named], [named], slowest, []]).incidents;
    expect(another).toBeUndefined();
    expect(listed(incident, 'prod', at(9)).title).toBe(
      'A client overloads the API server: backup:sync (suspected)',
    );
    expect(incident.worstAt).toBeLessThan(at(4));
  }
});

test('a located fault is named after the place to which its figures last pointed', () => {
  const located = (resource) => finding('fault-located', { component: 'apiserver', resource });
  const { incidents } = after([[], [], [located('process')], [located('config')], []]);
  expect(incidents.map((it) => listed(it, 'prod', at(9)))).toMatchObject([
    { title: 'Settings of the API server: master-1', worstAt: iso(3) },
  ]);
});

test('of equally bad rounds, keeps the one with the most evidence of its cause', () => {
  const { incidents } = after([
    [webhook],
    [{ ...webhook, evidence: ['its Service does not exist'] }],
    [webhook],
  ]);
  expect(incidents).toMatchObject([{ worstAt: at(1) }]);
});

test('is still found by the ID of one that turned out to be part of it', () => {
  const { store } = after([[disk], [disk, loss], [cpu, because(disk, cpu), because(loss, cpu)]]);
  expect(store.incident('prod', 2, at(3)).incident).toMatchObject({
    id: 1,
    lead: { id: 'master-cpu-starved' },
  });
});

test('a change is marked once, and is in the timeline of the incident that follows it', () => {
  const change = (round, what, text) => ({
    at: iso(round),
    component: 'apiserver',
    subject: 'master-1',
    what,
    text,
  });
  const [flag, start] = [
    change(6, '--audit-log-mode', 'the audit mode changed'),
    change(6, 'start', 'it started'),
  ];
  const changed = (...findings) => ({ findings, changes: [flag, start] });
  const { incidents, store } = after([
    [disk],
    ...times(5, []),
    ...times(4, changed()),
    changed(webhook),
    changed(),
  ]);
  const marked = [{ kind: 'change', at: at(6), subject: 'master-1', text: flag.text }];
  expect(store.view('prod', '1h', at(12)).marks).toEqual(marked);
  expect(incidents.map(({ marks }) => marks)).toEqual([[], marked]);
});

test('a restart belongs to the incident of its host, also when dated a moment before it', () => {
  const startedAt = (time) => [member({ startedAt: new Date(time).toISOString() })];
  const before = { findings: [alarm], members: startedAt(t0 - hour) };
  const restarted = { findings: [alarm], members: startedAt(at(1) - 500) };
  const { incidents } = after([before, { ...before, findings: [alarm, down] }, restarted, []]);
  expect(incidents.map(({ lead, marks }) => `${lead.id} ${marks.length}`)).toEqual([
    'etcd-alarm 0',
    'etcd-member-down 1',
  ]);
});

describe('maintenance', () => {
  const work = (master, state, excused = true, ...more) => {
    const planned = finding('master-in-maintenance', {
      subject: master,
      severity: state === 'down' ? 'warning' : 'info',
    });
    const dead = finding('etcd-member-down', { subject: master, severity: excused ? 'warning' : 'critical' });
    const own = state === 'down' ? [excused ? because(dead, planned) : dead] : [];
    const findings = excused ? [...more, planned, ...own] : [...more, ...own, planned];
    return { ...healthy(...findings), maintenance: [{ master, state, excused }] };
  };
  const reboot = (master) => [work(master, 'cordoned'), work(master, 'down'), work(master, 'returning')];
  const titles = (rounds) =>
    after(rounds).incidents.map(
      (it) => `${listed(it, 'prod', 0).title} ${(it.start - t0) / minute} ${(it.end - t0) / minute}`,
    );

  test.each([
    [
      'a rolling reboot is one entry',
      [...reboot('a'), ...times(5, []), ...reboot('b'), ...reboot('c'), []],
      ['Maintenance of a, b and c 0 14'],
    ],
    [
      'work after a long break is another',
      [...reboot('a'), ...times(20, []), ...reboot('b'), []],
      ['Maintenance of a 0 3', 'Maintenance of b 23 26'],
    ],
    [
      "its master's silence is part of it",
      [
        work('a', 'down'),
        work(
          'a',
          'down',
          true,
          { ...loss, subject: 'a', role: 'suspected' },
          finding('node-not-ready', { subject: 'a', area: 'nodes', role: 'symptom' }),
        ),
        [],
      ],
      ['Maintenance of a 0 2'],
    ],
    [
      'a fault beside it is an incident',
      [work('a', 'down'), work('a', 'down', true, webhook), []],
      ['Maintenance of a 0 2', 'Failing webhook: policy 1 2'],
    ],
    [
      'a mistake after it is an incident',
      [...reboot('master-1'), [], [], [down], []],
      ['Maintenance of master-1 0 3', 'etcd member down: master-1 5 6'],
    ],
  ])('%s', (_name, rounds, expected) => expect(titles(rounds)).toEqual(expected));

  test('what is no longer excused is an incident', () => {
    const all = titles([work('a', 'down'), work('a', 'down', false), work('a', 'down', false), []]);
    expect(all[0]).toBe('Maintenance of a 0 1');
    expect(all).toContain('etcd member down: a 1 3');
  });
});
