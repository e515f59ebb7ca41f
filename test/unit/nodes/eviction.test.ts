import { describe, expect, test } from 'vitest';
import { toleratedSeconds, unreachable } from '../../../src/features/nodes/rules/tolerations.ts';
import type { Observation } from '../../../src/core/observation.ts';
import { podGroups, podSchema } from '../../../src/features/nodes/readers/objects.ts';
import { WorkloadTally } from '../../../src/features/nodes/readers/workloads.ts';
import { renderText } from '../../../src/outputs/report/text/report.ts';
import { nodeObject, podObject, type NodeShape } from '../../support/node-objects.ts';
import {
  ago,
  analyzed,
  census,
  diagnosed,
  evidenceOf,
  finding,
  now,
  seen,
  status,
  unseen,
} from './support.ts';

type Pod = ReturnType<typeof podObject>;
const parsed = (pods: Pod[]) => pods.map((pod) => podSchema.parse(pod));
const tainted: NodeShape = { ready: 'Unknown', since: ago(65), taintedAt: ago(60) };

function lost(shape: NodeShape, pods: Pod[], total = 10, ...more: Observation[]) {
  const node = status('w1', shape);
  return diagnosed([census([node], total), seen('node-pods', 'w1', podGroups(parsed(pods), node)), ...more]);
}
const evictionOf = (...args: Parameters<typeof lost>) => lost(...args).nodes!.listed[0]!.eviction!;

test.each([
  [[], 0],
  [[{ key: '', value: null, seconds: null }], null],
  [[{ key: unreachable.key, value: 'other', seconds: 9 }], 0],
  [[{ key: unreachable.key, value: '', seconds: -5 }], 0],
  [
    [
      { key: unreachable.key, value: null, seconds: 300 },
      { key: '', value: null, seconds: 10 },
    ],
    300,
  ],
])('%j tolerates a silent node for %s s', (tolerations, seconds) => {
  expect(toleratedSeconds(tolerations, unreachable)).toBe(seconds);
});

describe('the eviction clock', () => {
  const web = podObject('web-1', 'w1', { owner: 'Deployment/web' });

  test('counts each toleration from the taint', () => {
    const report = lost(tainted, [
      web,
      podObject('web-2', 'w1', { owner: 'Deployment/web' }),
      podObject('db-0', 'w1', { owner: 'StatefulSet/db', seconds: 90 }),
      podObject('agent', 'w1', { owner: 'DaemonSet/agent', seconds: null }),
      podObject('proxy', 'w1', { owner: 'Node/w1', seconds: 0 }),
      podObject('quick', 'w1', { seconds: 10, deleting: true }),
      podObject('eternal', 'w1', { seconds: Number.MAX_SAFE_INTEGER }),
    ]);
    const { clock, pods } = report.nodes!.listed[0]!.eviction!;
    expect(clock).toBe('running');
    expect(
      pods!.map(({ name, pods, fate, at }) => [name, pods, fate, at && (Date.parse(at) - now) / 1000]),
    ).toEqual([
      ['db', 1, 'due', 30],
      ['web', 2, 'due', 240],
      ['agent', 1, 'stays', null],
      ['w1', 1, 'stays', null],
      ['quick', 1, 'evicted', null],
      ['eternal', 1, 'stays', null],
    ]);
    expect(finding(report, 'node-not-ready').summary).toContain('evicted from 12:00:30 UTC');
    expect(evidenceOf(report, 'node-not-ready')).toContain('StatefulSet pods do not move by themselves');
    expect(renderText({ schemaVersion: 1, clusters: [report] })).toMatch(
      /Deployment default\/web\s+2\s+evicted in 4 minutes/,
    );
  });

  test.each<[NodeShape, number, string]>([
    [{ ready: 'Unknown', since: ago(3) }, 10, 'due within seconds'],
    [{ ready: 'Unknown', since: ago(300) }, 10, 'has no NoExecute taint'],
    [{ ready: 'Unknown', since: ago(300) }, 1, 'no node Ready'],
  ])('says why none runs: %j of %d', (shape, total, why) => {
    expect(evictionOf(shape, [web], total)).toMatchObject({
      clock: 'stopped',
      nextAt: null,
      because: expect.stringContaining(why),
    });
  });

  test('does not take the only node in a file for the whole cluster', async () => {
    const report = await analyzed({
      a: JSON.stringify(nodeObject('w1', { ready: 'Unknown', since: ago(300) })),
    });
    const { clock, because } = report.nodes!.listed[0]!.eviction!;
    expect(clock).toBe('stopped');
    expect(because).not.toContain('no node Ready');
  });

  test.each([
    [5, true],
    [6, false],
  ])('with three of %i nodes down, taints are held back: %s', (total, held) => {
    const nodes = ['w1', 'w2', 'w3'].map((name) => status(name, { ready: 'Unknown', since: ago(300) }));
    const { because } = diagnosed([census(nodes, total)]).nodes!.listed[0]!.eviction!;
    expect(because.includes('taints none in a zone where most but not all are')).toBe(held);
  });

  test('does not wait under the out-of-service taint', () => {
    const node = status('w1', tainted);
    node.taints!.unshift({ key: 'node.kubernetes.io/out-of-service', value: 'nodeshutdown', addedAt: null });
    const report = diagnosed([census([node]), seen('node-pods', 'w1', podGroups(parsed([web]), node))]);
    const { because, nextAt } = report.nodes!.listed[0]!.eviction!;
    expect(because).toContain('deleted at once');
    expect(Date.parse(nextAt!)).toBe(now);
  });

  test('does not promise an eviction that is overdue', () => {
    expect(evictionOf({ ...tainted, taintedAt: ago(400) }, [web])).toMatchObject({
      clock: 'unknown',
      because: expect.stringContaining('should have been evicted'),
    });
  });
});

