import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { resolveTarget } from '../../../src/app/cli/target.ts';
import { cli } from '../../support/cli.ts';

const dir = mkdtempSync(join(tmpdir(), 'config-'));
const file = join(dir, 'c.yaml');
afterAll(() => rmSync(dir, { recursive: true }));
afterEach(() => void vi.unstubAllEnvs());

const clean =
  'clusters:\n  - name: prod\n    etcd:\n      endpoints: [http://192.0.2.11:2379, http://192.0.2.12:2379]\n';

function load(content: string | Buffer, options = {}) {
  writeFileSync(file, content);
  return resolveTarget({ config: file, ...options });
}

test.each([
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['CR', clean.replaceAll('\n', '\r')],
  ['a section that is commented out', `${clean}    thresholds:\n#      lossPercent: 2\n`],
  ['a prometheus section that is commented out', `${clean}    prometheus:\n#      url: http://192.0.2.20\n`],
  ['a BOM', `\ufeff${clean}`],
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['a comment and a document marker', `# Production\n---\n\n${clean}\n\n`],
  ['endpoints as for etcdctl', clean.replace(/\[.*\]/, '192.0.2.11:2379, HTTP://192.0.2.12:2379/')],
])('a config with %s means the same', async (_name, content) => {
  expect(await load(content)).toEqual(await load(clean));
});

test.each([
  [
    clean.replace('endpoints', 'endpoint'),
    'c.yaml:4: clusters[0].etcd.endpoint: unknown key; did you mean endpoints?',
  ],
  [`${clean}data_dir: x`, 'c.yaml:5: data_dir: unknown key; did you mean dataDir?'],
  [
    `${clean}    thresholds: { colour: 1 }`,
    'c.yaml:5: clusters[0].thresholds.colour: unknown key; known here: windowSeconds',
  ],
  [
    clean.replace('http://192.0.2.12', 'ftp://192.0.2.12'),
    'c.yaml:4: clusters[0].etcd.endpoints[1]: expected a URL',
  ],
  [`${clean}schedule: often`, 'c.yaml:5: schedule: expected a cron schedule'],
  [`${clean}retention: 30`, 'c.yaml:5: retention: expected a duration with its unit'],
  ...['6M', '6m', '120M', '120 m', '3M15d', '6mo', '6 months', '1y', '30s', '59min', '0d'].map((text) => [
    `${clean}retention: ${text}`,
    'c.yaml:5: retention: expected a duration with its unit, from 1h to 3650d. Use h, d or w, such as 180d',
  ]),
  [`${clean}web: { allowedHosts: ['*'] }`, 'c.yaml:5: web.allowedHosts[0]: expected a host name'],
  [`${clean}listen: 9847`, 'c.yaml:5: listen: expected'],
  [
    `${clean}      cacert: ca.crt`,
    `c.yaml:5: clusters[0].etcd.cacert: cannot read ${dir}/ca.crt: no such file or directory`,
  ],
  [`${clean}      cacert: c.yaml`, 'c.yaml is not a PEM certificate'],
  [`${clean}      user: root`, 'c.yaml:5: clusters[0].etcd.user: a user needs a password'],
  [
    clean + clean.slice(10).replace('prod', 'Prod'),
    'c.yaml:5: clusters[1].name: another cluster is already named Prod',
  ],
  ['clusters:\n  - name: prod\n', 'c.yaml:2: clusters[0]: names nothing to ask'],
  [clean.replace('    etcd', '\tetcd'), 'c.yaml:3: not valid YAML'],
  [`retention:\u00a030d\n${clean}`, 'c.yaml:1: not valid YAML: the line holds a no-break space'],
  [`\`\`\`yaml\n${clean}\`\`\``, 'c.yaml:1: not valid YAML: remove the ``` lines'],
  ['', 'expected YAML with a "clusters" list'],
  ['#'.repeat(2 ** 20 + 1), 'at most 1 MiB'],
])('a fault is named at its place: %#', async (content, message) => {
  await expect(load(content)).rejects.toThrow(message);
});

test.each([
  `${clean}      password: "hunter2`,
  `${clean}      password: hunter2: x`,
  `${clean}      password: *hunter2`,
  `${clean}      password: |hunter2`,
  `${clean}      password: [hunter2]`,
  clean.replace('http://', 'http://root:hunter2@'),
])('a password is not quoted in an error: %#', async (content) => {
  const error = await load(content).catch((thrown) => thrown);
  expect(error.message).toMatch(/c\.yaml/);
  expect(error.message).not.toContain('hunter2');
});

test.each([
  ['180d', 4320],
  ['30D', 720],
  ['2 weeks', 336],
  ['720h0m0s', 720],
  ['90min', 1.5],
])('a retention of %s is %d hours', async (text, hours) => {
  expect((await load(`${clean}retention: ${text}`)).retention).toBe(hours * 3_600_000);
});

test("--cluster picks one, and the others' files need not be readable", async () => {
  const two = `${clean}      cacert: absent\n${clean.slice(10).replace('prod', 'stage')}`;
  expect((await load(two, { cluster: 'stage' })).clusters.map(({ name }) => name)).toEqual(['stage']);
  await expect(load(two, { cluster: 'dev' })).rejects.toThrow('there is: prod, stage');
});

test('ETCDCTL_ variables fill in for flags, and are named in errors', async () => {
  vi.stubEnv('ETCDCTL_ENDPOINTS', '192.0.2.1:2379');
  vi.stubEnv('ETCDCTL_USER', 'root:a:b');
  expect((await resolveTarget({ endpoints: '[2001:db8::1]:2379' })).clusters[0].etcd).toMatchObject({
    endpoints: ['http://[2001:db8::1]:2379'],
    user: 'root',
    password: 'a:b',
  });
  vi.stubEnv('ETCDCTL_CACERT', '/absent');
  await expect(resolveTarget({})).rejects.toThrow('ETCDCTL_CACERT: cannot read /absent');
});

test.each([
  [['check', '--endpoints', 'nonsense'], '--endpoints: expected a URL'],
  [['check', '--window', '5', '--endpoints', '127.0.0.1:1'], '--window: expected a duration'],
  [
    ['serve', '--schedule', '61 * * * *', '--endpoints', '127.0.0.1:1'],
    '--schedule: expected a cron schedule',
  ],
  [['check', '--config', '/absent.yaml'], 'cannot read /absent.yaml'],
  [['check', '--config', file, '--endpoints', '127.0.0.1:1'], '--endpoints cannot be combined with --config'],
  [['check', '--endpoints', '127.0.0.1:1', '--kubeconfig', '/dev/null'], '/dev/null: no current context'],
  [['check', '-o', 'xml'], 'Allowed choices'],
  [['chekc'], 'Did you mean check?'],
])('%j exits 3 with one message', async (args, message) => {
  const { code, stdout, stderr } = await cli(args);
  expect([code, stdout]).toEqual([3, '']);
  expect(stderr).toContain(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
