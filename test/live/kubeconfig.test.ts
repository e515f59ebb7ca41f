import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { openKube } from '../../src/access/kube/kube.ts';
import { needs, program, run, startLab, waitFor, type Lab } from '../lab/index.ts';
import { cli, despiteLoad, etcdAccess, planeprobe, writeConfig } from '../support/cli.ts';

describe.runIf(needs('lab', 'kube-apiserver', 'kubectl', 'tinyproxy', 'microsocks'))('a kubeconfig', () => {
  let lab: Lab;
  let token: string;
  let proxy: string;
  let files = 0;
  const write = (content: string | Buffer, mode = 0o600) => {
    const file = join(lab.dir, `file-${++files}`);
    writeFileSync(file, content, { mode });
    return file;
  };

  beforeAll(async () => {
    lab = await startLab({ members: 1, apiservers: 1 });
    await lab.kube.kubectl(['create', 'serviceaccount', 'probe']);
    const binding = ['--clusterrole=cluster-admin', '--serviceaccount=default:probe'];
    await lab.kube.kubectl(['create', 'clusterrolebinding', 'probe', ...binding]);
    token = (await lab.kube.kubectl(['create', 'token', 'probe'])).trim();
    const { address } = lab.operator;
    proxy = `${address}:3128`;
    const settings = `Listen ${address}\nPort 3128\nBasicAuth me hunter2\nLogLevel Connect\n`;
    lab.operator.spawn([program('tinyproxy'), '-d', '-c', write(settings)]);
    lab.operator.spawn([program('microsocks'), '-i', address, '-p', '1080', '-u', 'me', '-P', 'hunter2']);
    for (const port of [3128, 1080]) {
      const listens = async () => {
        const socket = connect(port, address);
        return once(socket, 'connect').finally(() => socket.destroy());
      };
      await waitFor(listens, { what: 'a proxy to listen' });
    }
  });
  afterAll(() => lab?.stop());
  afterEach(() => void vi.unstubAllEnvs());

  const textOf = (cluster = {}, user: object = { token }) =>
    stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [
        {
          name: 'a',
          cluster: {
            server: lab.kube.apiserver(1).url,
            'certificate-authority': lab.kube.ca.cert,
            ...cluster,
          },
        },
      ],
      users: [{ name: 'a', user }],
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      'current-context': 'a',
    });

  const checkArgs = (kubeconfig, apiServers?) => {
    const cluster = { ...etcdAccess(lab), thresholds: despiteLoad, kubernetes: { kubeconfig, apiServers } };
    return ['check', '--config', writeConfig(lab, cluster), '--window', '2s', '-o', 'json'];
  };

  /** What `check` saw of the API server's reads, and all that it printed and saved. */
  async function probe(kubeconfig, env = {}, server: string | null = lab.kube.apiserver(1).url) {
    const saved = write('');
    const args = [...checkArgs(kubeconfig, server ? [server] : undefined), '--save', saved];
    const { stdout, stderr } = await cli(args, { env });
    const bundle = readFileSync(saved, 'utf8');
    expect(bundle, stderr).not.toBe('');
    expect(stdout + stderr + bundle).not.toMatch(new RegExp(`hunter2|${token.slice(-20)}`));
    const reads = JSON.parse(bundle).observations.find(({ kind }) => kind === 'apiserver-reads');
    return { ms: reads?.value?.ms ?? [], missing: reads?.missing, report: JSON.parse(stdout).clusters[0] };
  }

  async function kubectlWorks(kubeconfig, env = {}) {
    const argv = [
      program('kubectl'),
      `--kubeconfig=${kubeconfig}`,
      'get',
      '--raw=/api/v1/namespaces/default',
    ];
    return (await run(argv, { check: false, env })).code === 0;
  }

  test.each([
    ['an HTTP proxy', () => `http://me:hunter2@${proxy}`, undefined],
    ['a SOCKS proxy', () => `socks5://me:hunter2@${lab.operator.address}:1080`, undefined],
    [
      'an HTTP proxy that refuses',
      () => `http://me:not-hunter2@${proxy}`,
      /^the proxy .* refused the request/,
    ],
    ['a SOCKS proxy that refuses', () => `socks5://me:no@${lab.operator.address}:1080`, /^the proxy /],
    ['a proxy that is down', () => `http://${lab.operator.address}:3129`, /^the proxy .*connection refused/],
  ])('proxy-url with %s works or fails as under kubectl', async (_name, url, failure) => {
    const file = write(textOf({ 'proxy-url': url() }));
    const { ms, missing, report } = await probe(file);
    expect([await kubectlWorks(file), ms.length > 0], missing?.detail).toEqual([!failure, !failure]);
    if (failure) expect(missing.detail).toMatch(failure);
    expect(report.findings.map(({ id }) => id)).not.toContain('apiserver-down');
    expect(report.certificates.some(({ name }) => name === 'API server')).toBe(!failure);
  });

  test('HTTPS_PROXY is not used for loopback, as under kubectl', async () => {
    const file = write(textOf());
    const env = { HTTPS_PROXY: `${lab.operator.address}:3129`, NO_PROXY: '', no_proxy: '' };
    expect([await kubectlWorks(file, env), (await probe(file, env)).ms.length > 0]).toEqual([true, true]);
  });

  // The proxy is down, so nothing looks up the name.
  test('HTTPS_PROXY is used for any other server, as under kubectl', async () => {
    const server = 'https://api.invalid:6443';
    const file = write(textOf({ server }));
    const env = { HTTPS_PROXY: `${lab.operator.address}:3129`, NO_PROXY: '', no_proxy: '' };
    const argv = [program('kubectl'), `--kubeconfig=${file}`, 'get', '--raw=/version'];
    expect((await run(argv, { check: false, env })).stderr).toContain('was refused');
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const kube = openKube({ kubeconfig: file } as never, 5000);
    await expect(kube.get('/version')).rejects.toThrow(/^the proxy .*connection refused/);
    kube.close();
  });

  test('files that PowerShell saved open', async () => {
    const utf16 = (text) => write(Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
    expect(await kubectlWorks(utf16(textOf()))).toBe(true);
    const ca = utf16(readFileSync(lab.kube.ca.cert, 'utf8'));
    const { ms } = await probe(
      utf16(textOf({ 'certificate-authority': ca }, { tokenFile: utf16(`${token}\n`) })),
    );
    expect(ms).not.toEqual([]);
  });

  test("a password in the server's URL is neither printed nor saved", async () => {
    const server = lab.kube.apiserver(1).url.replace('//', '//me:hunter2@');
    expect((await probe(write(textOf({ server })), {}, null)).ms).not.toEqual([]);
  });

  function withPlugin(script) {
    const command = write(`#!/bin/sh\n${script}\n`, 0o755);
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command, interactiveMode: 'Never' };
    return { command, file: write(textOf({}, { exec: { ...exec, provideClusterInfo: true } })) };
  }

  test("a slow plugin runs once, is told what kubectl tells it, and is not the API server's latency", async () => {
    const output = {
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      status: { token },
    };
    const { command, file } = withPlugin(
      `echo "$KUBERNETES_EXEC_INFO" >> $0.runs; sleep 3; echo '${JSON.stringify(output)}'`,
    );
    const { ms } = await probe(file);
    expect(ms).not.toEqual([]);
    expect(Math.max(...ms)).toBeLessThan(2500);
    expect(await kubectlWorks(file)).toBe(true);
    const runs = readFileSync(`${command}.runs`, 'utf8').trim().split('\n');
    const [ours, kubectls] = runs.map((line) => JSON.parse(line.replace(',"config":null', '')));
    expect([runs.length, ours]).toEqual([2, kubectls]);
  });

  test('a hung plugin ends with its children, at its deadline or with planeprobe', async () => {
    const { command, file } = withPlugin('sleep 100 & echo $! > $0.child.$$; wait');
    const children = () =>
      readdirSync(lab.dir)
        .map((name) => join(lab.dir, name))
        .filter((path) => path.startsWith(`${command}.child`))
        .map((path) => readFileSync(path, 'utf8').trim())
        .filter(Boolean);
    const hasEnded = (pid) =>
      !existsSync(`/proc/${pid}`) || readFileSync(`/proc/${pid}/cmdline`).length === 0;
    const { missing } = await probe(file);
    expect(missing).toMatchObject({ reason: 'login', detail: expect.stringContaining('within 10 s') });
    expect(children().map(hasEnded)).toEqual([true]);

    const stopped = lab.operator.spawn([...planeprobe, ...checkArgs(file)], { name: 'stopped' });
    await waitFor(() => children().length === 2, { what: 'the plugin to start' });
    process.kill(stopped.pid!, 'SIGINT');
    await waitFor(() => children().every(hasEnded), { what: 'the plugin to end', timeoutMs: 8000 });
  });
});
