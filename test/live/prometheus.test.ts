import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import { clusterJobs, needs, startLab, startPrometheus, steadyWrites, waitFor } from '../lab/index.ts';
import type { Lab, Prometheus } from '../lab/index.ts';
import { repeating, startExtensions } from '../lab/kubernetes/extensions.ts';
import { cli, despiteLoad, etcdAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';

// A value that would end a careless query, or match more than itself.
const odd = 'prod "eu" \\ .*}';

describe.runIf(needs('lab', 'kube-apiserver', 'prometheus', 'node_exporter'))('a Prometheus', () => {
  let lab: Lab;
  let other: Lab;
  let prometheus: Prometheus;
  let dir: string;
  let hosts: { address: string; name: string }[];
  const times: Record<string, number> = {};
  let files = 0;

  function configOf(more: object = {}, selector: string | null = `cluster=${JSON.stringify(odd)}`): string {
    const file = join(dir, `${++files}.yaml`);
    const thresholds = { ...despiteLoad, windowSeconds: 10, elections: 100 };
    const source = { url: prometheus.url, selector: selector ?? undefined, timeout: '1m' };
    writeFileSync(
      file,
      stringify({ clusters: [{ name: 'lab', prometheus: source, hosts, thresholds, ...more }] }),
    );
    return file;
  }

  async function check(args: string[] = [], config = configOf()) {
    const { code, stdout, stderr } = await cli(['check', '--config', config, '-o', 'json', ...args]);
    if (!stdout) throw new Error(stderr);
    return { code, report: JSON.parse(stdout).clusters[0] as ClusterReport };
  }

  /** Waits until `check` says so, and notes the time for a look back. */
  async function seen(name: string, assert: (report: ClusterReport) => void) {
    times[name] = await eventually(async () => {
      const { report } = await check();
      if (process.env.SHOW) console.log(name, report.status, report.headline);
      assert(report);
      return Date.parse(report.observedAt);
    }, 90_000);
  }

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'planeprobe-prometheus-'));
    lab = await startLab({ apiservers: 1, nodeExporter: true });
    other = await startLab({ members: 1 });
    hosts = lab.members.map(({ host: { address, name } }) => ({ address, name }));
    const [etcd, api, machines] = clusterJobs(lab, { cluster: odd, twin: 'a' });
    // As two replicas of a Prometheus would look from Thanos, with etcd in a second job besides.
    const replica = clusterJobs(lab, { cluster: odd, twin: 'b', job: 'api' })[1]!;
    const again = { ...etcd!, job_name: 'again' };
    const foreign = clusterJobs(other, { cluster: 'staging' })[0]!;
    prometheus = await startPrometheus({
      targets: [],
      prefix: '/metrics-store',
      jobs: [
        etcd!,
        api!,
        machines!,
        { ...replica, job_name: 'replica' },
        again,
        { ...foreign, job_name: 'other' },
      ],
    });
    await waitFor(async () => (await prometheus.query('count_over_time(up[1m]) >= 2')).length === 12, {
      what: 'two scrapes of each target',
      timeoutMs: 90_000,
    });
  }, 240_000);
  afterAll(async () => {
    await Promise.all([lab?.stop(), other?.stop(), prometheus?.stop()]);
    rmSync(dir, { recursive: true, force: true });
  });

  test('a healthy cluster is OK, with each server once, and what it cannot see is not ruled out', async () => {
    const writes = steadyWrites(lab);
    await seen('before', (report) => {
      expect(report.status, report.headline).toBe('ok');
      expect(report.members.map(({ id }) => id).sort()).toEqual(lab.members.map(({ id }) => id).sort());
      expect(report.members.every(({ fsync }) => fsync?.count)).toBe(true);
      expect(report.traffic).toHaveLength(1);
      expect(report.masters.map(({ name, memory }) => memory && name)).toEqual(hosts.map(({ name }) => name));
      for (const id of ['network', 'apiserver']) expect(suspect(report, id).state).not.toBe('ruled-out');
    }).finally(async () => (await writes).stop());
    if (process.env.SHOW) console.log((await cli(['check', '--config', configOf()])).stdout);
  }, 120_000);

  test('several clusters are refused, by their label or by their members', async () => {
    const { code, report } = await check([], configOf({}, null));
    expect([code, report.members]).toEqual([3, []]);
    expect(report.headline).toMatch(/several clusters .*cluster="staging"/);
  });

  test('it fills the gap of a kubeconfig, and check-config tries it', async () => {
    const config = configOf({
      kubernetes: { kubeconfig: lab.kube.kubeconfig, apiServers: [lab.kube.apiserver(1).url] },
    });
    await eventually(async () => {
      const { report } = await check(['--window', '1s'], config);
      expect(report.status, report.headline).toBe('ok');
      expect(report.members.filter(({ fsync }) => fsync)).toHaveLength(3);
      expect(report.apiServers).toMatchObject([{ reads: { failed: 0 } }]);
      const tried = await cli(['check-config', '--config', config]);
      expect(tried.stdout).toMatch(/ok +prometheus/);
    });
  });

  test("another cluster's series are not mixed into a direct measurement", async () => {
    const { code, report } = await check(['--window', '1s'], configOf(etcdAccess(lab), 'cluster=staging'));
    expect([code, report.members.length]).toEqual([3, 3]);
    expect(report.headline).toContain('another cluster');
  });

  test('it names a slow webhook and an aggregated API that is down, and counts no call twice', async () => {
    const extensions = await startExtensions(lab);
    const undos = [
      await extensions.webhook('slow.lab.example', { afterMs: 1200 }),
      await extensions.apiService('gone.lab.example', 'no-pods'),
    ];
    const stops = [1, 2, 3].map(() => repeating(extensions.write, 0));
    await seen('webhook', (report) => {
      expect(troubles(report)).toEqual(
        expect.arrayContaining([
          'webhook-slow@slow.lab.example',
          'apiservice-unavailable@v1beta1.gone.lab.example',
        ]),
      );
      const { calls, spanSeconds } = report.webhooks!.all[0]!;
      expect(calls).toBeLessThanOrEqual(3 * (spanSeconds! / 1.2 + 1));
    }).finally(() => Promise.all([...stops, ...undos].map((undo) => undo())));
    if (process.env.SHOW)
      console.log((await cli(['check', '--config', configOf(), '--at', String(times.webhook)])).stdout);
    await extensions.stop();
  }, 120_000);

  test('it names a frozen member, and then lost quorum', async () => {
    await lab.member(3).freeze();
    await seen('frozen', (report) => expect(troubles(report)).toContain('etcd-member-down@master-3'));
    await lab.member(2).kill();
    await seen('quorum', (report) => expect(report.findings[0]?.id).toBe('etcd-no-quorum'));
  }, 200_000);

  test('after the cluster is gone, --at tells each time apart', async () => {
    await lab.stop();
    const at = (name: string) => check(['--at', new Date(times[name]!).toISOString()]);
    expect((await at('before')).code).toBe(0);
    expect(troubles((await at('webhook')).report)).toContain('webhook-slow@slow.lab.example');

    const { code, report } = await at('frozen');
    expect(code).toBe(2);
    expect(report.headline).toMatch(/^As of .* UTC: .*etcd on master-3 is down/);
    // The query in the evidence gives the failed scrape.
    const [query] = report.findings.flatMap(({ evidence }) =>
      evidence.flatMap((line) => /up\{.*\}/.exec(line) ?? []),
    );
    expect(await prometheus.query(query!)).toMatchObject([{ labels: { cluster: odd }, value: 0 }]);
    if (process.env.SHOW)
      console.log((await cli(['check', '--config', configOf(), '--at', String(times.frozen)])).stdout);

    await seen('gone', ({ status, headline }) => expect(status, headline).toBe('unknown'));
    const early = await check(['--at', '-8h']);
    expect([early.code, early.report.headline]).toEqual([3, expect.stringContaining('has no data')]);
    if (process.env.SHOW)
      console.log((await cli(['check', '--prometheus', prometheus.url, '--at', '-8h'])).stdout);
  }, 120_000);
});
