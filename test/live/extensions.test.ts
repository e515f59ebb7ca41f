import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import type { ClusterReport } from '../../src/core/report.ts';
import { faults, needs, repeating, request, startExtensions, startLab, waitFor } from '../lab/index.ts';
import type { Extensions, Lab, Undo } from '../lab/index.ts';
import { check, cli, despiteLoad, fullAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { serve } from '../support/served.ts';

const own = (report: ClusterReport) =>
  troubles(report).filter((it) => /^(webhook|apiservice|etcd-filled)/.test(it));
const found = (report: ClusterReport, subject: string) =>
  report.findings.find((it) => it.subject === subject)!;
const webhook = (report: ClusterReport, name: string) => report.webhooks?.all.find((it) => it.name === name);

describe
  .runIf(needs('lab', 'kube-apiserver', 'kube-apiserver@1.30', 'kubectl'))
  .each(['1.34', '1.30'] as const)('Kubernetes %s', { timeout: 180_000 }, (kubernetes) => {
  let lab: Lab;
  let extensions: Extensions;
  let undos: Undo[] = [];
  const cluster = (thresholds = {}) => ({
    ...fullAccess(lab),
    thresholds: { ...despiteLoad, ...thresholds },
  });
  const checked = async (args: string[] = [], thresholds = {}) =>
    (await check(lab, cluster(thresholds), ['--window', '2s', ...args])).report;
  const keep = async (...faulty: (Undo | Promise<Undo>)[]) => void undos.push(...(await Promise.all(faulty)));

  beforeAll(async () => {
    lab = await startLab({
      members: 1,
      apiservers: 1,
      kubernetes,
      etcdFlags: ['--quota-backend-bytes=33554432'],
      apiserverFlags: ['--etcd-count-metric-poll-period=5s'],
    });
    extensions = await startExtensions(lab);
    await extensions.webhook('quick.lab.example', { type: 'mutating' });
    await extensions.webhook('policy.lab.example', { does: 'deny' });
    await extensions.apiService('well.lab.example');
  }, 180_000);
  afterEach(async () => {
    await Promise.all(undos.map((undo) => undo()));
    undos = [];
  });
  afterAll(() => lab?.stop());

  test('a quick webhook, one that denies and an aggregated API that answers are no fault', async () => {
    await keep(repeating(extensions.write));
    await eventually(async () => {
      const report = await checked();
      expect(webhook(report, 'policy.lab.example')!.denied).toBeGreaterThan(1);
      expect(report.apiServices).toMatchObject([{ name: 'v1beta1.well.lab.example', available: true }]);
      expect([own(report), suspect(report, 'webhooks').state]).toEqual([[], 'ruled-out']);
    });
  });

  test('a slow one leads, live and from pasted metrics, and no caBundle is saved', async () => {
    await keep(
      extensions.webhook('slow.lab.example', { type: 'mutating', afterMs: 1200, timeoutSeconds: 7 }),
    );
    await keep(
      repeating(extensions.write, 0),
      repeating(extensions.write, 100),
      repeating(extensions.write, 200),
    );
    const [before, after, bundle] = ['before.txt', 'after.txt', 'bundle.json'].map((name) =>
      join(lab.dir, name),
    );
    writeFileSync(before, await lab.kube.request('/metrics'));
    await eventually(async () => {
      const report = await checked(['--save', bundle]);
      expect(report.findings[0]).toMatchObject({
        id: 'webhook-slow',
        subject: 'slow.lab.example',
        role: 'cause',
      });
      expect(report.headline).toMatch(
        /is slow now.* slow.lab.example takes 1.\d s a call on writes of podtemplates, \d+% of/,
      );
      expect(report.findings[0].evidence.join()).toContain(
        'Service default/extension, time-out 7 s, failure policy Fail',
      );
      expect(webhook(report, 'slow.lab.example')!.writeSharePercent).toBeGreaterThan(50);
      expect(own(report)).toHaveLength(1);
    });
    expect(readFileSync(bundle, 'utf8')).not.toMatch(/caBundle|LS0tLS1CRUdJT/);

    writeFileSync(after, await lab.kube.request('/metrics'));
    const lead = async (...files: string[]) => {
      const { findings } = JSON.parse((await cli(['analyze', '-o', 'json', ...files])).stdout).clusters[0];
      return [findings[0].subject, findings[0].role];
    };
    expect(await Promise.all([lead(before, after), lead(after)])).toEqual([
      ['slow.lab.example', 'cause'],
      ['slow.lab.example', 'suspected'],
    ]);
  });

  test('one that hangs for longer than the window, and fails open, is waited for', async () => {
    const hanging = { afterMs: 60_000, timeoutSeconds: 8, failurePolicy: 'Ignore' } as const;
    await keep(extensions.webhook('hangs.lab.example', hanging), repeating(extensions.write, 0));
    // Its first call is under way, so no counter knows of it, and ends well after the window.
    const dump = '/debug/api_priority_and_fairness/dump_requests?includeRequestDetails=1';
    const underWay = async () =>
      (await lab.kube.request(dump)).match(/^.*\/podtemplates,.*$/m)?.[0].match(/\d{4}-\S+Z/)?.[0];
    await waitFor(async () => Date.now() - Date.parse((await underWay()) ?? '') > 1000, { intervalMs: 200 });
    const report = await checked();
    expect(own(report)).toEqual(['webhook-failing@hangs.lab.example']);
    expect(found(report, 'hangs.lab.example').summary).toMatch(/took 8(\.\d)? s on average. It fails open/);
  });

  test('one with no pods is named while nobody calls it, as are conversion webhooks and an aggregated API', async () => {
    await keep(
      extensions.webhook('dead.lab.example', { service: 'no-pods' }),
      extensions.apiService('metrics.k8s.io', 'no-pods'),
      repeating(() => extensions.writeConverted('brokens')),
      repeating(() => extensions.writeConverted('slows'), 0),
      repeating(() => extensions.writeConverted('slows'), 100),
    );
    await Promise.all([
      extensions.conversion('brokens', { does: 'error' }),
      extensions.conversion('slows', { afterMs: 900 }),
    ]);
    await waitFor(
      async () => {
        await extensions.write().catch(() => undefined);
        return /calling_webhook_error",name="dead/.test(await lab.kube.request('/metrics'));
      },
      { intervalMs: 500 },
    );
    await eventually(async () => {
      const report = await checked();
      expect(own(report).sort()).toEqual([
        'apiservice-unavailable@v1beta1.metrics.k8s.io',
        'webhook-failing@brokens.lab.example',
        'webhook-failing@dead.lab.example',
        'webhook-slow@slows.lab.example',
      ]);
      expect(found(report, 'dead.lab.example').summary).toContain(
        'Service default/no-pods has no ready endpoints, so writes of podtemplates are refused',
      );
      expect(found(report, 'brokens.lab.example').evidence.join()).toContain(
        'crd/brokens.lab.example calls Service default/extension',
      );
      expect(found(report, 'v1beta1.metrics.k8s.io')).toMatchObject({
        role: 'incidental',
        hosts: ['master-1'],
        summary: expect.stringMatching(
          /\(EndpointsNotFound, Service default\/no-pods\), which breaks discovery, autoscaling/,
        ),
      });
    });
    const table = await cli(['analyze', '-o', 'json', '-'], {
      input: await lab.kube.kubectl(['get', 'apiservices']),
    });
    expect(own(JSON.parse(table.stdout).clusters[0])).toEqual([
      'apiservice-unavailable@v1beta1.metrics.k8s.io',
    ]);
  });

  test('with a kubeconfig alone, serve names a fault that begins, drops what is removed, and remembers it', async () => {
    const service = await serve(lab, { ...cluster(), etcd: undefined, hosts: undefined }, '*/2 * * * * *');
    await keep(() => service.daemon.kill('SIGTERM'), repeating(extensions.write));
    await service.nextReport();
    // The server may still be converting what the test before wrote.
    const added = (report: ClusterReport) => own(report).filter((it) => !/@(?:slows|brokens)\./.test(it));
    const removals = await Promise.all([
      extensions.webhook('broken.lab.example', { does: 'error' }),
      extensions.apiService('gone.lab.example', 'gone'),
    ]);
    const at = await eventually(async () => {
      const report = await service.nextReport();
      expect(added(report)).toEqual([
        'webhook-failing@broken.lab.example',
        'apiservice-unavailable@v1beta1.gone.lab.example',
      ]);
      expect(found(report, 'broken.lab.example').summary).toContain('writes of podtemplates are refused');
      expect(found(report, 'v1beta1.gone.lab.example').next).toContain('delete the APIService');
      return report.observedAt;
    }, 60_000);
    const table = /id="[\w-]*webhooks"[^]*broken.lab.example[^]*default\/extension/;
    expect(await request(`${service.url}/report`)).toMatch(table);
    expect(await request(`${service.url}/metrics`)).toMatch(
      /^planeprobe_webhook_calls_failed\{.*broken.lab.example.*\} [1-9]/m,
    );
    await Promise.all(removals.map((undo) => undo()));
    // Well inside the window of a minute, which still holds the failures.
    await eventually(async () => expect(added(await service.nextReport())).toEqual([]), 40_000);
    await eventually(async () =>
      expect(await request(`${service.url}/report?cluster=lab&at=${at}`)).toMatch(table),
    );
  });

  test('near the quota, the resource with the bytes is named where the server gives sizes', async () => {
    await faults.filledBySecrets(lab, 12);
    await eventually(async () => {
      const report = await checked([], { quotaWarningPercent: 30 });
      const { summary } = report.findings.find(({ id }) => id === 'etcd-filled-by')!;
      expect(report.database.objects[0].resource).not.toBe('secrets');
      if (kubernetes === '1.34') expect(report.headline).toMatch(/quota: secrets hold 12(\.\d)? MB/);
      else expect(summary).toMatch(/gives only counts.*124 serviceaccounts/);
    });
  });
});
