import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { faults, needs, newSshKey, startHostLab, steadyWrites, waitFor, type HostLab } from '../lab/index.ts';
import {
  check,
  despiteLoad,
  fullAccess,
  planeprobe,
  suspect,
  troubles,
  writeConfig,
} from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';

describe.runIf(needs('hosts', 'etcd@3.4', 'iperf3', 'node_exporter')).each(['3.5', '3.4'] as const)(
  'masters with etcd %s',
  (etcd) => {
    let lab: HostLab;
    beforeAll(async () => {
      lab = await startHostLab({ etcd, nodeExporter: true });
      await steadyWrites(lab);
    });
    afterAll(() => lab?.stop());

    const withSsh = (change: object) => ({ ...fullAccess(lab), ssh: { ...fullAccess(lab).ssh, ...change } });

    test('loss on one path is reported on that path', async () => {
      await eventually(async () => {
        const undo = await faults.pathLoss(lab.member(1).host, lab.member(3).host, 15);
        const { report } = await check(lab).finally(undo);
        expect(report.findings[0]).toMatchObject({
          id: 'peer-network-loss',
          role: 'cause',
          hosts: ['master-1', 'master-3'],
        });
        expect(report.links.map(({ a, b, ping }) => [a, b, ping!.lost > 0])).toEqual([
          ['master-1', 'master-2', false],
          ['master-1', 'master-3', true],
          ['master-2', 'master-3', false],
        ]);
      });
    });

    // The rest does not depend on etcd's version.
    if (etcd !== '3.5') return;

    test(
      'a clean network is ruled out with enough packets to see 2%, and the hosts are measured',
      { timeout: 240_000 },
      async () => {
        // The smoothed round trips take a while to forget the loss of the test before.
        await eventually(async () => {
          const { report } = await check(lab, fullAccess(lab), []);
          expect(suspect(report, 'network').state, suspect(report, 'network').because).toBe('ruled-out');
          expect(Math.max(...report.links.map(({ ping }) => ping!.lossBoundPercent))).toBeLessThan(2);
          expect(report.notMeasured).toEqual([]);
          const { memory, etcd: process, disk } = report.masters[0];
          expect([memory!.pressurePercent, memory!.oomKills, disk!.path]).toEqual([
            expect.any(Number),
            0,
            '/var/lib/etcd',
          ]);
          expect(process!.anonymousBytes! + process!.fileBytes!).toBeLessThanOrEqual(process!.residentBytes!);
        }, 200_000);
      },
    );

    test('loss on the peer port alone shows in the sockets', async () => {
      await eventually(async () => {
        const [victim] = await lab.followers();
        const undo = await faults.peerPortLoss(victim.host, 20);
        const { report } = await check(lab, fullAccess(lab), []).finally(undo);
        expect(report.findings[0]).toMatchObject({
          id: 'peer-network-loss',
          subject: victim.host.name,
          summary: expect.stringContaining('although ping does not'),
        });
      });
    });

    test('--throughput measures both directions of each pair, and leaves no server', async () => {
      await eventually(async () => {
        const { report } = await check(lab, { ...fullAccess(lab), throughput: { seconds: 1 } }, [
          '--window',
          '1s',
          '--throughput',
        ]);
        const rates = report.links.flatMap(({ throughput }) => [
          throughput?.aToBBitsPerSecond,
          throughput?.bToABitsPerSecond,
        ]);
        expect(rates).toEqual(Array(6).fill(expect.any(Number)));
      });
      for (const { host } of lab.members)
        expect((await host.exec(['ps', '-eo', 'comm'])).stdout).not.toContain('iperf3');
    });

    test('scheduled throughput waits while the cluster is unhealthy', { timeout: 240_000 }, async () => {
      const undo = await faults.stageMemory(lab.member(2).host, { totalMiB: 7680, availableMiB: 200 });
      const service = await serve(lab, {
        ...fullAccess(lab),
        // Low memory must be all that is wrong, and no round may miss it.
        timeout: '10s',
        thresholds: despiteLoad,
        throughput: { enabled: true, seconds: 1, schedule: '* * * * * *' },
      });
      for (let round = 0; round < 5; round++) {
        const report = await service.nextReport();
        expect([troubles(report)[0], report.links[0].throughput]).toEqual([
          'master-memory-low@master-2',
          null,
        ]);
        for (const { host } of lab.members)
          expect((await host.exec(['ps', '-eo', 'comm'])).stdout).not.toContain('iperf3');
      }
      await undo();
      await waitFor(async () => (await service.report()).links.some(({ throughput }) => throughput), {
        timeoutMs: 90_000,
      });
      await service.daemon.kill('SIGTERM');
      await waitFor(
        async () =>
          !(await Promise.all(lab.members.map(({ host }) => host.exec(['ps', '-eo', 'comm'])))).some(
            ({ stdout }) => stdout.includes('iperf3'),
          ),
      );
    });

    test('without SSH, node_exporter gives the memory', async () => {
      await eventually(async () => {
        const { report } = await check(lab, {
          ...fullAccess(lab),
          ssh: undefined,
          nodeExporterUrl: 'http://{host}:9100/metrics',
        });
        expect(suspect(report, 'memory').state).toBe('ruled-out');
        expect(report.masters.map(({ name, etcd: process }) => [name, process!.residentBytes! > 0])).toEqual(
          lab.members.map(({ host }) => [host.name, true]),
        );
        expect(suspect(report, 'network').because).toContain('SSH to the masters would measure loss');
      });
    });

    test('a hashed known_hosts and an agent work, over one connection per host', async () => {
      const knownHosts = join(lab.dir, 'hashed');
      await lab.operator.exec(`cp ${lab.ssh.knownHosts} ${knownHosts}; ssh-keygen -qH -f ${knownHosts}`);
      const logins = () => lab.ssh.daemon(lab.member(1).host).log().split('Accepted publickey').length;
      await eventually(async () => {
        const before = logins();
        const config = writeConfig(lab, withSsh({ key: undefined, knownHosts }));
        const agent = ['ssh-agent', 'sh', '-c', 'ssh-add -q "$0" && exec "$@"', lab.ssh.key];
        const { stdout } = await lab.operator.exec(
          [...agent, ...planeprobe, 'check', '--config', config, '--window', '1s', '-o', 'json'],
          { check: false },
        );
        expect([JSON.parse(stdout).clusters[0].notMeasured, logins() - before]).toEqual([[], 1]);
      });
    });

    test('a refused SSH login spoils only the probes of the hosts', async () => {
      const key = join(lab.dir, 'stranger');
      newSshKey(key);
      await eventually(async () => {
        const { report } = await check(lab, withSsh({ key }));
        expect([report.quorum.held, suspect(report, 'memory').state]).toEqual([true, 'not-measured']);
        expect(new Set(report.notMeasured.map(({ reason }) => reason))).toEqual(new Set(['login']));
      });
    });

    test('a host that is cut off is down, and the others are measured', async () => {
      await eventually(async () => {
        const [victim] = await lab.followers();
        const undo = await faults.partition(lab, victim.host, 'everything');
        const { report } = await check(lab).finally(undo);
        await lab.healthy();
        expect(troubles(report)[0]).toBe(`etcd-member-down@${victim.name}`);
        expect(report.masters.filter(({ memory }) => memory)).toHaveLength(2);
      });
    });

    test('metrics come from a configured URL, or through SSH when the client port serves only gRPC', async () => {
      const member = lab.member(2);
      // Not `restart`, which waits for metrics on the client port.
      member.daemon.argv = [
        ...member.daemon.argv,
        `--listen-client-http-urls=https://127.0.0.1:2382`,
        `--listen-metrics-urls=http://127.0.0.1:2381,http://${member.host.address}:2383`,
      ];
      await member.daemon.restart();
      await lab.healthy();
      const quota = async (cluster: object) =>
        (await check(lab, cluster, ['--window', '1s'])).report.members[1].quotaBytes;
      const alone = { ...fullAccess(lab), ssh: undefined };
      const hosts = [{ address: member.host.address, etcdMetricsUrl: 'http://{host}:2383/metrics' }];
      await eventually(async () => {
        expect([await quota(alone), await quota({ ...alone, hosts }), await quota(fullAccess(lab))]).toEqual([
          null,
          2 ** 31,
          2 ** 31,
        ]);
      });
    });

    // Last, since the lab's known_hosts keeps the old key.
    test('a changed host key is refused, and the printed command fixes it', async () => {
      const knownHosts = join(lab.dir, 'old_hosts');
      await lab.operator.exec(['cp', lab.ssh.knownHosts, knownHosts]);
      await lab.ssh.restart(lab.member(2).host, { newHostKey: true });
      const gap = await eventually(async () => {
        const [gap] = (await check(lab, withSsh({ knownHosts }))).report.notMeasured;
        expect(gap).toMatchObject({
          reason: 'host-key',
          subjects: ['etcd2'],
          detail: expect.stringContaining('differs'),
        });
        return gap;
      });
      await lab.operator.exec(gap.detail.slice(gap.detail.indexOf('ssh-keygen')));
      await eventually(async () => {
        expect((await check(lab, withSsh({ knownHosts }))).report.notMeasured).toEqual([]);
      });
    });
  },
);
