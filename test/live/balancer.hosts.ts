import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import type { ClusterReport } from '../../src/core/report.ts';
import { faults, needs, startBalancer, startHostLab, startLab } from '../lab/index.ts';
import type { Balancer, HostLab, Lab, Undo } from '../lab/index.ts';
import { check, despiteLoad, etcdAccess, fullAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';
import { laptopTests } from './balancer/laptop.ts';

const thresholds = { ...despiteLoad, slowApiReadMs: 1500 };
const hop = (report: ClusterReport, part: string) =>
  [...new Set(report.outcomes.filter((it) => it.part === part).map(({ state }) => state))].sort().join();
const lead = (report: ClusterReport) =>
  troubles({ ...report, findings: report.findings.filter(({ cleanRounds }) => cleanRounds === 0) })[0];

describe.runIf(needs('hosts', 'kube-apiserver', 'haproxy'))('three masters behind haproxy', () => {
  let lab: HostLab;
  let balancer: Balancer;
  let service: Awaited<ReturnType<typeof serve>>;
  // No server is named, so planeprobe has to find them while the balancer is at fault.
  const cluster = () => ({
    ...etcdAccess(lab),
    kubernetes: { kubeconfig: balancer.kubeconfig },
    timeout: '5s',
    thresholds,
  });
  const masterOf = (report: ClusterReport, number: number) => report.members[number - 1].subject;

  beforeAll(async () => {
    lab = await startHostLab({ apiservers: 3, ssh: false });
    balancer = await startBalancer(lab);
    service = await serve(lab, cluster(), '*/3 * * * * *');
  }, 1_200_000);
  afterAll(() => lab?.stop());

  /** The same must hold in `check` and in `serve`. */
  async function inBoth(assert: (report: ClusterReport) => void, undo?: Undo) {
    if (undo) onTestFinished(undo);
    await Promise.all([
      eventually(async () => assert((await check(lab, cluster())).report)),
      eventually(async () => assert(await service.report())),
    ]);
  }

  test('a sound balancer is timed and ruled out, and etcd logs nothing of the new connections', async () => {
    // An API server of 1.34 leaves such a line itself, whenever its metrics are read.
    const rejected = () =>
      lab
        .member(1)
        .daemon.log()
        .split('\n')
        .filter((line) => line.includes('rejected connection') && line.includes(`"${lab.operator.address}:`))
        .length;
    await inBoth((report) => {
      expect([lead(report), hop(report, 'client'), hop(report, 'balancer')]).toEqual([undefined, 'ok', 'ok']);
      expect(report.routes[0]).toMatchObject({ to: 'balancer', address: balancer.address, kubeconfig: true });
      expect(report.routes[0].backends).toHaveLength(3);
      expect(report.routes[0].phaseMs.tls).toBeGreaterThan(0);
    });
    await eventually(async () => {
      const before = rejected();
      const { report } = await check(lab, cluster());
      expect([suspect(report, 'balancer').state, rejected()]).toEqual(['ruled-out', before]);
    });
  });

  describe('from a laptop', () => laptopTests(() => ({ lab, balancer })));

  test('a stopped balancer is named, with the servers behind it well', async () => {
    await inBoth(
      (report) => {
        expect([report.status, lead(report)]).toEqual(['critical', `balancer-down@${balancer.address}`]);
        expect(report.headline).toContain(
          `${balancer.address} is down. The API servers behind it are healthy.`,
        );
      },
      await faults.stoppedBalancer(balancer),
    );
  });

  test('a slow balancer is named', async () => {
    await inBoth(
      (report) => {
        expect([lead(report), hop(report, 'apiserver')]).toEqual([`balancer-slow@${balancer.address}`, 'ok']);
        expect(report.headline).toMatch(
          /The balancer is slow: all \d+ new connections .* most of it for TLS/,
        );
      },
      await faults.slowBalancer(balancer, 3000),
    );
  });

  // Other probes take turns of the round robin too, so the share is only near a third.
  const aThird = /\b[2-4]\d% of new connections/;

  test('a dead backend is named, with its share', async () => {
    await inBoth(
      (report) => {
        expect(lead(report)).toBe(`balancer-backend-failing@${balancer.address}`);
        expect(report.headline).toMatch(aThird);
        expect(report.headline).toContain(`none reached ${masterOf(report, 2)}`);
      },
      await faults.deadBackend(balancer, lab.kube.apiserver(2)),
    );
  });

  test('a slow backend is named, with its share', async () => {
    await inBoth(
      (report) => {
        expect(lead(report)).toBe(`balancer-slow@${balancer.address}`);
        expect(report.headline).toMatch(aThird);
        expect(report.headline).toContain(`slow on its way to ${masterOf(report, 3)}:`);
      },
      await faults.slowBackend(balancer, lab.kube.apiserver(3), 3000),
    );
  });

  test.each([6443, 2379])('loss on port %i of one master implicates the network', async (port) => {
    await inBoth(
      (report) => {
        expect(lead(report)).toBe(`client-path-loss@${masterOf(report, 2)}`);
        expect(report.headline).toContain(`to port ${port} of ${masterOf(report, 2)}.`);
        expect(suspect(report, 'network').state).toBe('implicated');
      },
      await faults.portLoss(lab.member(2).host, port, 30),
    );
  });

  test('a frozen API server is named, and that the balancer still sends to it', async () => {
    // Without kubelets there are no Nodes, by which to find a server that has left the `kubernetes` service.
    const named = { kubeconfig: balancer.kubeconfig, apiServers: lab.kube.apiservers.map(({ url }) => url) };
    const assert = (report: ClusterReport) => {
      expect(lead(report)).toBe(`apiserver-down@${masterOf(report, 1)}`);
      expect(report.headline).toMatch(/is frozen.*the balancer still sends to it/);
      expect(report.findings.find(({ id }) => id === 'balancer-backend-failing')?.role).toBe('symptom');
    };
    onTestFinished(await faults.frozenApiServer(lab.kube.apiserver(1)));
    await Promise.all([
      eventually(async () => assert((await check(lab, { ...cluster(), kubernetes: named })).report)),
      eventually(async () => assert(await service.report())),
    ]);
  });
});

describe.runIf(needs('lab', 'kube-apiserver', 'haproxy'))('a single server', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
  });
  afterAll(() => lab?.stop());

  async function checkWith(kubeconfig: string) {
    const access = fullAccess(lab);
    return (await check(lab, { ...access, kubernetes: { ...access.kubernetes, kubeconfig }, thresholds }))
      .report;
  }

  function changed(kubeconfig: string, settings: object): string {
    const config = parse(readFileSync(kubeconfig, 'utf8'));
    Object.assign(config.clusters[0].cluster, settings);
    return lab.site.scope.write('changed-kubeconfig', stringify(config), 0o600);
  }

  test('with no balancer, nothing is said of one', async () => {
    await eventually(async () => {
      const report = await checkWith(lab.kube.kubeconfig);
      expect([troubles(report), hop(report, 'balancer'), suspect(report, 'balancer')]).toEqual([
        [],
        '',
        undefined,
      ]);
      expect(report.routes[0]).toMatchObject({ to: 'apiserver', kubeconfig: true, failed: 0 });
    });
  });

  test("the way goes through the kubeconfig's proxy, whose fault is not the balancer's", async () => {
    const balancer = await startBalancer(lab);
    const allowed = [balancer.address, new URL(lab.kube.apiserver(1).url).host];
    const proxy = createServer().on('connect', ({ url }, near) => {
      if (!allowed.includes(url)) return void near.destroy();
      const [host, port] = url.split(':');
      const far = connect(Number(port), host, () => near.write('HTTP/1.1 200 OK\r\n\r\n'));
      far.on('error', () => near.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
      near
        .on('error', () => far.destroy())
        .pipe(far)
        .pipe(near);
    });
    onTestFinished(() => void proxy.close());
    await new Promise((resolve) => proxy.listen(3128, lab.operator.address, resolve));
    const kubeconfig = changed(balancer.kubeconfig, { 'proxy-url': `http://${lab.operator.address}:3128` });
    await eventually(async () => {
      const report = await checkWith(kubeconfig);
      expect([troubles(report), hop(report, 'balancer')]).toEqual([[], 'ok']);
      expect(report.routes[0].phaseMs).toMatchObject({
        proxy: expect.any(Number),
        firstByte: expect.any(Number),
      });
    });
    await faults.stoppedBalancer(balancer);
    await eventually(async () =>
      expect(lead(await checkWith(kubeconfig))).toBe(`balancer-down@${balancer.address}`),
    );
    proxy.close();
    await eventually(async () =>
      expect(troubles(await checkWith(kubeconfig))).toEqual(['client-dns-or-proxy@planeprobe']),
    );
  });
});
