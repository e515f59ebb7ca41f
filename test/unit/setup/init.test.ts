import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../../src/app/config/schema.ts';
import { configText, exampleEtcd } from '../../../src/app/setup/config-text.ts';
import { cli } from '../../support/cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'planeprobe-init-'));
afterAll(() => rmSync(folder, { recursive: true }));

test.each([undefined, { user: 'ops' }])(
  'every setting that is commented out is valid, with ssh %o',
  (ssh) => {
    const text = configText({ name: 'default', etcd: exampleEtcd, ssh }, 'schema.json');
    const active = configSchema.parse(parse(text));
    expect(active.clusters[0]).toMatchObject({ etcd: exampleEtcd, local: false });
    const all = configSchema.parse(parse(text.replace(/^( *)# (?!yaml-)/gm, '$1')));
    expect(all.clusters[0]).toMatchObject({ local: true, kubernetes: {}, ssh: { sudo: true, jump: {} } });
  },
);

test('any path comes back as it was', () => {
  const path = fc.string({ unit: fc.constantFrom(...'a/ #:"\'\n\t,[]{}*é'), minLength: 1, maxLength: 120 });
  const property = fc.property(path, (key) => {
    const text = configText({ name: 'default', etcd: { ...exampleEtcd, key } }, 'schema.json');
    expect(parse(text).clusters[0].etcd.key).toBe(key);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('init takes the flags, leaves the password out, and replaces no file', async () => {
  const file = join(folder, 'planeprobe.yaml');
  // As the shell leaves it for `init > planeprobe.yaml`.
  writeFileSync(file, '');
  const first = await cli([
    'init',
    file,
    '--endpoints',
    '127.0.0.1:1,127.0.0.1:2',
    '--user',
    'reader:hunter2',
  ]);
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('etcd-password') });
  const text = readFileSync(file, 'utf8');
  expect(text).not.toContain('hunter2');
  expect(parse(text).clusters[0].etcd).toEqual({
    endpoints: ['http://127.0.0.1:1', 'http://127.0.0.1:2'],
    user: 'reader',
    passwordFile: 'etcd-password',
  });
  expect(await cli(['init', file])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('is left as it is'),
  });
  expect(readFileSync(file, 'utf8')).toBe(text);
});

test('init names a file beside the config relative to it, and any other in full', async () => {
  const [file, kubeconfig] = [join(folder, 'beside.yaml'), join(folder, 'admin.conf')];
  writeFileSync(kubeconfig, '');
  const flags = ['--endpoints', '127.0.0.1:1', '--kubeconfig', relative('.', kubeconfig)];
  await cli(['init', file, ...flags]);
  expect(readFileSync(file, 'utf8')).toContain('kubeconfig: admin.conf');
  expect((await cli(['init', '-', ...flags])).stdout).toContain(`kubeconfig: ${kubeconfig}`);
});

test('check-config exits 3 for a bad config, and 2 with a way to fix an etcd that cannot be asked', async () => {
  const file = join(folder, 'bad.yaml');
  writeFileSync(file, 'clusters:\n  - name: a\n    etcd: { endpoint: 127.0.0.1:1 }\n');
  const bad = await cli(['check-config', '--config', file]);
  expect(bad).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/bad\.yaml:3.*did you mean endpoints/),
  });
  const closed = await cli(['check-config', '--endpoints', '127.0.0.1:1']);
  expect(closed).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/connection refused\n +Fix: See that etcd runs/),
  });
});

test('check-config says that serve would not start off loopback with no login', async () => {
  const file = join(folder, 'service.yaml');
  writeFileSync(file, 'listen: ":9847"\nclusters: [{ name: a, etcd: { endpoints: [127.0.0.1:1] } }]\n');
  const { stdout } = await cli(['check-config', '--config', file]);
  expect(stdout).toMatch(/serve would not start with this config\.\n +FAIL +With no login/);
});
