import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { faults, needs, slowRequests, startNodeLab, type NodeLab } from '../lab/index.ts';
import { check, etcdAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';

describe.runIf(needs('nodes', 'etcd@3.4')).each(['3.5', '3.4'] as const)(
  'static pods with etcd %s',
  (etcd) => {
    let lab: NodeLab;
    beforeAll(async () => {
      // Kubernetes 1.34 needs etcd 3.5.
      lab = await startNodeLab(
        etcd === '3.5' ? { etcdPods: true } : { etcd, kubernetes: '1.30', members: 1 },
      );
    });
    afterAll(() => lab?.stop());

    const withKubeconfig = (kubeconfig = lab.kube.kubeconfig) => ({
      ...etcdAccess(lab),
      kubernetes: { kubeconfig },
    });

    test(
      "each API server is found and joined to its member, and restart counts equal kubectl's",
      { timeout: 300_000 },
      async () => {
        const victim = lab.kube.apiservers.at(-1)!;
        await faults.crashedApiServer(lab, victim);
        await eventually(async () => {
          const { report } = await check(lab, withKubeconfig());
          const table = await lab.kube.kubectl([
            'get',
            'pods',
            '-n',
            'kube-system',
            '-l',
            'component=kube-apiserver',
            '--no-headers',
          ]);
          const rows = table
            .trim()
            .split('\n')
            .map((row) => row.split(/ +/));
          expect(
            report.apiServers.map(({ subject, restartsTotal }) => [
              `kube-apiserver-${subject}`,
              restartsTotal,
            ]),
          ).toEqual(rows.map((row) => [row[0], Number(row[3])]));
          expect(report.members.map(({ host }) => host)).toEqual(
            report.apiServers.map(({ subject }) => subject),
          );
          expect(report.apiServers.at(-1)).toMatchObject({
            url: victim.url,
            state: 'up',
            lastRestartReason: 'Error',
          });
          // One kill that it got over is what a rolling restart looks like too.
          expect(report.findings.find(({ id }) => id === 'apiserver-restarting')).toMatchObject({
            subject: report.apiServers.at(-1)!.subject,
            severity: 'info',
          });
          expect(report.database.objects.map(({ resource }) => resource)).toContain(
            'clusterroles.rbac.authorization.k8s.io',
          );
        });
      },
    );

    // The rest does not depend on etcd's version.
    if (etcd !== '3.5') return;

    test("etcd's pod log is read through the API, each line once", async () => {
      // A window that forgets no line while the test runs.
      const cluster = { ...withKubeconfig(), thresholds: { windowSeconds: 600 } };
      const service = await serve(lab, cluster, '*/2 * * * * *');
      await service.nextReport();
      await slowRequests(lab, { member: lab.member(2), count: 4, kind: 'range' });
      const large = lab
        .member(2)
        .slowRequestLines()
        .filter((line) => /size:\d{7}/.test(JSON.stringify(line))).length;
      await service.nextReport();
      await service.nextReport();
      await eventually(async () => {
        const { slowRequests: seen, notMeasured } = await service.nextReport();
        expect(notMeasured.filter(({ source }) => source === 'etcd-log')).toEqual([]);
        const lists = seen.groups.find(
          ({ verb, resource }) => verb === 'LIST' && resource === 'blobs.lab.example',
        );
        expect([large > 0, lists?.count]).toEqual([true, large]);
      });
      await service.daemon.kill('SIGTERM');
    });

    test('an RBAC denial is named, and spoils only its own probes', async () => {
      const nobody = lab.kube.kubeconfigFor(lab.kube.ca.issue({ commonName: 'nobody' }));
      await eventually(async () => {
        const { report } = await check(lab, withKubeconfig(nobody));
        expect([report.quorum.held, report.apiServers[0].state, suspect(report, 'apiserver').state]).toEqual([
          true,
          'up',
          'not-measured',
        ]);
        expect(report.findings.find(({ id }) => id === 'probe-failing')!.evidence).toContainEqual(
          expect.stringContaining('RBAC denies GET /api/v1/namespaces/default'),
        );
      });
    });

    test('an OOM kill is named on its master', { timeout: 300_000 }, async () => {
      await faults.oomKilledApiServer(lab, lab.kube.apiserver(2));
      await eventually(async () => {
        const { report } = await check(lab, withKubeconfig());
        expect(troubles(report)[0]).toBe('apiserver-oom-killed@cp-2');
      });
    });

    test("when the kubeconfig's own server is frozen, the others are still found and measured", async () => {
      await eventually(async () => {
        const { daemon } = lab.kube.apiserver(1);
        daemon.freeze();
        const { report } = await check(lab, withKubeconfig()).finally(() => daemon.thaw());
        expect(report.apiServers.map(({ subject, state }) => `${subject} ${state}`)).toEqual([
          'cp-1 unknown',
          'cp-2 up',
          'cp-3 up',
        ]);
        expect(troubles(report)).toContain('apiserver-down@cp-1');
      });
    });
  },
);
