import { expect, test } from 'vitest';
import { renderMetrics } from '../../../src/app/server/metrics/render.ts';
import { canCause, components, resources } from '../../../src/core/graph.ts';
import { answers, nextStep } from '../../../src/outputs/report/glance.ts';
import { address, histogram, id, server, writtenCluster } from '../../support/cluster.ts';

const placeOf = (text: string) => {
  const [component, resource] = text.split(' ');
  return { component, resource, hosts: [] };
};

test.each([
  ['host cpu', 'etcd disk', true],
  ['host cpu', 'balancer calls', true],
  ['etcd disk', 'apiserver queue', true],
  ['etcd process', 'controller process', true],
  ['service calls', 'apiserver calls', true],
  ['client load', 'host cpu', true],
  ['kubelet process', 'apiserver process', true],
  ['service calls', 'apiserver process', false],
  ['apiserver process', 'etcd calls', false],
  ['apiserver process', 'balancer process', false],
  ['client load', 'etcd disk', false],
  ['kubelet config', 'apiserver process', false],
  ['etcd disk', 'host cpu', false],
])('%s can cause %s: %s', (cause, effect, expected) => {
  expect(canCause(placeOf(cause), placeOf(effect))).toBe(expected);
});

test('no place can cause itself, by any detour', () => {
  const all = Object.keys(components).flatMap((component) =>
    resources.map((it) => placeOf(`${component} ${it}`)),
  );
  const direct = new Map(all.map((effect) => [effect, all.filter((cause) => canCause(cause, effect))]));
  const circular = all.filter((effect) => {
    const causes = new Set(direct.get(effect));
    for (const cause of causes) for (const deeper of direct.get(cause)) causes.add(deeper);
    return causes.has(effect);
  });
  expect(circular).toEqual([]);
});

test.each([
  ['etcd-reads', id(1)],
  ['apiserver-reads', server(1)],
])('a master short of memory is not the cause of slow %s on another', (kind, subject) => {
  const report = writtenCluster()
    .set(kind, subject, { ms: [400, 500, 600] })
    .set('etcd-metrics', id(1), { slowRequests: kind === 'etcd-reads' ? 30 : 0 })
    .set('host-memory', address(3), { availableBytes: 2e8, pressureSeconds: 5 })
    .report();
  expect(report.headline).not.toMatch(/(cause|unconfirmed): master-03/);
  expect(report.headline).toContain('Also: master-03 is short of memory');
});

const down = (cluster, ...numbers: number[]) => {
  for (const n of numbers) cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), 'refused');
  return cluster;
};

test('members that restart one at a time are never down together', async () => {
  const first = down(writtenCluster(), 2).report();
  const report = down(writtenCluster(), 3).report({ previous: first.findings });
  const members = report.findings.filter((it) => it.id === 'etcd-member-down');
  expect(members.map(({ subject, state }) => `${subject} ${state}`)).toEqual([
    'master-03 active',
    'master-02 recovered-confirming',
  ]);
  expect(report.headline).not.toContain('master-02');
  const cluster = { name: 'prod', round: { report, probes: [], input: { now: 0 } }, stale: false };
  const page = await renderMetrics([{ cluster, history: {}, reload: {} }]);
  expect(page.match(/^planeprobe_finding(_recovered)?\{.*id="etcd-member-down".*/gm)).toEqual([
    expect.stringMatching(/^planeprobe_finding\{.*master-03/),
    expect.stringMatching(/^planeprobe_finding_recovered\{.*master-02/),
  ]);
});

test('a member that is back is not called down, and the status is no longer critical', () => {
  const report = writtenCluster().report({ previous: down(writtenCluster(), 2).report().findings });
  expect([report.status, report.headline]).toEqual([
    'warning',
    'The control plane is not slow now. Recovered, confirming: etcd on master-02.',
  ]);
});

test('the last spare member has not recovered when quorum is lost', () => {
  const lost = down(writtenCluster(), 2, 3).fail(['etcd-reads'], id(1), 'timeout');
  lost.without(/apiserver/).set('etcd-status', id(1), { hasLeader: false });
  const { findings } = lost.report({ previous: down(writtenCluster(), 2).report().findings });
  expect(findings.find((it) => it.id === 'etcd-no-fault-tolerance').state).toBe('unmeasured');
});

test('the slowness that a fault leaves behind is no new fault without a cause', () => {
  const slow = () => writtenCluster().set('etcd-metrics', id(2), { slowRequests: 30 });
  const during = slow().set('etcd-metrics', id(2), { fsync: histogram([600, 20]) });
  const report = slow().report({ previous: during.report().findings });
  expect(report.headline).toMatch(/Recovered, confirming: the disk of etcd on master-02\.$/);
  expect(answers(report).map(({ text }) => text)).not.toContain('Not found');
  expect(nextStep(report)).toMatch(/^Change nothing yet/);
});
