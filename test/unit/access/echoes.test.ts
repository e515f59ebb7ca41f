import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Server, ServerCredentials, status as grpcStatus } from '@grpc/grpc-js';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { hideInData, hideInError } from '../../../src/access/echoes.ts';
import { openEtcd } from '../../../src/access/etcd/etcd.ts';
import { explain } from '../../../src/access/failure.ts';
import { Http } from '../../../src/access/http.ts';
import { openPrometheus } from '../../../src/access/prometheus.ts';

const dir = mkdtempSync(join(tmpdir(), 'planeprobe-echoes-'));
afterAll(() => rmSync(dir, { recursive: true }));

async function serve(status: number, body: string): Promise<string> {
  const server = createServer((_request, response) => response.writeHead(status).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const token = 'glc_Zk3vQ9x7Lm2Pw8Rt5Yb1Nc6Hd4';
const password = 'tr0ub<a>dor&"3';

describe.each([
  ['a token', token, { tokenFile: join(dir, 'secret') }],
  ['a password', password, { user: 'reader', passwordFile: join(dir, 'secret') }],
  ['a short password', 'hunt2', { user: 'reader', passwordFile: join(dir, 'secret') }],
])('a Prometheus that repeats %s', (_name, secret, login) => {
  const text = `no tenant for ${secret} here`;
  // Go writes < and & as \u003c and \u0026.
  const asGo = (data: object) => JSON.stringify(data).replaceAll('<', '\\u003c').replaceAll('&', '\\u0026');
  test.each([
    [400, { status: 'error', error: text }],
    [500, { status: 'error', error: text }],
    [200, { status: 'error', error: text }],
    [200, { status: 'success', data: { result: [] }, warnings: [text] }],
  ])('does not get it printed (%i, case %#)', async (status, answer) => {
    writeFileSync(join(dir, 'secret'), `${secret}\n`);
    const url = await serve(status, asGo(answer));
    const access = openPrometheus({ url, timeout: 5000, selector: [], tenantHeader: 'x', ...login });
    const failure = await access.query('up', 0).catch(explain).finally(access.close);
    expect(failure).toMatchObject({ detail: expect.stringContaining('no tenant for [redacted] here') });
  });
});

test.each([200, 500])('no HTTP answer (%i) brings back the token that was sent', async (status) => {
  const http = new Http(5000);
  const request = { headers: { authorization: `Bearer ${token}` }, timeoutMs: 5000 };
  const { body } = await http.get(await serve(status, `internal server error: ${token}!`), {}, request);
  http.close();
  expect(body).toBe('internal server error: [redacted]!');
});

test("a gRPC error does not bring back etcd's password", async () => {
  const server = new Server();
  const same = (bytes: Buffer) => bytes;
  for (const path of ['/etcdserverpb.Auth/Authenticate', '/etcdserverpb.Maintenance/Status']) {
    const refuse = (_call: unknown, done: (error: object) => void) =>
      done({ code: grpcStatus.UNKNOWN, details: `gateway dislikes ${password}` });
    server.register(path, refuse, same, same, 'unary');
  }
  const port = await new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, bound) => resolve(bound)),
  );
  const etcd = openEtcd({ endpoints: [], user: 'reader', password } as never, 5000);
  const failure = await etcd.status(`http://127.0.0.1:${port}`).catch(explain);
  etcd.close();
  server.forceShutdown();
  expect(failure).toMatchObject({ detail: expect.stringMatching(/gateway dislikes \[redacted\]$/) });
});

test.each([
  [`bad ${token.slice(0, 12)}...`, 'bad [redacted]...'],
  [`bad ...${token.slice(-9)}`, 'bad ...[redacted]'],
  [`at /login?p=${encodeURIComponent(password)}.`, 'at /login?p=[redacted].'],
  ['query timed out', 'query timed out'],
])('in the error %j, parts and other spellings are hidden', (text, expected) => {
  expect(hideInError(text, [token, password, ''])).toBe(expected);
});

test('a password that is an ordinary word leaves data as they are', () => {
  expect(hideInData('{"job":"prometheus"}', ['prometheus'])).toBe('{"job":"prometheus"}');
});
