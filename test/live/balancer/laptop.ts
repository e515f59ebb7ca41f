import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import type { ClusterReport } from '../../../src/core/report.ts';
import { faults, repeating, startExtensions, waitFor } from '../../lab/index.ts';
import type { Balancer, HostLab, NamespaceHost } from '../../lab/index.ts';
import { created } from '../../lab/kubernetes/extensions.ts';
import { despiteLoad, etcdAccess, planeprobe, troubles, writeConfig } from '../../support/cli.ts';

/** Set it higher to look for a verdict that is wrong only now and then. */
const runs = Number(process.env.PLANEPROBE_LAPTOP_RUNS ?? 2);
// Failed requests count as by default, since old ones must not.
const thresholds = { ...despiteLoad, apiBadRequests: undefined };
const flowControl = '/apis/flowcontrol.apiserver.k8s.io/v1';

/** Leaves a different number of 429s in each server's counters. */
async function throttleOnce(lab: HostLab) {
  const account = await faults.serviceAccount(lab, 'old', 'burst');
  const undos = [
    await created(lab, `${flowControl}/prioritylevelconfigurations`, {
      metadata: { name: 'narrow' },
      spec: {
        type: 'Limited',
        limited: { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } },
      },
    }),
    await created(lab, `${flowControl}/flowschemas`, {
      metadata: { name: 'narrow' },
      spec: {
        priorityLevelConfiguration: { name: 'narrow' },
        matchingPrecedence: 500,
        rules: [
          {
            subjects: [{ kind: 'ServiceAccount', serviceAccount: { namespace: 'old', name: 'burst' } }],
            resourceRules: [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], clusterScope: true }],
          },
        ],
      },
    }),
  ];
  for (const [index, via] of lab.kube.apiservers.entries()) {
    const client = await faults.apiClient(lab, account, { path: '/api/v1/namespaces', connections: 60, via });
    const rejected = () => client.answers.filter(({ status }) => status === 429).length;
    await waitFor(() => rejected() > 100 * (index + 1), { what: 'rejected requests' }).finally(client.stop);
  }
  for (const undo of undos.reverse()) await undo();
}

/** `check` from a host that reaches the API servers only through the balancer. */
export function laptopTests(world: () => { lab: HostLab; balancer: Balancer }) {
  let laptop: NamespaceHost;
  const nft = (rules: string) => laptop.exec(['nft', '-f', '-'], { input: `flush ruleset\n${rules}\n` });
  const toMasters = (action: string) =>
    nft(`table inet wall {\nchain out {\ntype filter hook output priority 0\ntcp dport 6443 ${action}\n}\n}`);

  async function check(more: object = {}, kubeconfig = world().balancer.kubeconfig): Promise<ClusterReport> {
    const cluster = { name: 'lab', kubernetes: { kubeconfig }, timeout: '5s', thresholds, ...more };
    const config = writeConfig(world().lab, cluster);
    const argv = [...planeprobe, 'check', '--config', config, '-o', 'json', '--window', '3s'];
    return JSON.parse((await laptop.exec(argv, { check: false })).stdout).clusters[0];
  }

  beforeAll(async () => {
    laptop = await world().lab.addHost('laptop');
    await toMasters('drop');
    await throttleOnce(world().lab);
  }, 180_000);
  afterAll(() => laptop && nft(''));

  test('healthy servers with old 429s are OK every time', { timeout: runs * 60_000 }, async () => {
    const verdicts = [];
    for (let run = 0; run < runs; run++) {
      // Access to etcd must not end the fall-back to the kubeconfig's address.
      const report = await check(run % 2 ? etcdAccess(world().lab) : {});
      const asked = report.apiServers.map(({ id }) => id);
      verdicts.push([report.status === 'ok' || report.headline, asked, report.traffic[0]?.failed]);
    }
    expect(verdicts).toEqual(Array(runs).fill([true, [world().balancer.address], 0]));
  });

  test('a slow webhook is named, although only one server calls it', { timeout: runs * 60_000 }, async () => {
    const extensions = await startExtensions(world().lab);
    const undo = await extensions.webhook('slow.lab.example', { afterMs: 1200 });
    const writers = [0, 100, 200].map((pauseMs) => repeating(extensions.write, pauseMs));
    onTestFinished(async () => {
      for (const stop of [...writers, undo, extensions.stop]) await stop();
    });
    const called = /webhook_admission_duration_seconds_count\{name="slow/;
    await waitFor(async () => called.test(await world().lab.kube.request('/metrics')), { intervalMs: 1000 });
    const named = [];
    for (let run = 0; run < runs; run++) named.push(troubles(await check())[0]);
    expect(named).toEqual(Array(runs).fill('webhook-slow@slow.lab.example'));
  });

  test("without verification, no packet goes to a server's own address", async () => {
    const { lab, balancer } = world();
    const content = parse(readFileSync(balancer.kubeconfig, 'utf8'));
    content.clusters[0].cluster = { server: `https://${balancer.address}`, 'insecure-skip-tls-verify': true };
    await toMasters('counter');
    const report = await check(
      etcdAccess(lab),
      lab.site.scope.write('unverified', stringify(content), 0o600),
    );
    expect(report.apiServers).toMatchObject([{ id: balancer.address, state: 'up' }]);
    expect((await laptop.exec(['nft', 'list', 'ruleset'])).stdout).toContain('counter packets 0 ');
  });
}
