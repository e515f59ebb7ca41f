import { once } from 'node:events';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  createAuthority,
  needs,
  program,
  request,
  run,
  startLab,
  startPrometheus,
  waitFor,
  type Lab,
} from '../lab/index.ts';
import { planeprobe } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { clusterOf, Served, usageOf } from '../support/served.ts';

describe.runIf(needs('lab', 'prometheus', 'promtool')).concurrent('serve', () => {
  let lab: Lab;
  let served: Served;
  beforeAll(async () => {
    lab = await startLab();
    served = await new Served(lab).start();
  });
  afterAll(() => lab?.stop());

  const get = (path: string, init?: RequestInit) => fetch(served.url + path, { redirect: 'manual', ...init });

  test('is scraped by a real Prometheus, and promtool finds nothing to say', async () => {
    const prometheus = await startPrometheus({ targets: [served.url] });
    try {
      await eventually(async () => {
        const sizes = await prometheus.query('planeprobe_etcd_db_size_bytes{cluster="lab"}');
        const real = await Promise.all(
          lab.members.map(async (member) => [member.name, (await lab.status(member)).dbSize]),
        );
        expect(Object.fromEntries(sizes.map(({ labels, value }) => [labels.member, value]))).toEqual(
          Object.fromEntries(real),
        );
        expect(await prometheus.query('sum(planeprobe_etcd_member_up)')).toMatchObject([{ value: 3 }]);
      });
      expect(await prometheus.query('{__name__=~"planeprobe_.+", cluster=""}')).toEqual([]);
    } finally {
      await prometheus.stop();
    }
    const lint = await run([program('promtool'), 'check', 'metrics'], {
      input: await served.text('/metrics'),
    });
    expect(lint.stdout + lint.stderr).toBe('');
  });

  test.for([
    ['/', 302, /^$/],
    ['/healthz', 200, /^ok/],
    ['/report', 200, /<h1>/],
    ['/report?cluster=lab&range=7d', 200, /<h1>/],
    ['/report.json', 200, /"schemaVersion": 1/],
    ['/plan', 200, /Defrag plan for lab/],
    ['/plan.json', 200, /"status": "not-needed"/],
    ['/plan.json?all=true', 200, /"kind": "defrag"/],
    ['/playbooks/', 200, /etcd-slow-disk/],
    ['/playbooks/etcd-slow-disk', 200, /<h1>/],
    ['/playbooks/..%2Fdocs%2Fservice', 404, /no such playbook/],
    ['/report?cluster=other', 404, /This service probes lab/],
    ['/report?range=constructor', 400, /1h, 24h and 7d/],
    ['/report.json?at=yesterday', 400, /"error":.*is a time such as/],
    ['/report?at=2999-01-01T00:00Z', 400, /in the future/],
    ['/report?at=-1h&at=-2h', 400, /once/],
    ['/report?at=-1h', 404, /was not running/],
    ['/%zz', 400, /not a valid URL/],
    ['/nothing', 404, /no such page/],
  ] as const)('answers %s with %i', async ([path, status, body]) => {
    const response = await eventually(async () => {
      const answer = await get(path);
      expect([answer.status, await answer.text()]).toEqual([status, expect.stringMatching(body)]);
      return answer;
    });
    expect(response.headers.get('content-security-policy')).toMatch(
      /^default-src 'none'.*frame-ancestors 'none'/,
    );
    expect(response.headers.get('x-content-type-options')).toBe('nosniff');
  });

  test('takes nothing but GET', async () => {
    for (const method of ['POST', 'PUT', 'DELETE']) expect((await get('/plan', { method })).status).toBe(405);
  });

  const statusFor = ({ url }: Served, host: string, path = '/report.json', headers = {}) =>
    request(url + path, { headers: { host, ...headers }, timeoutMs: 50_000 }).then(
      () => 200,
      (error) => Number(/answered (?<status>\d+)/.exec(error.message)?.groups?.status),
    );

  test('answers 421 to a name that it was not given', async () => {
    for (const host of ['localhost:8080', 'LOCALHOST.', 'probe.localhost', '[::1]:9847', '192.0.2.5:9847'])
      expect(await statusFor(served, host), host).toBe(200);
    for (const host of ['example.com', 'localhost.example.com', '127.0.0.1.example.com:9847', 'a b'])
      expect(await statusFor(served, host), host).toBe(421);
    for (const path of ['/', '/report', '/plan', '/bundle.json', '/metrics', '/nothing'])
      expect(await statusFor(served, 'example.com', path, { 'x-forwarded-host': 'localhost' }), path).toBe(
        421,
      );
    expect(await statusFor(served, 'example.com', '/healthz')).toBe(200);
  });

  test('answers to the names of its config or flag, and to any behind a login', async () => {
    const own = await new Served(lab, { web: { allowedHosts: ['https://Probe.example.com:8443/'] } }).start();
    expect([await statusFor(own, 'probe.example.com'), await statusFor(own, 'example.com')]).toEqual([
      200, 421,
    ]);

    own.write({ web: { bearerTokenFile: lab.site.scope.write('host-token', 'secret') } });
    own.signal('SIGHUP');
    await waitFor(async () => (await statusFor(own, 'example.com')) === 401);
    expect(await statusFor(own, 'example.com', '/metrics', { authorization: 'Bearer secret' })).toBe(200);
    await own.daemon.kill();

    own.write({ web: {} });
    await own.start({ args: ['--allowed-hosts', 'a.example.com, b.example.com'] });
    expect([await statusFor(own, 'b.example.com'), await statusFor(own, 'example.com')]).toEqual([200, 421]);
    await own.daemon.kill();
  });

  test.for(['0.0.0.0:0', ':0', '192.0.2.5:0'])('does not listen on %s with no login', async (listen) => {
    const { file } = new Served(lab, { listen });
    const { code, stderr } = await run([...planeprobe, 'serve', '--config', file], { check: false });
    expect([code, stderr]).toEqual([
      3,
      expect.stringMatching(/With no login.*web\.basicAuth.*--allow-anonymous/),
    ]);
  });

  test.runIf(needs('root'))(
    'listens off loopback with a login or by choice, and no reload drops both',
    async () => {
      // In a network of its own, so that nothing is open on this machine.
      const before = ['unshare', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
      const web = { bearerTokenFile: lab.site.scope.write('open-token', 'secret') };
      const own = await new Served(lab, { listen: '0.0.0.0:0', web }).listening({ before });
      own.write({ web: {} });
      own.signal('SIGHUP');
      await waitFor(() => /The old config stays in use: With no login/.test(own.daemon.log()));
      own.write({ web: { allowAnonymous: true } });
      own.signal('SIGHUP');
      await waitFor(() => /There is no login[^]*The config is reloaded/.test(own.daemon.log()));
      await own.daemon.kill();

      own.write({ web: {} });
      await own.listening({ before, args: ['--allow-anonymous'] });
      await own.daemon.kill();
    },
  );

  test('says in one line that its port is taken', async () => {
    const other = new Served(lab, { listen: new URL(served.url).host });
    const { code, stderr } = await run([...planeprobe, 'serve', '--config', other.file], { check: false });
    expect([code, stderr.trim().split('\n')]).toEqual([3, [expect.stringContaining('the port is in use')]]);
  });

  test('keeps history across a restart, and knows when it was not running', async () => {
    const own = await new Served(lab).start();
    const before = await own.after(2);
    await own.daemon.kill('SIGTERM');
    const stopped = Date.now();
    await waitFor(() => Date.now() > stopped + 1200);
    await own.start();

    expect(await own.recall(before.observedAt)).toEqual(before);
    const gap = await waitFor(async () => {
      const answer = await fetch(`${own.url}/report.json?at=${stopped + 1100}`);
      return answer.status !== 503 && answer;
    });
    expect(gap.status).toBe(404);
    expect(await gap.json()).toMatchObject({
      clusters: [],
      absent: [{ name: 'lab', reason: 'not-running' }],
    });
    const window = JSON.parse(await own.text('/bundle.json')).observations;
    expect(window.filter(({ to }) => to < stopped).length).toBeGreaterThan(0);

    const input = await waitFor(() => own.text(`/bundle.json?at=${before.observedAt}`));
    const replay = await run([...planeprobe, 'analyze', '-', '-o', 'json'], { input, check: false });
    const [replayed] = JSON.parse(replay.stdout).clusters;
    expect(await own.recall(replayed.observedAt)).toMatchObject({
      headline: replayed.headline,
      members: replayed.members,
    });
    await own.daemon.kill();
  });

  test('reloads on SIGHUP, keeps the old config if the new is bad, and ends cleanly on SIGTERM', async () => {
    const own = await new Served(lab).start({ before: ['sh', '-c', '"$@"; echo "exit $?"', 'sh'] });
    const pid = own.logs()[0].pid;
    const names = async () =>
      JSON.parse(await own.text('/report.json'))
        .clusters.map(({ name }) => name)
        .join();

    own.write({ clusters: [clusterOf(lab), clusterOf(lab, { name: 'added' })], retention: '2d' });
    process.kill(pid, 'SIGHUP');
    await waitFor(() => own.metric('history_rounds_stored_total', 'added'));
    expect(await own.text('/report')).toContain('report?cluster=added');

    writeFileSync(own.file, 'clustrs: []');
    process.kill(pid, 'SIGHUP');
    await waitFor(async () => (await own.metric('config_last_reload_successful')) === 0);
    expect(own.daemon.log()).toMatch(/The old config stays in use.*clustrs/);
    expect(await names()).toBe('lab,added');

    own.write({ clusters: [clusterOf(lab, { name: 'added', thresholds: { slowReadMs: 777 } })] });
    process.kill(pid, 'SIGHUP');
    await waitFor(async () => JSON.parse(await own.text('/bundle.json')).thresholds.slowReadMs === 777);
    expect(await own.text('/metrics')).not.toContain('cluster="lab"');
    expect(await own.metric('config_last_reload_successful')).toBe(1);

    const idle = connect(Number(new URL(own.url).port), '127.0.0.1').on('error', () => {});
    await once(idle, 'connect');
    process.kill(pid, 'SIGTERM');
    await waitFor(() => own.daemon.log().endsWith('exit 0\n'));
    expect(own.logs().filter(({ level }) => level === 'error')).toHaveLength(1);
  });

  test('serves TLS, asks for a login, and takes up rotated files while it runs', async () => {
    const ca = createAuthority(lab.dir, 'web');
    const issue = (commonName: string) => ca.issue({ commonName, sans: ['127.0.0.1'] });
    const [first, second] = [issue('first'), issue('second')];
    const [passwordFile, bearerTokenFile] = ['password', 'tokens'].map((name) => join(lab.dir, name));
    writeFileSync(passwordFile, 'pä:ss word\r\n');
    writeFileSync(bearerTokenFile, 'old-token\n');
    const web = {
      tls: { cert: first.cert, key: first.key },
      basicAuth: { user: 'oncall', passwordFile },
      bearerTokenFile,
    };
    const own = new Served(lab, { web });
    own.tls = second;
    await own.start();

    const status = (authorization: string, path = '/metrics') =>
      request(own.url + path, { tls: own.tls, headers: { authorization }, timeoutMs: 30_000 }).then(
        () => 200,
        (error) => Number(/answered (?<status>\d+)/.exec(error.message)?.groups?.status),
      );
    const basic = (pair: string) => `Basic ${Buffer.from(pair).toString('base64')}`;
    const presented = async () => {
      const socket = connectTls({
        host: '127.0.0.1',
        port: Number(new URL(own.url).port),
        ca: readFileSync(ca.cert),
      });
      await once(socket, 'secureConnect');
      const { CN } = socket.getPeerCertificate().subject;
      socket.destroy();
      return CN;
    };

    for (const right of [basic('oncall:pä:ss word'), 'Bearer old-token', 'bearer old-token'])
      expect(await status(right)).toBe(200);
    for (const wrong of ['', 'Bearer', 'Basic old-token', basic('oncall:'), basic('other:pä:ss word')])
      expect(await status(wrong)).toBe(401);
    for (const path of ['/report', '/report.json', '/plan', '/bundle.json', '/playbooks/', '/nothing'])
      expect(await status('', path)).toBe(401);
    expect(await status('', '/healthz')).toBe(200);

    copyFileSync(second.cert, first.cert);
    writeFileSync(bearerTokenFile, 'new-token\n');
    await waitFor(async () => (await status('Bearer new-token')) === 200);
    expect(await status('Bearer old-token')).toBe(401);
    expect(await presented()).toBe('first');

    copyFileSync(second.key, first.key);
    rmSync(bearerTokenFile);
    await waitFor(async () => (await presented()) === 'second' && (await status('Bearer new-token')) === 401);
    expect(own.daemon.log()).not.toMatch(/old-token|new-token|ss word/);
    await own.daemon.kill();
  });

  test('goes on with slow and flooding clients', async () => {
    const own = await new Served(lab).start();
    const port = Number(new URL(own.url).port);
    // Its connections to etcd are open from here on.
    await own.after(1);
    const files = usageOf(own.daemon.pid!).files;

    const flood = await Promise.all(
      Array.from({ length: 200 }, () =>
        own.text('/report').then(
          () => 'served',
          (error) => /answered \d+/.exec(error.message)?.[0],
        ),
      ),
    );
    expect(flood.filter((outcome) => outcome !== 'served' && outcome !== 'answered 429')).toEqual([]);
    expect(flood).toContain('served');

    const slow = [];
    for (let n = 0; n < 400; n++) {
      const socket = connect(port, '127.0.0.1')
        .on('error', () => {})
        .resume();
      slow.push(socket);
      socket.write('GET /report HTTP/1.1\r\nHost: x\r\nX-Slow: ');
      await once(socket, 'connect');
    }
    // Connections are accepted in order, so by this answer the service has seen them all.
    expect(await own.text('/healthz')).toBe('ok\n');
    expect(usageOf(own.daemon.pid!).files).toBeLessThan(files + 280);
    await own.soon((report) => expect(report).toMatchObject({ stale: false, quorum: { held: true } }));
    await waitFor(() => slow.every((socket) => socket.closed), { timeoutMs: 25_000 });
    expect(await own.text('/report')).toContain('<h1>');
    await own.daemon.kill();
  });
});
