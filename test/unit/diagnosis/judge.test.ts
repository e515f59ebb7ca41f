// The judge of the fault benchmark, on reports that are written here.
import { expect, test } from 'vitest';
import { judge } from '../../bench/faults/judge.ts';

const masters = [1, 2, 3].map((n) => ({ subject: `m${n}`, address: `192.0.2.${n}` }));

const finding = (id: string, subject: string, place: string, more = {}) => {
  const [component, resource] = place.split('/');
  const hosts = subject.startsWith('m') ? [subject] : [];
  return { id, subject, hosts, component, resource, role: 'cause', cleanRounds: 0, evidence: [], ...more };
};
const report = (...findings) => ({
  status: findings.length > 0 ? 'warning' : 'ok',
  findings,
  suspects: [],
  masters,
  members: [],
  apiServers: masters,
});

const slowDisk = {
  causes: [{ ids: ['slow-disk'], hosts: ['192.0.2.2'], suspect: 'disk' }],
  places: ['etcd/disk'],
  alsoTrue: ['member-down'],
};
const right = finding('slow-disk', 'm2', 'etcd/disk');
const general = finding('general', 'm2', 'etcd/disk');
const symptom = finding('slow', 'm2', 'etcd/calls', { role: 'symptom' });

test.each([
  ['the right finding after a late start', [[], [symptom], [right], [right]], 'found', true, true],
  ['a general finding in the right place', [[general]], 'found', false, true],
  ['the right finding with another resource', [[{ ...right, resource: 'cpu' }]], 'found', true, false],
  ['a name that gives way to a place', [[right], [general]], 'found', false, true],
  ['a right round, then only a symptom', [[right], [symptom], [right]], 'found, then lost', false, false],
  ['a finding that is clearing', [[right], [{ ...right, cleanRounds: 1 }]], 'found, then lost', false, false],
  ['an OK between right rounds', [[right], [], [right]], 'false OK', false, false],
  ['an OK to the end', [[], []], 'false OK', false, false],
  ['a symptom alone', [[{ ...right, role: 'symptom' }]], 'cause not found', false, false],
  ['another host', [[finding('slow-disk', 'm1', 'etcd/disk')], [right]], 'wrong cause', false, false],
  ['another resource', [[right], [finding('general', 'm2', 'etcd/cpu')]], 'wrong cause', false, false],
  [
    'the right one in second place',
    [[finding('other', 'm1', 'host/cpu'), right]],
    'wrong cause',
    false,
    false,
  ],
  ['what is also true there', [[finding('member-down', 'm2', 'etcd/process')], [right]], 'found', true, true],
  [
    'the same elsewhere',
    [[finding('member-down', 'm3', 'etcd/process')], [right]],
    'wrong cause',
    false,
    false,
  ],
  ['every host', [[{ ...general, subject: 'lab', hosts: ['m1', 'm2', 'm3'] }]], 'wrong cause', false, false],
])('%s', (_, rounds, verdict, named, located) => {
  const reports = rounds.map((findings) => report(...findings));
  expect(judge(reports, slowDisk)).toMatchObject({ verdict, named, located });
});

test.each([
  ['webhook', [], true],
  ['webhook', ['m1', 'm2', 'm3'], true],
  ['webhook', ['m1'], false],
  ['m1', ['m1', 'm2', 'm3'], false],
])('a fault on no one master, blamed on %s through %j', (subject, hosts, located) => {
  const answer = { causes: [{ ids: [], hosts: [] }], places: ['service/calls'] };
  const reports = [report(finding('general', subject, 'service/calls', { hosts }))];
  expect(judge(reports, answer)).toMatchObject({ located, named: false });
});

test('ruling out the true cause is a wrong answer', () => {
  const reports = [{ ...report(symptom), suspects: [{ id: 'disk', state: 'ruled-out' }] }];
  expect(judge(reports, slowDisk).verdict).toBe('wrong cause');
});

test('a look-alike must be quiet in every round', () => {
  expect(judge([report(), report()], { causes: [] }).verdict).toBe('quiet');
  expect(judge([report(), report(symptom), report()], { causes: [] }).verdict).toBe('false alarm');
});
