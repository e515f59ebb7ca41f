import { expect, test } from 'vitest';
import { edgesOf, familiesOf } from '../../../src/core/mapping.ts';
import { webhookMapping } from '../../../src/features/webhooks/mapping.ts';
import { SampleParser } from '../../../src/parse/prometheus.ts';
import { id, now, server, writtenCluster } from '../../support/cluster.ts';

interface Calls {
  name?: string;
  type?: 'admit' | 'validating';
  count?: number;
  /** Of each. */
  seconds?: number;
  ends?: 'no_error' | 'calling_webhook_error' | 'apiserver_internal_error' | 'open';
}

function mapped(all: Calls[]) {
  const series = new Map([['process_start_time_seconds', 1.79e9]]);
  const add = (name: string, value: number) => series.set(name, (series.get(name) ?? 0) + value);
  add('apiserver_request_duration_seconds_sum{verb="POST"}', 0);
  for (const { name = 'guard', type = 'validating', count = 30, seconds = 0.01, ends } of all) {
    const [family, labels] = ['apiserver_admission_webhook', `name="${name}",type="${type}"`];
    add('apiserver_request_duration_seconds_sum{verb="POST"}', count * (seconds + 0.01));
    add(`${family}_admission_duration_seconds_sum{${labels}}`, count * seconds);
    add(`${family}_admission_duration_seconds_count{${labels}}`, count);
    for (const edge of [0.5, 1, 10])
      add(`${family}_admission_duration_seconds_bucket{${labels},le="${edge}"}`, seconds <= edge ? count : 0);
    if (ends === 'open') add(`${family}_fail_open_count{${labels}}`, count);
    else if (ends) add(`${family}_rejection_count{error_type="${ends}",${labels}}`, count);
  }
  const parser = new SampleParser(familiesOf([webhookMapping]), edgesOf([webhookMapping]));
  const page = [...series].map((line) => line.join(' ')).join('\n');
  return webhookMapping.map(parser.write(page).end())['webhook-calls']!;
}

/** Master 2's server has made `before` by the first scrape, and one list of calls by each further scrape. */
function clusterWith(before: Calls[], ...rounds: Calls[][]) {
  const cluster = writtenCluster();
  for (let index = 0; index <= rounds.length; index++) {
    const at = now - (rounds.length - index) * 15_000;
    const calls = [...before, ...rounds.slice(0, index).flat()];
    for (const n of [1, 2, 3]) cluster.add('webhook-calls', server(n), mapped(n === 2 ? calls : []), { at });
  }
  return cluster;
}

const guard = {
  name: 'guard',
  type: 'validating' as const,
  configuration: 'policies',
  service: 'policy/hook',
  url: null,
  timeoutSeconds: 12,
  failurePolicy: 'Fail' as const,
  operations: ['CREATE'],
  resources: ['pods'],
};
const listing = (cluster: ReturnType<typeof clusterWith>, ...settings: (typeof guard)[]) =>
  cluster.add('webhook-settings', 'cluster', settings, { peer: 'validating' });
const innocent = { name: 'innocent', count: 500 };
const troubles = ({ findings }) => findings.map((it) => `${it.id}@${it.subject} ${it.role}`);
const verdict = ({ suspects }) => suspects.find((it) => it.id === 'webhooks')?.state;

test.each<[string, Calls[], string, string]>([
  ['slow', [{ seconds: 2 }], 'webhook-slow@guard cause', 'takes 2 s a call on writes of pods, 85% of'],
  [
    'slow for a few of its many calls',
    [{ count: 1000 }, { seconds: 3 }],
    'webhook-slow@guard cause',
    'takes over 1 s in 30 of 1,030 calls',
  ],
  ['failing', [{ ends: 'calling_webhook_error' }], 'webhook-failing@guard cause', 'pods are refused'],
  [
    'giving broken answers',
    [{ ends: 'apiserver_internal_error' }],
    'webhook-failing@guard cause',
    '30 of 30',
  ],
  ['failing open at once', [{ ends: 'open' }], 'webhook-failing@guard incidental', 'pass without it'],
  ['failing open late', [{ ends: 'open', seconds: 12 }], 'webhook-failing@guard cause', 'wait for it'],
])('one that is %s is named', (_name, calls, trouble, words) => {
  const report = listing(clusterWith([], [innocent, ...calls]), guard, {
    ...guard,
    name: 'innocent',
  }).report();
  expect(troubles(report)).toEqual([trouble]);
  expect(report.findings[0]).toMatchObject({ hosts: ['master-02'], summary: expect.stringContaining(words) });
  expect(verdict(report)).not.toBe('ruled-out');
});

