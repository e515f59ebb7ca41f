import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { configSchema } from '../../src/app/config/schema.ts';
import type { ClusterReport } from '../../src/core/report.ts';
import { Monitor } from '../../src/sources/live/monitor.ts';
import { needs, request, startLab, type Lab, waitFor } from '../lab/index.ts';
import { check, despiteLoad, fullAccess } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { create, nodeObject, podObject, reshape } from '../support/node-objects.ts';
import { serve } from '../support/served.ts';

const nodeFindings = ({ findings }: ClusterReport) =>
  findings
    .filter(({ area }) => area === 'nodes')
    .map(({ id, subject, severity }) => `${id} ${subject} ${severity}`);

// Written objects in a real API server. Each test builds on the cluster that the one before left.
describe.runIf(needs('lab', 'kube-apiserver'))('nodes, through the API alone', () => {
  let lab: Lab;
  let monitor: Monitor;
  const lostAt = Math.floor(Date.now() / 1000) * 1000 - 60_000;
  const monitorOf = (cluster: object) =>
    new Monitor(configSchema.parse({ clusters: [cluster] }).clusters[0]!, 300);
  // The audit refuses to run while the control plane is slow.
  const auditable = () => ({ ...fullAccess(lab), timeout: '10s', thresholds: despiteLoad });
  const roundWhere = (holds: (report: ClusterReport) => unknown) =>
    waitFor(async () => {
      const round = await monitor.round();
      return Boolean(holds(round.report)) && round;
    });

  beforeAll(async () => {
    const apiserverFlags = ['--disable-admission-plugins=ServiceAccount'];
    lab = await startLab({ members: 1, apiservers: 1, apiserverFlags });
    // The API server dates every written node to now.
    monitor = monitorOf({ ...fullAccess(lab), thresholds: { nodeStartSeconds: 1 } });
  });
  afterAll(async () => {
    monitor?.close();
    await lab?.stop();
  });

  test('a cluster with no nodes is no finding', async () => {
    const { report } = await roundWhere(({ nodes }) => nodes);
    expect(report.nodes).toMatchObject({ total: 0, listed: [] });
    expect(nodeFindings(report)).toEqual([]);
  });

  test('a silent node has its lease and its eviction clock', async () => {
    await create(lab, [
      nodeObject('w1', { ready: 'Unknown', since: lostAt, taintedAt: lostAt }),
      nodeObject('w2'),
      nodeObject('w3', { diskPressure: true }),
      podObject('web-1', 'w1', { owner: 'Deployment/web', seconds: 600, ready: false }),
      podObject('api-1', 'w2', { owner: 'Deployment/api' }),
    ]);
    const renewTime = new Date(lostAt - 40_000).toISOString().replace('Z', '000Z');
    await lab.kube.request('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases', {
      method: 'POST',
      body: JSON.stringify({ metadata: { name: 'w1' }, spec: { renewTime } }),
    });
    await eventually(async () => {
      const { report } = await monitor.round();
      expect(nodeFindings(report)).toEqual(['node-disk-pressure w3 warning', 'node-not-ready w1 warning']);
      expect(report.nodes!.listed[0]).toMatchObject({
        state: 'silent',
        leaseRenewedAt: new Date(lostAt - 40_000).toISOString(),
        eviction: {
          nextAt: new Date(lostAt + 600_000).toISOString(),
          pods: [{ kind: 'Deployment', name: 'web' }],
        },
      });
      expect(report.nodes!.workloads).toBeNull();
    });
  });

  test('the clock runs on when one taint replaces the other', async () => {
    await reshape(lab, 'w1', { ready: 'False', since: lostAt + 30_000, taintedAt: lostAt + 30_000 });
    const { report } = await roundWhere(({ nodes }) => nodes?.listed[0]?.state === 'not-ready');
    expect(report.nodes!.listed[0]!.eviction!.nextAt).toBe(new Date(lostAt + 600_000).toISOString());
  });

  test('`check --workloads` reads every page of pods', async () => {
    const pending = Array.from({ length: 260 }, (_, index) =>
      podObject(`filler-${index}`, 'w2', { owner: 'Job/filler' }),
    );
    await create(lab, pending, { podStatus: false });
    await eventually(async () => {
      const { report } = await check(lab, auditable(), ['--window', '1s', '--workloads']);
      expect(report.nodes!.workloads!.listed.map(({ name, downSeconds }) => [name, downSeconds])).toEqual([
        ['web', 650],
        ['api', 350],
      ]);
      expect(nodeFindings(report)).toEqual(
        expect.arrayContaining(['workload-slow-failover w1 critical', 'workload-slow-failover lab info']),
      );
    });
  });

  test('`serve` audits on its schedule, exports counts, and keeps an outage that heals as an incident', async () => {
    const cluster = { ...auditable(), workloads: { enabled: true, schedule: '*/2 * * * * *' } };
    const { url, daemon, report } = await serve(lab, cluster);
    await waitFor(async () => (await report()).nodes?.workloads);
    await eventually(async () => {
      const metrics = await request(`${url}/metrics`);
      expect(metrics).toContain('planeprobe_workloads_on_one_node{cluster="lab"} 2');
      expect(metrics).toContain('planeprobe_nodes{cluster="lab",state="not-ready"} 1');
      expect(metrics).not.toMatch(/"(default\/)?web"/);
      expect(await request(`${url}/report`)).toMatch(/Pods on w1[^]*Deployment default\/web/);
    });

    await reshape(lab, 'w1', { since: lostAt + 50_000 });
    await reshape(lab, 'w3', {});
    await eventually(async () =>
      expect(await report()).toMatchObject({
        status: 'ok',
        nodes: { listed: [{ name: 'w1', state: 'recovered', outageSeconds: 20 }] },
      }),
    );
    await waitFor(async () => /id="incidents"[^]*w[13]/.test(await request(`${url}/report`)));
    await daemon.kill();
  });

  test('a large cluster is read as a table, and its observation stays small', async () => {
    const dead = Array.from({ length: 30 }, (_, index) => nodeObject(`dead-${index}`, { ready: 'Unknown' }));
    const well = Array.from({ length: 200 }, (_, index) =>
      nodeObject(`well-${index}`, { diskPressure: index === 199 }),
    );
    await create(lab, [...dead, ...well]);
    await roundWhere(({ nodes }) => nodes?.conditionsRead === 233);
    await reshape(lab, 'w2', { ready: 'Unknown', since: Date.now() });
    await eventually(async () => {
      const { report, added } = await monitor.round();
      expect(report.nodes!.notReady).toBe(31);
      expect(nodeFindings(report)).toEqual(
        expect.arrayContaining([
          'node-many-not-ready lab warning',
          'node-not-ready w2 warning',
          'node-disk-pressure well-199 warning',
        ]),
      );
      expect(JSON.stringify(added.filter(({ source }) => source === 'nodes')).length).toBeLessThan(15_000);
    });
  });

  test('RBAC that denies nodes is a gap', async () => {
    const kubeconfig = lab.kube.kubeconfigFor(lab.kube.ca.issue({ commonName: 'nobody', usage: 'client' }));
    const access = fullAccess(lab);
    await eventually(async () => {
      const denied = monitorOf({ ...access, kubernetes: { ...access.kubernetes, kubeconfig } });
      const { report } = await denied.round();
      denied.close();
      expect([report.nodes, nodeFindings(report)]).toEqual([null, []]);
      expect(report.notMeasured).toContainEqual(
        expect.objectContaining({ source: 'nodes', reason: 'denied' }),
      );
    });
  });
});
