import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { eventually } from '../support/eventually.ts';
import { blackHole, httpRelay } from '../support/misbehaving.ts';
import { clusterOf, Served, usageOf } from '../support/served.ts';

// What a fault takes away must be gone by the second round, with no old value in place of a new one. What needs an
// answer from a server is awaited with `soon`, since a stall of the machine can spoil any one round.

const memberIn = (report, name: string) => report.members.find((member) => member.name === name);
const states = (report) => report.members.map(({ state }) => state);

describe.concurrent('serve outlasts', () => {
  describe.runIf(needs('lab')).sequential('what happens to members', () => {
    let lab: Lab;
    let served: Served;
    beforeAll(async () => {
      lab = await startLab();
    });
    afterAll(() => lab?.stop());
    beforeEach(async () => {
      // Whatever a failed test has left.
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
      return served.soon((report) => {
        expect(states(report)).toEqual(lab.members.map(() => 'up'));
        expect(report.quorum.held).toBe(true);
      });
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
      // A restart is marked only if the first start was seen.
      await served.soon((report) => expect(memberIn(report, first.name).startedAt).not.toBeNull());
      const killedAt = new Date().toISOString();
      await first.kill();
      await silent(first.name);
      await served.soon(async ({ quorum }) => {
        expect(quorum.held).toBe(true);
        expect(await served.metric('etcd_member_up', first.name)).toBe(0);
      });
      await second.kill();
      await silent(second.name);
      const lost = await served.soon((report) =>
        expect(report).toMatchObject({ status: 'critical', quorum: { held: false } }),
      );

      for (const member of [first, second]) member.daemon.start();
      const back = await whole();
      expect(await served.recall(lost.observedAt)).toEqual(lost);
      await eventually(async () => {
        const page = await served.text('/report');
        // By the incident's own status: a standing warning's worst round may lie in the outage too.
        const { incidents } = JSON.parse(await served.text('/incidents.json'));
        const critical = incidents.filter(({ status }) => status === 'critical');
        const worst = await Promise.all(critical.map(({ worstAt }) => served.recall(worstAt)));
        // A stall before or after the outage may have made an incident of its own.
        const during = worst.filter(
          ({ observedAt }) => observedAt >= killedAt && observedAt <= back.observedAt,
        );
        expect(during).toMatchObject([{ status: 'critical' }]);
        expect(page).toContain(`etcd restarted on ${first.name}`);
      });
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

  describe.runIf(needs('lab', 'sshd', 'kube-apiserver')).concurrent('what happens on the way to them', () => {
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
      await served.soon((report) => expect(states(report)).toEqual(['up']));

      relay.swallowing = true;
      expect(await served.after(2)).toMatchObject({
        quorum: { held: null },
        members: [{ state: 'unknown', dbSizeBytes: null }],
      });
      expect(await served.metric('etcd_member_up')).toBeUndefined();
      relay.swallowing = false;
      await served.soon((report) => expect(states(report)).toEqual(['up']));

      relay.swallowing = true;
      served.write({ clusters: [{ ...behind, timeout: '1m' }, clusterOf(lab, { name: 'live' })] });
      served.signal('SIGHUP');
      await waitFor(() => served.metric('rounds_total', 'live'));
      const hung = await served.metric('rounds_total', 'lab');
      const live = await served.metric('rounds_total', 'live');
      await waitFor(async () => (await served.metric('rounds_total', 'live'))! >= live! + 3);
      expect(await served.metric('rounds_total', 'lab')).toBeLessThanOrEqual(hung! + 1);
      await waitFor(() => served.metric('rounds_skipped_total', 'lab'));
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
      const served = await new Served(lab, { clusters }).start();
      const measured = ({ masters }) => expect(masters[0].memory.totalBytes).toBeGreaterThan(0);
      await served.soon(measured);
      await lab.ssh.daemon(host).kill();
      expect(await served.after(2)).toMatchObject({ masters: [{ memory: null }] });
      await served.soon((report) => expect(states(report)).toEqual(['up']));
      expect(await served.metric('master_memory_total_bytes')).toBeUndefined();
      await lab.ssh.restart(host);
      await served.soon(measured);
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
      await served.soon((report) => expect(report).toMatchObject(up));

      for (const [spoil, said] of [
        ['401', '401'],
        ['403', 'RBAC'],
        ['410', '410'],
        ['429', '429'],
        ['a drip', 'no answer'],
        ['a reply that never ends', 'no answer'],
      ] as const) {
        relay.spoil = spoil;
        await served.soon((report) => {
          expect(states(report), spoil).toEqual(['up']);
          expect(report.apiServers[0].problem, spoil).toContain(said);
        });
        expect((await served.report()).apiServers[0].state, spoil).not.toBe('up');
        expect(await served.metric('apiserver_up'), spoil).not.toBe(1);
      }
      relay.spoil = null;
      await served.soon(async (report) => {
        expect(report).toMatchObject(up);
        expect(await served.metric('apiserver_up')).toBe(1);
      });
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
        expect((await served.after(2)).members, spoil).toMatchObject([{ slowRequestsTotal: null }]);
        await served.soon((report) => expect(states(report), spoil).toEqual(['up']));
        expect(await served.metric('probe_success', 'etcd-metrics'), spoil).toBe(0);
      }
      // The page was 200 MB.
      expect(usageOf(served.daemon.pid!).residentBytes - residentBytes).toBeLessThan(120e6);
      relay.spoil = null;
      await served.soon(({ members }) => expect(members[0].slowRequestsTotal).not.toBeNull());
      await served.daemon.kill();
    });
  });
});