describe('workloads on one node', () => {
  const pods = [
    podObject('web-1', 'w1', { owner: 'Deployment/web' }),
    podObject('web-2', 'w1', { owner: 'Deployment/web' }),
    podObject('web-3', 'w2', { owner: 'Deployment/web', ready: false }),
    podObject('api-1', 'w1', { owner: 'Deployment/api' }),
    podObject('api-2', 'w2', { owner: 'Deployment/api' }),
    podObject('db-0', 'w1', { owner: 'StatefulSet/db' }),
    podObject('agent', 'w1', { owner: 'DaemonSet/agent' }),
    podObject('job', 'w1', { owner: 'Job/job' }),
  ];
  const tally = new WorkloadTally();
  for (const pod of parsed(pods)) tally.add(pod);
  const audit = seen('workloads', 'cluster', { ...tally.result(), graceSeconds: 50, graceFrom: 'default' });
  const here = pods.filter(({ spec }) => spec.nodeName === 'w1');

  test('are a note before any outage', () => {
    const report = diagnosed([census([]), audit]);
    expect(report.nodes!.workloads).toMatchObject({
      total: 3,
      listed: [
        { name: 'web', replicas: 2, node: 'w1', downSeconds: 350 },
        { name: 'db', downSeconds: null },
      ],
    });
    expect(finding(report, 'workload-slow-failover')).toMatchObject({
      severity: 'info',
      next: expect.stringContaining('new pods only'),
    });
  });

  test('are remembered when a later audit gives way', () => {
    const report = diagnosed([
      census([]),
      { ...audit, to: ago(3600) },
      unseen('workloads', 'cluster', 'failed'),
    ]);
    expect(report.nodes!.workloads?.onOneNode).toBe(2);
  });

  test('are critical once their node is lost, until they have moved', () => {
    const critical = (left: Pod[]) =>
      lost(tainted, left, 10, audit).findings.find(({ severity }) => severity === 'critical');
    expect(critical(here)?.evidence.slice(0, 2)).toEqual([
      'Deployment default/web: replaced at 12:04:00 UTC.',
      'StatefulSet default/db: StatefulSet pods do not move by themselves.',
    ]);
    expect(critical([podObject('web-1', 'w1', { owner: 'Deployment/web', deleting: true })])).toBeUndefined();
    expect(critical([podObject('db-0', 'w1', { owner: 'StatefulSet/db', deleting: true })])?.subject).toBe(
      'w1',
    );
  });
});
