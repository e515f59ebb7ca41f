import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { blackHole, httpRelay } from '../support/misbehaving.ts';
import { clusterOf, Served, usageOf } from '../support/served.ts';

// Each fault must show by the second round, with no old value in place of a new one, and be gone two rounds after it ends.
// Waiting longer would prove less, so when a stalled machine spoils a round, the whole test is made again.
const again = { retry: 3 };

const memberIn = (report, name: string) => report.members.find((member) => member.name === name);
const states = (report) => report.members.map(({ state }) => state);

describe.concurrent('serve outlasts', () => {
  describe.runIf(needs('lab')).sequential('what happens to members', again, () => {
    let lab: Lab;
    let served: Served;
    beforeAll(async () => {
      lab = await startLab();
    });
    afterAll(() => lab?.stop());
    beforeEach(async () => {
      // Whatever a failed attempt has left.
      for (const { daemon } of lab.members) {
        daemon.start();
        daemon.thaw();
      }
      await lab.healthy();
      served = await new Served(lab).start();
      return () => served.daemon.kill();
    });

    async function whole() {
      await lab.healthy();
      const report = await served.after(2);
      expect(states(report)).toEqual(lab.members.map(() => 'up'));
      expect(report.quorum.held).toBe(true);
      return report;
    }

    async function silent(name: string) {
      const report = await served.after(2);
      expect(memberIn(report, name)).toMatchObject({
        state: expect.not.stringMatching(/^up/),
        dbSizeBytes: null,
        revision: null,
      });
      expect(await served.metric('etcd_db_size_bytes', name)).toBeUndefined();
      expect(await served.metric('etcd_slow_requests_total', name)).toBeUndefined();
      return report;
    }

    test('a killed member, then lost quorum, kept as one incident', async () => {
      const [first, second] = await lab.followers();
      await first.kill();
      expect((await silent(first.name)).quorum.held).toBe(true);
      expect(await served.metric('etcd_member_up', first.name)).toBe(0);
      await second.kill();
      const lost = await silent(second.name);
      expect(lost).toMatchObject({ status: 'critical', quorum: { held: false } });

      for (const member of [first, second]) member.daemon.start();
      await whole();
      expect(await served.recall(lost.observedAt)).toEqual(lost);
      const page = await served.text('/report');
      const links = [...page.matchAll(/id="incident-\d+"[^]*?href="report\?[^"]*at=([^"]+)"/g)];
      const worst = await Promise.all(links.map(([, at]) => served.recall(at)));
      expect(worst.filter(({ status }) => status === 'critical')).toHaveLength(1);
      expect(page).toContain(`etcd restarted on ${first.name}`);
    });

    test('a frozen member', async () => {
      const [member] = await lab.followers();
      member.freeze();
      await silent(member.name);
      member.thaw();
      await whole();
    });

    test('a member added, and the one that it replaces removed', async () => {
      const added = await lab.addMember();
      expect(memberIn(await whole(), added.name).id).toBe(added.id);
      const [old] = await lab.followers();
      await lab.removeMember(old);
      expect(memberIn(await whole(), old.name)).toBeUndefined();
      expect(await served.text('/metrics')).not.toContain(`member="${old.name}"`);
    });
  });

  describe
    .runIf(needs('lab', 'sshd', 'kube-apiserver'))
    .concurrent('what happens on the way to them', again, () => {
      let lab: Lab;
      beforeAll(async () => {
        lab = await startLab({ members: 1, ssh: true, apiservers: 1 });
      });
      afterAll(() => lab?.stop());

      test('black-holed connections, which delay no other cluster', async () => {
        const { address } = lab.member(1).host;
        const relay = await blackHole(lab.site.scope, address, 2379);
        const behind = clusterOf(
          lab,
          { hosts: [{ address, etcdEndpoint: `https://${address}:${relay.port}` }] },
          { endpoints: [`https://${address}:${relay.port}`] },
        );
        const served = await new Served(lab, { clusters: [behind] }).start();
        expect(states(await served.after(1))).toEqual(['up']);

        relay.swallowing = true;
        expect(await served.after(2)).toMatchObject({
          quorum: { held: null },
          members: [{ state: 'unknown', dbSizeBytes: null }],
        });
        expect(await served.metric('etcd_member_up')).toBeUndefined();
        relay.swallowing = false;
        expect(states(await served.after(2))).toEqual(['up']);

        relay.swallowing = true;
        served.write({ clusters: [{ ...behind, timeout: '1m' }, clusterOf(lab, { name: 'live' })] });
        served.signal('SIGHUP');
        await waitFor(() => served.metric('rounds_total', 'live'));
        const hung = await served.metric('rounds_total', 'lab');
        await waitFor(async () => (await served.metric('rounds_total', 'live'))! >= 4);
        expect(await served.metric('rounds_total', 'lab')).toBeLessThanOrEqual(hung! + 1);
        expect(await served.metric('rounds_skipped_total', 'lab')).toBeGreaterThan(0);
        await served.daemon.kill();
      });

      test('a first round that hangs', async () => {
        const { address } = lab.member(1).host;
        const relay = await blackHole(lab.site.scope, address, 2379);
        relay.swallowing = true;
        const clusters = [
          clusterOf(lab, { timeout: '1m' }, { endpoints: [`https://${address}:${relay.port}`] }),
        ];
        const served = await new Served(lab, { clusters }).listening();
        expect(await served.text('/healthz')).toBe('ok\n');
        expect(await served.text('/report')).toContain('just started');
        await expect(served.text('/readyz')).rejects.toThrow('answered 503');
        await expect(served.text('/report.json')).rejects.toThrow(/answered 503[^]*"reason": "starting"/);
        expect([await served.metric('rounds_total'), await served.metric('status')]).toEqual([0, undefined]);
        served.signal('SIGTERM');
        await waitFor(() => !served.daemon.running, { timeoutMs: 45_000 });
      });

      test('a restarted sshd', async () => {
        const { user, port, key, knownHosts } = lab.ssh;
        const clusters = [clusterOf(lab, { timeout: '2500ms', ssh: { user, port, key, knownHosts } })];
        const { host } = lab.member(1);
        if (!lab.ssh.daemon(host).running) await lab.ssh.restart(host);
        const served = await new Served(lab, { clusters }).start();
        expect((await served.after(1)).masters[0].memory.totalBytes).toBeGreaterThan(0);
        await lab.ssh.daemon(host).kill();
        expect(await served.after(2)).toMatchObject({
          masters: [{ memory: null }],
          members: [{ state: 'up' }],
        });
        expect(await served.metric('master_memory_total_bytes')).toBeUndefined();
        await lab.ssh.restart(host);
        expect((await served.after(2)).masters[0].memory.totalBytes).toBeGreaterThan(0);
        await served.daemon.kill();
      });

      test('an API server that refuses, drips or never ends its reply', async () => {
        const relay = await httpRelay(lab.site.scope, lab.member(1).host.address, (path) =>
          lab.kube.request(path),
        );
        const kubeconfig = lab.site.scope.write(
          'relay.kubeconfig',
          JSON.stringify({
            clusters: [{ name: 'a', cluster: { server: relay.url, 'insecure-skip-tls-verify': true } }],
            users: [{ name: 'a', user: {} }],
            contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
            'current-context': 'a',
          }),
        );
        const served = await new Served(lab, {
          clusters: [clusterOf(lab, { kubernetes: { kubeconfig, apiServers: [relay.url] } })],
        }).start();
        const up = { members: [{ state: 'up' }], apiServers: [{ state: 'up' }] };
        expect(await served.after(1)).toMatchObject(up);

        for (const [spoil, said] of [
          ['401', '401'],
          ['403', 'RBAC'],
          ['410', '410'],
          ['429', '429'],
          ['a drip', 'no answer'],
          ['a reply that never ends', 'no answer'],
        ] as const) {
          relay.spoil = spoil;
          const report = await served.after(1);
          expect(states(report), spoil).toEqual(['up']);
          expect(report.apiServers[0].state, spoil).not.toBe('up');
          expect(report.apiServers[0].problem, spoil).toContain(said);
          expect(await served.metric('apiserver_up'), spoil).not.toBe(1);
        }
        relay.spoil = null;
        expect(await served.after(2)).toMatchObject(up);
        expect(await served.metric('apiserver_up')).toBe(1);
        await served.daemon.kill();
      });

      test('an oversized or garbled metrics page', async () => {
        const member = lab.member(1);
        const relay = await httpRelay(lab.site.scope, member.host.address, () => member.metrics());
        const served = await new Served(lab, {
          clusters: [clusterOf(lab, {}, { metricsUrl: `${relay.url}/metrics` })],
        }).start();
        const { residentBytes } = usageOf(served.daemon.pid!);
        for (const spoil of ['an oversized reply', 'a garbled reply'] as const) {
          relay.spoil = spoil;
          const report = await served.after(2);
          expect(report.members, spoil).toMatchObject([{ state: 'up', slowRequestsTotal: null }]);
          expect(await served.metric('probe_success', 'etcd-metrics'), spoil).toBe(0);
        }
        // The page was 200 MB.
        expect(usageOf(served.daemon.pid!).residentBytes - residentBytes).toBeLessThan(120e6);
        relay.spoil = null;
        expect((await served.after(2)).members[0].slowRequestsTotal).not.toBeNull();
        await served.daemon.kill();
      });
    });
});
