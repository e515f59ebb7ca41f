import { expect, test } from 'vitest';
import { backlogProbe } from '../../../src/features/backlog/probes.ts';

const failed = (reason: string, message: string) => ({ conditions: [{ reason, message }] });

test.each([
  ['has no condition', {}, {}, 1],
  ['cannot be bound', {}, failed('SchedulerError', 'running Bind plugin "DefaultBinder": denied'), 1],
  ['waits for an extender', {}, failed('SchedulerError', 'Post "http://extender/filter": timeout'), 1],
  ['fits nowhere', {}, failed('Unschedulable', '0/3 nodes are available'), 0],
  [
    'has a bad selector',
    {},
    failed('SchedulerError', 'running PreFilter plugin "InterPodAffinity": parsing'),
    0,
  ],
  ['waits for its volume', { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] }, {}, 0],
  ['waits at a gate', { schedulingGates: [{ name: 'quota' }] }, {}, 0],
  ['has another scheduler', { schedulerName: 'batch' }, {}, 0],
])("the scheduler's backlog of one pod that %s", async (_name, spec, status, count) => {
  const metadata = { creationTimestamp: '2026-12-25T08:00:00Z' };
  const pod = { metadata, spec: { schedulerName: 'default-scheduler', ...spec }, status };
  const controllers = [{ name: 'kube-scheduler', lease: { state: 'held' } }];
  const [{ value }] = await backlogProbe.start()({
    access: { kube: { json: async () => ({ items: [pod] }) } },
    report: { controllers, apiServers: [], backlogs: [], unanswered: [] },
  });
  expect(value.count).toBe(count);
});
