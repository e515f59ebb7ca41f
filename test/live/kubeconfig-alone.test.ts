import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { openAccess } from '../../src/access/open.ts';
import { configSchema } from '../../src/app/config/schema.ts';
import { datastoreReady } from '../../src/features/datastore/probes.ts';
import { faults, needs, startLab, type Lab } from '../lab/index.ts';
import { check, cli, despiteLoad, suspect, troubles } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { httpRelay } from '../support/misbehaving.ts';

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl'))('a kubeconfig alone', () => {
  let lab: Lab;
  let kubeconfig: string;
  const alone = (file = kubeconfig) => ({
    name: 'lab',
    kubernetes: { kubeconfig: file },
    thresholds: despiteLoad,
  });

  beforeAll(async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
    const content = parse(readFileSync(lab.kube.kubeconfig, 'utf8'));
    content.contexts.push({ ...content.contexts[0], name: 'admin@prod' });
    // As PowerShell saves it.
    writeFileSync((kubeconfig = join(lab.dir, 'utf16.kubeconfig')), `\ufeff${stringify(content)}`, 'utf16le');
  });
  afterAll(() => lab?.stop());

  test('a healthy cluster exits 0, and what needs more access is not ruled out', async () => {
    const { code, report } = await eventually(async () => {
      const result = await check(lab, alone());
      expect(result.report.status, result.report.headline).toBe('ok');
      expect(result.report.datastore.servers[0]?.reads?.count).toBeGreaterThan(0);
      return result;
    });
    expect(code).toBe(0);
    expect(report.members).toEqual([]);
    expect(report.datastore).toMatchObject({
      sql: false,
      sizeBytes: expect.any(Number),
      servers: [{ answers: true }],
    });
    expect(report.notMeasured.filter(({ source }) => source.startsWith('etcd'))).toEqual([]);
    for (const id of ['disk', 'database', 'network', 'memory', 'cpu'])
      expect(suspect(report, id).state).toBe('not-measured');
    expect(suspect(report, 'disk').because).toContain('--endpoints');
  });

  test('the report, init, check-config and plan take the flags alone', async () => {
    const flags = ['--kubeconfig', kubeconfig, '--context', 'admin@prod'];
    const text = (await cli(['check', ...flags, '--window', '1s'])).stdout.replace(/\s+/g, ' ');
    expect(text).toMatch(/^\w+ admin-prod: /);
    expect(text).toContain(`the context admin@prod at ${lab.kube.apiserver(1).url}`);

    const config = join(lab.dir, 'alone.yaml');
    expect((await cli(['init', config, ...flags])).code).toBe(0);
    await eventually(async () => {
      const { code, stdout } = await cli(['check-config', '--config', config]);
      expect(code, stdout).toBe(0);
      expect(stdout).toContain('etcd.endpoints would add');
    });

    const plan = await cli(['plan', ...flags, '--data-dir', lab.dir]);
    expect(plan.code).toBe(2);
    expect(plan.stdout).toContain('A plan needs access to etcd');
  });

  test('a login that is refused is unknown, and says why', async () => {
    const { code, report } = await check(lab, alone(lab.kube.kubeconfigFor({ token: 'wrong' })), [
      '--window',
      '1s',
    ]);
    expect([code, troubles(report)]).toEqual([3, []]);
    expect(report.headline).toContain('401');
    expect(report.findings.map(({ id }) => id)).toContain('cluster-unreachable');
  });

  test.each([
    ['every read but the first', (read: number) => read > 1, 'unknown'],
    ['the second read alone', (read: number) => read === 2, 'ok'],
  ])('when %s of /metrics times out', async (_name, hangs, status) => {
    let reads = 0;
    const relay = await httpRelay(lab.site.scope, lab.member(1).host.address, (path) =>
      path === '/metrics' && hangs(++reads) ? new Promise(() => {}) : lab.kube.request(path),
    );
    const kubernetes = {
      kubeconfig: lab.kube.kubeconfigFor({ token: 'any' }, relay.url),
      apiServers: [relay.url],
    };
    const { report } = await check(lab, { ...alone(), kubernetes, timeout: '4s' }, ['--window', '1s']);
    expect([report.status, reads], report.headline).toEqual([status, 3]);
  });

  test('a full etcd is blamed on etcd, until it takes writes again', async () => {
    const undo = await faults.noSpace(lab);
    try {
      await eventually(async () => {
        const { code, report } = await check(lab, alone(), []);
        expect([code, report.findings[0]?.id], report.headline).toEqual([2, 'datastore-refuses-writes']);
      }, 60_000);
    } finally {
      await undo();
    }
    await eventually(async () => expect((await check(lab, alone(), [])).code).toBe(0), 60_000);
  }, 180_000);

  test('a frozen etcd is blamed on etcd', async () => {
    await lab.member(1).freeze();
    try {
      await eventually(async () => {
        const { code, report } = await check(lab, alone());
        expect([code, report.findings[0]?.id], report.headline).toEqual([2, 'datastore-unavailable']);
        expect(report.findings.filter(({ role }) => role === 'cause')).toHaveLength(1);
        expect(suspect(report, 'apiserver').state).not.toBe('implicated');
      }, 30_000);
    } finally {
      await lab.member(1).thaw();
    }
  });
});

// The server repeats the last result of its check of etcd to whoever asks within 250 ms of another.
test.runIf(needs('lab', 'kube-apiserver@1.30'))(
  'on 1.30, an etcd that has just frozen is blamed at once, while others ask for readiness too',
  async () => {
    const lab = await startLab({ members: 1, apiservers: 1, kubernetes: '1.30' });
    onTestFinished(() => lab.stop());
    const access = await openAccess(
      configSchema.parse({ clusters: [{ name: 'lab', kubernetes: { kubeconfig: lab.kube.kubeconfig } }] })
        .clusters[0],
    );
    onTestFinished(() => access.close());
    const server = lab.kube.apiserver(1).url;
    await access.kube!.get('/version');
    await lab.member(1).freeze();
    onTestFinished(() => lab.member(1).thaw());
    // Of two checks at once, one gets the result from before the freeze.
    const context = {
      access,
      config: { timeout: 5000 },
      topology: { apiServers: [{ id: 'a', url: server }] },
    };
    const results = await Promise.all([1, 2].map(() => datastoreReady.start([])(context as never)));
    const failed = { value: { failure: expect.stringContaining('etcd') } };
    expect(results.flat()).toMatchObject([failed, failed]);
  },
  180_000,
);
