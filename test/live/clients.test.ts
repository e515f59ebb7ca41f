import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { median } from '../../src/core/numbers.ts';
import type { ClusterReport } from '../../src/core/report.ts';
import { faults, needs, startLab, waitFor, type Lab } from '../lab/index.ts';
import { check, cli, despiteLoad, fullAccess, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { Served } from '../support/served.ts';

const own = (report: ClusterReport) =>
  troubles(report).filter((it) => /^(?:client-overload|apiserver-throttling)@/.test(it));

describe
  .runIf(needs('lab', 'kube-apiserver', 'kube-apiserver@1.30', 'kubectl'))
  .each(['1.34', '1.30'] as const)('the clients of Kubernetes %s', { timeout: 300_000 }, (kubernetes) => {
  let lab: Lab;
  let culprit: faults.Account;
  let victim: faults.Account;
  let folder: string;
  const auditLog = () => join(folder, 'audit.log');
  const access = () => ({ ...fullAccess(lab), thresholds: despiteLoad });
  const running = async (starting: Promise<faults.Client>) => {
    const client = await starting;
    onTestFinished(client.stop);
    return client;
  };
  const analyzeLog = async (from: number): Promise<ClusterReport> => {
    const input = readFileSync(auditLog()).subarray(from).toString();
    return JSON.parse((await cli(['analyze', '-', '-o', 'json'], { input })).stdout).clusters[0];
  };

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'planeprobe-audit-'));
    const apiserverFlags = [...faults.fewSeats, ...faults.auditFlags(auditLog())];
    lab = await startLab({ members: 1, apiservers: 1, kubernetes, apiserverFlags });
    culprit = await faults.serviceAccount(lab, 'backup', 'sync');
    victim = await faults.serviceAccount(lab, 'shop', 'web');
    const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'mirror-5d8f', uid: '1' };
    const body = JSON.stringify({
      metadata: { name: 'mirror-5d8f-x', labels: { 'pod-template-hash': '5d8f' }, ownerReferences: [owner] },
      spec: { serviceAccountName: 'sync', containers: [{ name: 'main', image: 'mirror' }] },
    });
    await lab.kube.request('/api/v1/namespaces/backup/pods', { method: 'POST', body });
  }, 240_000);
  afterAll(async () => {
    await lab?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  test('a chatty client and a burst that hurts nobody stay quiet, live and in the audit log', async () => {
    const path = '/api/v1/namespaces/default';
    const chatty = await running(faults.apiClient(lab, culprit, { path, connections: 2, pauseMs: 20 }));
    await eventually(async () => {
      const from = statSync(auditLog()).size;
      const checking = check(lab, access(), ['--window', '3s']);
      await waitFor(() => readFileSync(auditLog()).includes('dump_requests', from));
      const burst = await faults.apiClient(lab, victim, { path, connections: 40, pauseMs: 60_000 });
      await waitFor(() => burst.answers.length >= 40, { intervalMs: 10 }).finally(burst.stop);
      const { report } = await checking;
      expect(own(report)).toEqual([]);
      expect(report.notMeasured.filter(({ source }) => source === 'apiserver-clients')).toEqual([]);
      const logged = await analyzeLog(from);
      expect([logged.status, logged.findings]).toEqual(['ok', []]);
    });
    expect(chatty.answers.length).toBeGreaterThan(20);
  });

  test('a flood of cached lists is named, and its victim recovers under the remedy', async () => {
    const served = await new Served(lab, { schedule: '*/2 * * * * *', clusters: [access()] }).start();
    onTestFinished(() => served.daemon.kill('SIGTERM'));
    await eventually(async () => {
      const from = statSync(auditLog()).size;
      await served.after(1);
      const calm = readFileSync(auditLog(), 'utf8').slice(from);
      expect([calm.includes('"requestURI":"/metrics"'), calm.includes('dump_requests')]).toEqual([
        true,
        false,
      ]);
    });

    const from = statSync(auditLog()).size;
    await running(faults.listFlood(lab, culprit));
    const path = '/api/v1/namespaces/default/secrets/private-1';
    const reader = await running(faults.apiClient(lab, victim, { path, connections: 2, pauseMs: 20 }));
    const leads = (report: ClusterReport) => {
      expect(report.findings[0], report.headline).toMatchObject({
        id: 'client-overload',
        subject: culprit.user,
        role: 'cause',
        hosts: ['master-1'],
        summary: expect.stringMatching(/lists secrets about [\d.]+ times a second, [\d.]+ MB each/),
        next: expect.stringContaining('Deployment backup/mirror'),
      });
      expect(report.findings.find(({ id }) => id === 'apiserver-throttling')).toMatchObject({
        role: 'symptom',
        evidence: expect.arrayContaining([expect.stringMatching(/held up in workload-low: .*shop:web/)]),
      });
      expect(suspect(report, 'requests').state).toBe('implicated');
      return report;
    };
    const bundle = join(lab.dir, 'bundle.json');
    const report = await eventually(async () =>
      leads((await check(lab, access(), ['--window', '2s', '--save', bundle])).report),
    );
    const { observedAt } = await served.steadily(leads);
    const [page, scrape] = await Promise.all([served.text('/report?cluster=lab'), served.text('/metrics')]);
    expect(page).toMatch(/Top clients[^]*backup:sync[^]*kind: FlowSchema/);
    expect(scrape).toMatch(/^planeprobe_client_load_ratio\{.*backup:sync"/m);
    await eventually(async () =>
      expect((await served.recall(observedAt)).clients[0].user).toBe(culprit.user),
    );
    // The log holds a request only once it has ended.
    const logged = await eventually(async () => {
      const logged = await analyzeLog(from);
      expect(troubles(logged)[0], logged.headline).toBe(`client-overload@${culprit.user}`);
      return logged;
    });
    for (const text of [page, scrape, readFileSync(bundle, 'utf8'), JSON.stringify([report, logged])])
      expect(text).not.toContain('private-');

    const victimMs = async () => {
      const before = reader.answers.length;
      await waitFor(() => reader.answers.length >= before + 10, { timeoutMs: 60_000 });
      return median(reader.answers.slice(before).map(({ ms }) => ms))!;
    };
    const floodedMs = await victimMs();
    const [{ manifest, undo }] = report.clientRemedies;
    await lab.kube.kubectl(['apply', '-f', '-'], { input: manifest });
    await eventually(async () => {
      const { queues } = await served.after(1);
      expect(queues.map(({ level }) => level)).toContainEqual(expect.stringMatching(/^confined-sync-/));
      const { report: after } = await check(lab, access());
      expect(after.findings.find(({ id }) => id === 'apiserver-throttling')?.severity).toBe('info');
      expect(await victimMs()).toBeLessThan(floodedMs / 2);
    });
    await lab.kube.kubectl(undo.split(' ').slice(1));
    expect(await lab.kube.kubectl(['get', 'flowschema,prioritylevelconfiguration'])).not.toContain(
      'confined',
    );
  });

  test('a storm of writes is named', async () => {
    await running(faults.writeStorm(lab, culprit));
    await eventually(async () => {
      const { report } = await check(lab, access());
      expect(troubles(report)[0], report.headline).toBe(`client-overload@${culprit.user}`);
      expect(report.headline).toContain('creates events');
    });
  });

  test('thousands of watches name their resource, and the audit log names their client', async () => {
    const from = statSync(auditLog()).size;
    await running(faults.manyWatches(lab, culprit, { connections: 2100 }));
    await eventually(async () => {
      const { report } = await check(lab, access());
      expect(troubles(report)[0], report.headline).toBe('client-overload@watches of pods');
      expect(report.findings[0].next).toContain('audit log');
    });
    expect((await analyzeLog(from)).findings).toContainEqual(
      expect.objectContaining({
        subject: culprit.user,
        summary: expect.stringContaining('2,100 watches of pods'),
      }),
    );
  });
});