test.each<[string, Calls[], Calls[][]]>([
  ['quick', [], [[{}]]],
  ['denying', [], [[{ ends: 'no_error' }]]],
  ['failing once', [], [[{}, { count: 1, ends: 'calling_webhook_error' }]]],
  ['slow long ago', [{ seconds: 9, count: 5000 }], [[{}]]],
  ['repaired within the window', [], [[{ ends: 'calling_webhook_error', seconds: 12 }], [{}]]],
])('one that is %s is ruled out', (_name, before, rounds) => {
  const report = listing(clusterWith(before, ...rounds), guard).report();
  expect([report.status, troubles(report), verdict(report)]).toEqual(['ok', [], 'ruled-out']);
});

test.each([
  ['pods', 'critical'],
  ['ingresses', 'warning'],
])('one that refuses %s is %s', (resource, severity) => {
  const cluster = clusterWith([], [{ ends: 'calling_webhook_error' }]);
  expect(listing(cluster, { ...guard, resources: [resource] }).report().status).toBe(severity);
});

test('one that was removed is not held against the cluster', () => {
  const report = listing(clusterWith([], [{ ends: 'calling_webhook_error' }])).report();
  expect([report.status, report.webhooks?.all]).toEqual(['ok', []]);
});

test('several that are quick alone and slow in a row are not ruled out', () => {
  const chain = (type: Calls['type']) => ['a', 'b', 'c'].map((name) => ({ name, type, seconds: 0.4 }));
  const verdicts = (['admit', 'validating'] as const).map((type) =>
    verdict(clusterWith([], chain(type)).report()),
  );
  expect(verdicts).toEqual(['inconclusive', 'ruled-out']);
});

test('one with no pods is named while nobody calls it, until they are back', () => {
  const cluster = listing(clusterWith([{ ends: 'calling_webhook_error' }], []), guard);
  const withBackend = (state: 'no-endpoints' | 'ready') =>
    cluster.add('webhook-backend', 'cluster', state, { peer: guard.service }).report().findings;
  expect(withBackend('no-endpoints')).toMatchObject([{ id: 'webhook-failing', severity: 'warning' }]);
  expect(withBackend('ready')).toEqual([]);
});

test('one that may only be waiting for a slow etcd is not called the cause', () => {
  const cluster = listing(clusterWith([], [{ seconds: 2 }]), guard);
  for (const n of [1, 2, 3]) cluster.set('etcd-reads', id(n), { ms: Array(10).fill(900) });
  expect(troubles(cluster.report())).toContain('webhook-slow@guard suspected');
});

test.each([
  ['pods', 5000, 'warning', 'inconclusive', 13],
  ['widgets', 5000, 'warning', 'inconclusive', null],
  ['pods', 20, 'ok', 'ruled-out', null],
  ['machines/console', 20_000, 'ok', 'inconclusive', null],
])(
  'before any call has ended, writes of %s that have run for %i ms are %s',
  (resource, runningMs, ...expected) => {
    const flow = { user: 'ci', verb: 'create', resource, level: 'global-default', seats: 2, waiting: 0 };
    const report = listing(clusterWith([], []), guard)
      .add('apiserver-clients', server(2), { samples: 10, flows: [{ ...flow, longestWaitMs: 0, runningMs }] })
      .report();
    expect([report.status, verdict(report), report.webhooks?.settledInSeconds]).toEqual(expected);
  },
);

test('hundreds that fail at once give ten findings, and a bounded report', () => {
  const calls = Array.from({ length: 300 }, (_, n): Calls => ({
    name: `w${n}`,
    ends: 'calling_webhook_error',
  }));
  const { findings, webhooks } = clusterWith([], calls).report();
  expect([findings.length, webhooks?.all.length]).toEqual([10, 100]);
  expect(findings[0].evidence.join()).toContain('290 more webhooks are slow or failing');
});

test.each([
  ['POST pods', true],
  ['LIST pods', false],
])('a slow one explains slow %s: %s', (request, explains) => {
  const cluster = listing(clusterWith([], [{ seconds: 2 }]), guard);
  for (const [count, at] of [
    [0, now - 15_000],
    [30, now],
  ]) {
    const all = { count, seconds: 2 * count, slow: count, failed: {} };
    const parts = { etcdSeconds: 0, queueSeconds: 0, admissionSeconds: 0 };
    cluster.add(
      'apiserver-requests',
      server(2),
      { startedAt: 0, all, groups: { [request]: all }, cut: false, ...parts },
      { at },
    );
  }
  const { next } = cluster.report().findings.find(({ id }) => id === 'apiserver-requests-slow')!;
  expect(next.includes('the findings above')).toBe(explains);
});

test.each([
  [2, 'The control plane as a whole is not slow now.'],
  [30, 'The control plane is slow now'],
])('%i slow calls give a headline that agrees with the finding', (count, words) => {
  const { headline } = listing(clusterWith([], [{ count, seconds: 2 }]), guard).report();
  expect(headline).toContain(words);
  expect(headline).toContain('takes 2 s a call');
});
