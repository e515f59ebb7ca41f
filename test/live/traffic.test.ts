import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { faults, needs, startControllers, startLab, type Lab } from '../lab/index.ts';
import { created, repeating, startExtensions, type Extensions } from '../lab/kubernetes/extensions.ts';
import { check, despiteLoad, fullAccess, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { Served } from '../support/served.ts';

describe.runIf(needs('kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'))(
  'with the account of deploy/rbac',
  { timeout: 300_000 },
  () => {
    let lab: Lab;
    let extensions: Extensions;
    let served: Served;
    let cluster: Record<string, unknown>;

    beforeAll(async () => {
      lab = await startLab({ members: 1, apiservers: 1 });
      await lab.kube.kubectl(['apply', '-k', 'deploy/rbac']);
      const token = (await lab.kube.kubectl(['-n', 'planeprobe', 'create', 'token', 'planeprobe'])).trim();
      const access = fullAccess(lab);
      const kubernetes = { ...access.kubernetes, kubeconfig: lab.kube.kubeconfigFor({ token }) };
      cluster = { ...access, kubernetes, timeout: '10s', thresholds: { ...despiteLoad, apiBadRequests: 10 } };
      [extensions, served] = await Promise.all([
        startExtensions(lab),
        new Served(lab, { schedule: '*/2 * * * * *', clusters: [cluster] }).start(),
      ]);
    }, 300_000);
    afterAll(() => lab?.stop());

    const active = (report, id: string) => report.findings.find((it) => it.id === id && it.cleanRounds === 0);
    const checked = async (window = '3s') => (await check(lab, cluster, ['--window', window])).report;
    /** Asserts the same of `check` and of `serve`. */
    const inBoth = (holds: (report) => void, window?: string) =>
      Promise.all([eventually(async () => holds(await checked(window))), served.steadily(holds)]);
    const clients = (count: number, request: () => Promise<unknown>) => {
      const stops = Array.from({ length: count }, () => repeating(request));
      const stop = () => Promise.all(stops.map((one) => one()));
      onTestFinished(async () => void (await stop()));
      return stop;
    };

    test('without leader election it is OK, and says that the controllers were not measured', async () => {
      await served.steadily((report) => {
        expect(report).toMatchObject({ status: 'ok', controllers: [], traffic: [{ failed: 0 }] });
        expect(report.headline).toMatch(/Not measured: .*controllers/);
      });
    });

    test('slow writes are seen although our own reads are quick, with where the time goes', async () => {
      onTestFinished(await extensions.webhook('slow.lab.example', { afterMs: 1200 }));
      clients(12, extensions.write);
      await inBoth((report) => {
        expect(active(report, 'apiserver-requests-slow').summary).toMatch(
          /POST podtemplates took over 1 s, mostly in admission/,
        );
        expect([report.slow, report.slowThrough]).toEqual([true, ['master-1']]);
      });
      expect(await served.metric('apiserver_request_time_ratio', 'admission')).toBeGreaterThan(0.5);
    });

    test('writes that fail are named with their status, and clear when they work again', async () => {
      const undo = await extensions.webhook('broken.lab.example', { does: 'error' });
      clients(3, extensions.write);
      await inBoth((report) => {
        expect(active(report, 'apiserver-requests-failing').summary).toContain(
          'POST podtemplates failed with 500',
        );
      }).finally(undo);
      await eventually(async () =>
        expect(troubles(await served.after(1)).join()).not.toContain('apiserver-requests'),
      );
    });

    test('requests that the queues turn away count as failed', async () => {
      const flow = '/apis/flowcontrol.apiserver.k8s.io/v1';
      const limited = {
        nominalConcurrencyShares: 0,
        borrowingLimitPercent: 0,
        limitResponse: { type: 'Reject' },
      };
      const metadata = { name: 'narrow' };
      const all = ['*'];
      const rule = {
        subjects: [{ kind: 'User', user: { name: 'greedy' } }],
        resourceRules: [{ verbs: all, apiGroups: all, resources: all, namespaces: all }],
      };
      onTestFinished(
        await created(lab, `${flow}/prioritylevelconfigurations`, {
          metadata,
          spec: { type: 'Limited', limited },
        }),
      );
      const spec = { priorityLevelConfiguration: metadata, matchingPrecedence: 2, rules: [rule] };
      onTestFinished(await created(lab, `${flow}/flowschemas`, { metadata, spec }));
      await lab.kube.kubectl([
        'create',
        'clusterrolebinding',
        'greedy',
        '--clusterrole=cluster-admin',
        '--user=greedy',
      ]);
      const tls = lab.kube.ca.issue({ commonName: 'greedy', usage: 'client' });
      // A write keeps its seat while the webhook waits.
      onTestFinished(await extensions.webhook('holding.lab.example', { afterMs: 800 }));
      const body = JSON.stringify({
        metadata: { generateName: 'greedy-' },
        template: { spec: { containers: [{ name: 'main', image: 'none' }] } },
      });
      clients(6, () =>
        lab.kube.request('/api/v1/namespaces/default/podtemplates', { tls, method: 'POST', body }),
      );
      await eventually(async () => {
        const { evidence } = active(await served.after(1), 'apiserver-requests-failing');
        expect(evidence[0]).toMatch(/POST podtemplates failed with .*429/);
      });
    });

    test('a NotReady node stays so while planeprobe may not list nodes', async () => {
      const long = new Date(Date.now() - 3_600_000).toISOString();
      const ready = { type: 'Ready', status: 'False', lastHeartbeatTime: long, lastTransitionTime: long };
      const remove = await created(lab, '/api/v1/nodes', {
        metadata: { name: 'worker-1' },
        status: { conditions: [ready] },
      });
      // It has only just joined, so it gets no time to start.
      served.write({ clusters: [{ ...cluster, thresholds: { ...despiteLoad, nodeStartSeconds: 1 } }] });
      served.signal('SIGHUP');
      await served.steadily((report) => expect(troubles(report)).toContain('node-not-ready@worker-1'));

      const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/planeprobe';
      const { rules } = await lab.kube.get<{ rules: { resources?: string[] }[] }>(path);
      const grant = (granted: object[]) =>
        lab.kube.request(path, {
          method: 'PUT',
          body: JSON.stringify({ metadata: { name: 'planeprobe' }, rules: granted }),
        });
      await grant(rules.filter(({ resources }) => !resources?.includes('nodes')));
      const [blind, fresh] = await Promise.all([
        served.after(4),
        eventually(async () => {
          const report = await checked('1s');
          expect(report.status).toBe('unknown');
          return report;
        }),
      ]).finally(() => grant(rules));
      expect(blind.findings.find(({ id }) => id === 'node-not-ready').unmeasured).toContain(
        'RBAC denies GET /api/v1/nodes',
      );
      expect(blind.headline).toMatch(/^Seen last, and not measured since: /);
      expect(fresh.headline).toMatch(/^planeprobe could not measure .*RBAC denies/);

      await remove();
      await eventually(async () => expect((await served.after(1)).status).toBe('ok'));
    });

    test('a restart of the API server leaves no warning behind', async () => {
      await lab.kube.apiserver(1).daemon.restart();
      await lab.kube.ready();
      await served.soon(({ status, findings, headline }) => {
        expect(
          [status, findings.find(({ id }) => id === 'apiserver-restarting')?.severity],
          headline,
        ).toEqual(['ok', 'info']);
      });
    });

    test('a lease that keeps changing hands, and a stopped controller manager, are named', async () => {
      const controllers = await startControllers(lab);
      await eventually(async () => {
        const { controllers: seen } = await served.after(1);
        expect(seen.map(({ lease }) => lease.state)).toEqual(['held', 'held']);
      });
      await faults.stoppedController(controllers.manager);
      const { renewTime } = await controllers.manager.lease();
      await faults.changingHands(controllers, 4);
      await inBoth((report) => {
        expect(troubles(report)[0]).toBe('controller-down@kube-controller-manager');
        expect(Date.parse(report.findings[0].began) - Date.parse(renewTime)).toBeLessThan(10_000);
        expect(report.headline).toMatch(
          /kube-controller-manager is down: nobody has renewed its lease since \d/,
        );
        expect(troubles(report)).toContain('controller-lease-lost@kube-scheduler');
      }, '5s');
      expect(await served.metric('controller_up', 'kube-controller-manager')).toBe(0);
    });
  },
);
