import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import { clusterJobs, needs, startLab, startPrometheus, steadyWrites, waitFor } from '../lab/index.ts';
import type { Lab, Prometheus } from '../lab/index.ts';
import { repeating, startExtensions } from '../lab/kubernetes/extensions.ts';
import { stores } from '../lab/monitoring.ts';
import type { Store } from '../lab/monitoring.ts';
import { program } from '../lab/programs/find.ts';
import { cli, despiteLoad, etcdAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';

// A value that would end a careless query, or match more than itself.
const odd = 'prod "eu" \\ .*}';
const whole = `cluster=${JSON.stringify(odd)}`;
/** The same API server without its buckets or its etcd, beside an application's etcd. */
const sparse = 'cluster="sparse"';

/** A scrape times out after this long too. At 3 s, the stores together could keep a busy API server from ever answering. */
const scrapeMs = 6000;
const every = `${scrapeMs / 1000}s`;
const thresholds = { ...despiteLoad, windowSeconds: 15, elections: 100 };
/** Each of them costs another scrape of the API server, so one store has the replica and another the sparse cluster. */
const [withReplica, withSparse] = ['prometheus', 'prometheus@3'] as const;

/** The default scheduler, scraped by address and by name, and a second one with a lease of its own. */
function schedulersJob(lab: Lab) {
  const [first, second] = ['kube-scheduler', 'second'].map((lease, index) => {
    const { host } = lab.member(index + 1);
    host.spawn([
      program('kube-scheduler'),
      `--kubeconfig=${lab.kube.kubeconfig}`,
      `--bind-address=${host.address}`,
      `--leader-elect-resource-name=${lease}`,
      '--leader-elect-lease-duration=120s',
      '--leader-elect-renew-deadline=100s',
      '--authorization-always-allow-paths=/metrics',
    ]);
    return `${host.address}:10259`;
  });
  return {
    job_name: 'schedulers',
    scheme: 'https',
    scrape_interval: every,
    tls_config: { insecure_skip_verify: true },
    static_configs: [
      { targets: [first, second], labels: { cluster: odd } },
      { targets: [first], labels: { cluster: odd, instance: 'server-one:10259' } },
    ],
  };
}

function jobsOf(lab: Lab, other: Lab, store: Store) {
  const [etcd, api, machines] = clusterJobs(lab, { cluster: odd, twin: 'a' }, every);
  // As two replicas of a Prometheus would look from Thanos.
  const replica = clusterJobs(lab, { cluster: odd, twin: 'b', job: 'api' }, every)[1]!;
  // As kube-prometheus has it: more often than /metrics, and under the same labels.
  const slis = {
    ...clusterJobs(lab, { cluster: odd, twin: 'a', job: 'api' })[1],
    job_name: 'slis',
    metrics_path: '/metrics/slis',
    scrape_interval: '2s',
    metric_relabel_configs: [{ action: 'drop', source_labels: ['__name__'], regex: 'process_.*' }],
  };
  const noBuckets = {
    ...clusterJobs(lab, { cluster: 'sparse' }, every)[1],
    job_name: 'no-buckets',
    metric_relabel_configs: [{ action: 'drop', source_labels: ['__name__'], regex: '.*_bucket' }],
  };
  const ofOther = (cluster: string, job_name: string) => ({
    ...clusterJobs(other, { cluster })[0],
    job_name,
    scrape_interval: every,
  });
  return [
    { ...etcd!, scrape_interval: '3s' },
    ...[api!, machines!, slis],
    { ...etcd!, job_name: 'again', scrape_interval: every },
    ofOther('staging', 'other'),
    ...(store === withSparse ? [noBuckets, ofOther('sparse', 'application')] : []),
    ...(store === withReplica ? [{ ...replica, job_name: 'replica' }] : []),
  ];
}

const programs = ['kube-apiserver', 'kube-scheduler', 'node_exporter', ...stores] as const;

describe.runIf(needs('lab', ...programs))('Prometheus 2, Prometheus 3 and VictoriaMetrics', () => {
  let lab: Lab;
  let other: Lab;
  let dir: string;
  let hosts: { address: string; name: string }[];
  let stopKubelet: () => Promise<void>;
  const servers = {} as Record<Store, Prometheus>;
  const times: Record<string, number> = {};
  let files = 0;

  function configOf(store: Store, selector: string | null = whole, more: object = {}): string {
    const file = join(dir, `${++files}.yaml`);
    const source = { url: servers[store].url, selector: selector ?? undefined, timeout: '1m' };
    writeFileSync(
      file,
      stringify({ clusters: [{ name: 'lab', prometheus: source, hosts, thresholds, ...more }] }),
    );
    return file;
  }

  async function check(config: string, args: string[] = []) {
    const { code, stdout, stderr } = await cli(['check', '--config', config, '-o', 'json', ...args]);
    if (!stdout) throw new Error(stderr);
    return { code, report: JSON.parse(stdout).clusters[0] as ClusterReport };
  }

  /**
   * Waits until `check` says so from each store, and notes the time for a look back. A look back also sees the scrape
   * that was under way at that time, so the verdict must hold past it.
   */
  async function seen(name: string, assert: (report: ClusterReport) => void, selector = whole, more = {}) {
    async function observed(store: Store) {
      const { report } = await check(configOf(store, selector, more));
      assert(report);
      return Date.parse(report.observedAt);
    }
    async function held(store: Store) {
      times[`${store} ${name}`] = await eventually(async () => {
        const since = await observed(store);
        await sleep(scrapeMs);
        await observed(store);
        return since;
      }, 180_000).catch((cause) => Promise.reject(new Error(`${store}: ${cause.message}`, { cause })));
    }
    await Promise.all((selector === sparse ? [withSparse] : stores).map(held));
  }

  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'planeprobe-prometheus-'));
    lab = await startLab({ apiservers: 1, nodeExporter: true });
    other = await startLab({ members: 1 });
    hosts = lab.members.map(({ host: { address, name } }) => ({ address, name }));
    const schedulers = schedulersJob(lab);
    const jobs = (store: Store) => [...jobsOf(lab, other, store), schedulers];
    for (const store of stores)
      servers[store] = await startPrometheus({
        store,
        targets: [],
        prefix: '/metrics-store',
        jobs: jobs(store),
      });
    for (const store of stores) {
      const targets = jobs(store).flatMap((job) => job.static_configs.flatMap((it) => it.targets));
      const scraped = async () => (await servers[store].query('sum_over_time(up[5m]) >= 2')).length;
      // The two jobs with the same labels share one series.
      await waitFor(async () => (await scraped()) === targets.length - 1, {
        what: `two scrapes of each target by ${store}`,
        timeoutMs: 120_000,
      });
    }
  }, 300_000);
  afterAll(async () => {
    await stopKubelet?.();
    await Promise.all([lab, other, ...Object.values(servers)].map((it) => it?.stop()));
    rmSync(dir, { recursive: true, force: true });
  });

  test('a scrape does not show that a server is ready, and that alone is no fault', async () => {
    await eventually(async () => {
      const { report } = await check(configOf('prometheus'));
      expect([report.status, report.apiServers[0]?.state], report.headline).toEqual(['ok', 'unknown']);
    }).finally(() => (stopKubelet = repeating(() => lab.kube.request('/readyz'), 500)));
  });

  test('a healthy cluster is OK, with each server once, and what it cannot see is not ruled out', async () => {
    const writes = steadyWrites(lab);
    await seen('before', (report) => {
      expect(report.status, report.headline).toBe('ok');
      expect(report.members.map(({ id }) => id).sort()).toEqual(lab.members.map(({ id }) => id).sort());
      expect(report.members.every(({ fsync }) => fsync?.count)).toBe(true);
      expect(report.apiServers).toMatchObject([{ state: 'up' }]);
      expect(report.traffic).toHaveLength(1);
      expect(report.controllers).toMatchObject([{ name: 'kube-scheduler', lease: { state: 'held' } }]);
      expect(report.masters.map(({ name, memory }) => memory && name)).toEqual(hosts.map(({ name }) => name));
      for (const id of ['network', 'apiserver']) expect(suspect(report, id).state).not.toBe('ruled-out');
    }).finally(async () => (await writes).stop());
  }, 400_000);

  test.each(stores)('%s: several clusters are refused', async (store) => {
    const { code, report } = await check(configOf(store, null));
    expect([code, report.members]).toEqual([3, []]);
    expect(report.headline).toMatch(/several clusters .*cluster="staging"/);
  });

  test('it fills the gap of a kubeconfig, and check-config tries it', async () => {
    const config = configOf('prometheus', whole, {
      kubernetes: { kubeconfig: lab.kube.kubeconfig, apiServers: [lab.kube.apiserver(1).url] },
    });
    await eventually(async () => {
      const { report } = await check(config, ['--window', '1s']);
      expect(report.status, report.headline).toBe('ok');
      expect(report.members.filter(({ fsync }) => fsync)).toHaveLength(3);
      expect(report.apiServers).toMatchObject([{ reads: { failed: 0 } }]);
      const tried = await cli(['check-config', '--config', config]);
      expect(tried.stdout).toMatch(/ok +prometheus/);
    });
  });

  test("another cluster's series are not mixed into a direct measurement", async () => {
    const config = configOf('prometheus', 'cluster=staging', etcdAccess(lab));
    const { code, report } = await check(config, ['--window', '1s']);
    expect([code, report.members.length]).toEqual([3, 3]);
    expect(report.headline).toContain('another cluster');
  });

  test("an application's etcd is not the control plane's, even when it dies", async () => {
    await other.member(1).kill();
    await waitFor(async () => (await servers[withSparse].query('up{job="application"} == 0')).length > 0);
    await seen(
      'application',
      ({ status, members, headline }) => expect([status, members], headline).toEqual(['ok', []]),
      sparse,
    );
  });

  test('failing writes show at any moment between two scrapes, and without buckets', async () => {
    const extensions = await startExtensions(lab);
    const undo = await extensions.webhook('broken.lab.example', { does: 'error' });
    const stop = repeating(extensions.write, 100);
    const strict = { thresholds: { ...thresholds, apiBadRequests: 10 } };
    const failing = (report: ClusterReport) => {
      expect(troubles(report)).toContain('webhook-failing@broken.lab.example');
      expect(report.outcomes).toContainEqual(
        expect.objectContaining({ state: 'failing', detail: expect.stringContaining('POST podtemplates') }),
      );
    };
    try {
      await Promise.all([seen('failing', failing, whole, strict), seen('sparse', failing, sparse, strict)]);
    } finally {
      await Promise.all([stop(), undo(), extensions.stop()]);
    }
    for (const store of stores) {
      for (const laterMs of [2000, 4000]) {
        const at = new Date(times[`${store} failing`]! + laterMs).toISOString();
        failing((await check(configOf(store, whole, strict), ['--at', at])).report);
      }
    }
  }, 400_000);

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
      const { calls, spanSeconds } = report.webhooks!.all.find(({ name }) => name === 'slow.lab.example')!;
      expect(calls).toBeLessThanOrEqual(3 * (spanSeconds! / 1.2 + 1));
    }).finally(() => Promise.all([...stops, ...undos].map((undo) => undo())));
    await extensions.stop();
  }, 400_000);

  test('it names a frozen member, then lost quorum, and a server that is scraped but not ready', async () => {
    await lab.member(3).freeze();
    await seen('frozen', (report) => expect(troubles(report)).toContain('etcd-member-down@master-3'));
    await lab.member(2).kill();
    await seen('quorum', (report) => {
      expect(report.findings[0]?.id).toBe('etcd-no-quorum');
      expect(report.apiServers[0]?.state).not.toBe('up');
    });
  }, 400_000);

  test.each(stores)(
    '%s: after the cluster is gone, --at tells each time apart',
    async (store) => {
      await lab.stop();
      const at = (name: string) =>
        check(configOf(store), ['--at', new Date(times[`${store} ${name}`]!).toISOString()]);
      const before = await at('before');
      expect(before.code, before.report.headline).toBe(0);
      expect(troubles((await at('webhook')).report)).toContain('webhook-slow@slow.lab.example');

      const { code, report } = await at('frozen');
      expect(code).toBe(2);
      expect(report.headline).toMatch(/^As of .* UTC: .*etcd on master-3 is down/);
      // The query in the evidence gives the failed scrape.
      const [query] = report.findings.flatMap(({ evidence }) =>
        evidence.flatMap((line) => /up\{.*\}/.exec(line) ?? []),
      );
      expect(await servers[store].query(query!)).toMatchObject([{ labels: { cluster: odd }, value: 0 }]);

      const early = await check(configOf(store), ['--at', '-8h']);
      expect([early.code, early.report.headline]).toEqual([3, expect.stringContaining('has no data')]);
    },
    120_000,
  );

  test('when nothing answers its scrapes, the status is unknown', async () => {
    await seen('gone', ({ status, headline }) => expect(status, headline).toBe('unknown'));
  }, 400_000);
});
