import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { openKube } from '../../../src/access/kube/kube.ts';
import { Kubeconfig } from '../../../src/access/kube/kubeconfig.ts';
import { proxyFor } from '../../../src/access/kube/proxy.ts';

function kubeconfigWith(cluster, user = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'kubeconfig-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const config = {
    clusters: [{ name: 'a', cluster }, { name: 'broken' }],
    users: [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
    'current-context': 'a',
  };
  writeFileSync(join(dir, 'config'), stringify(config));
  return { dir, config: { kubeconfig: join(dir, 'config') } as never };
}

async function kubeAt(answer) {
  const server = createServer((_request, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const kube = openKube(
    kubeconfigWith({ server: `http://127.0.0.1:${server.address().port}` }).config,
    30_000,
  );
  onTestFinished(() => {
    kube.close();
    server.close();
  });
  return kube;
}

const server = 'https://192.0.2.1:6443';

test.each([
  [server, '', true],
  [server, '*', false],
  [server, 'a.example, 192.0.2.0/24', false],
  [server, '192.0.2.128/25,192.0.2.10,2.1,192.0.2.0/99,192.0.2.0/', true],
  [server, '192.0.2.1:6443', false],
  [server, '192.0.2.1:443', true],
  ['https://[2001:db8::1]:6443', '2001:db8::/32', false],
  ['https://[2001:db8::1]:6443', '[2001:db8::1]:6443', false],
  ['https://api.a.example', 'A.example', false],
  ['https://api.a.example', '*.a.example', false],
  ['https://a.example', '.a.example', true],
  ['https://data.example', 'a.example', true],
  ['https://127.0.0.1:6443', '', false],
  ['http://192.0.2.1', '', false],
])('%s with NO_PROXY=%s goes through HTTPS_PROXY: %s', (url, exceptions, proxied) => {
  const env = { HTTPS_PROXY: '192.0.2.9:3128', no_proxy: exceptions };
  expect(proxyFor(url, undefined, env)).toBe(proxied ? 'http://192.0.2.9:3128' : undefined);
});

test('proxy-url wins over the environment, and HTTP_PROXY is not for https', () => {
  expect(proxyFor(server, 'socks5://192.0.2.8:1080', { NO_PROXY: '*' })).toBe('socks5://192.0.2.8:1080');
  expect(proxyFor(server, undefined, { HTTP_PROXY: 'http://192.0.2.9' })).toBeUndefined();
  expect(() => proxyFor(server, 'ftp://a:hunter2@192.0.2.8')).toThrow(/^proxy-url is not an http/);
});

test('a 429 is asked again after Retry-After, unless that is past the deadline', async () => {
  const asked: number[] = [];
  const kube = await kubeAt((response) => {
    if (asked.push(performance.now()) === 2) response.end('{"ok":true}');
    else response.writeHead(429, { 'retry-after': '1' }).end();
  });
  expect(await kube.json('/api')).toEqual({ ok: true });
  expect(asked[1]! - asked[0]!).toBeGreaterThan(990);
  await expect(kube.json('/api', { timeoutMs: 1000 })).rejects.toThrow('throttling requests');
  expect(asked).toHaveLength(3);
});

test.each([
  ['[', ']'],
  ['{"a":', '}'],
])('an answer that nests %s is taken up to 200 levels', async (open, close) => {
  let body = '';
  const kube = await kubeAt((response) => response.end(body));
  const nested = (depth) =>
    open.repeat(depth) + JSON.stringify(`\\"${'['.repeat(300)}`) + close.repeat(depth);
  body = nested(200);
  expect(JSON.stringify(await kube.json('/api'))).toBe(body);
  for (const depth of [201, 2e6]) {
    body = nested(depth);
    await expect(kube.get('/api')).rejects.toThrow('nested deeper than the limit of 200 levels');
  }
});

function withPlugin(script) {
  const { dir, config } = kubeconfigWith({ server }, { exec: { command: './login' } });
  writeFileSync(join(dir, 'login'), `#!/bin/sh\necho >> ${dir}/runs\n${script}\n`, { mode: 0o755 });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2030-01-01T00:00:00Z') });
  onTestFinished(() => void vi.useRealTimers());
  const kubeconfig = new Kubeconfig(config);
  const runsAfter = async (seconds) => {
    vi.setSystemTime(Date.now() + seconds * 1000);
    await Promise.allSettled([kubeconfig.credentials(), kubeconfig.credentials()]);
    return readFileSync(join(dir, 'runs')).length;
  };
  return { kubeconfig, runsAfter };
}

test('a plugin runs again when its credential expires', async () => {
  const { runsAfter } = withPlugin(
    `echo '{"status":{"token":"t","expirationTimestamp":"2030-01-01T00:10:00Z"}}'`,
  );
  expect([await runsAfter(0), await runsAfter(599), await runsAfter(2), await runsAfter(1)]).toEqual([
    1, 1, 2, 2,
  ]);
});

test('a credential without an end is kept until it is refused, and then renewed at a bounded rate', async () => {
  const { kubeconfig, runsAfter } = withPlugin(`echo '{"status":{"token":"t"}}'`);
  expect([await runsAfter(0), await runsAfter(1e6)]).toEqual([1, 1]);
  kubeconfig.forget();
  expect(await runsAfter(0)).toBe(2);
  kubeconfig.forget();
  expect([await runsAfter(29), await runsAfter(2)]).toEqual([2, 3]);
});

test.each([
  ['echo hunter2 >&2; exit 7', 'failed (exit code 7)'],
  ['echo hunter2', 'printed no credential'],
  ['yes hunter2', 'printed more than 1.05 MB'],
])('the plugin %j is not quoted, and is tried again later', async (script, problem) => {
  const { kubeconfig, runsAfter } = withPlugin(script);
  await expect(kubeconfig.credentials()).rejects.toThrow(`/login ${problem}: try it with kubectl`);
  expect([await runsAfter(1), await runsAfter(30)]).toEqual([1, 2]);
});

const jwt = `e30.${Buffer.from('{"exp":1e11}').toString('base64url')}.e30`;

test.each([
  [{ server }, { token: 't', exec: { command: './absent' } }, 'Bearer t'],
  [{ server }, { 'auth-provider': { name: 'oidc', config: { 'id-token': jwt } } }, `Bearer ${jwt}`],
  [{ server }, { username: 'a', password: 'b', token: null }, `Basic ${btoa('a:b')}`],
  [{ server: 'https://a:p%40ss@192.0.2.1:6443/' }, {}, `Basic ${btoa('a:p@ss')}`],
  [{ server: 'http://192.0.2.1:6443' }, { token: 't' }, undefined],
])('the login for %j and %j', async (cluster, user, expected) => {
  const kubeconfig = new Kubeconfig(kubeconfigWith(cluster, user).config);
  expect((await kubeconfig.credentials()).headers?.authorization).toBe(expected);
  expect(kubeconfig.server).toMatch(/^https?:\/\/192\.0\.2\.1:6443$/);
});
