import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { Http } from '../../../src/access/http.ts';

async function get(answer, timeoutMs = 30_000, pieces?: string[]) {
  const server = createServer((_request, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const http = new Http(30_000);
  onTestFinished(() => {
    http.close();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}/metrics`;
  return http
    .get(url, {}, { timeoutMs, maxBytes: 1000, sink: pieces && (() => (text) => pieces.push(text)) })
    .then(
      ({ body }) => (pieces ? Buffer.concat(pieces).toString() : body),
      ({ message }) => message,
    );
}

const tooLarge = 'the answer is larger than 1 kB';

test.each([
  ['plain', {}, 'é'.repeat(500), 'é'.repeat(500)],
  ['plain, a byte over the limit', {}, 'a'.repeat(1001), tooLarge],
  ['gzipped', { 'content-encoding': 'gzip' }, gzipSync('é'.repeat(500)), 'é'.repeat(500)],
  ['over the limit once unpacked', { 'content-encoding': 'gzip' }, gzipSync('a'.repeat(1001)), tooLarge],
  ['gzip that is cut short', { 'content-encoding': 'gzip' }, gzipSync('abc').subarray(0, 12), /not the gzip/],
])('an answer: %s', async (_name, headers, body, expected) => {
  const answer = (response) => response.writeHead(200, headers).end(body);
  expect(await get(answer)).toMatch(expected);
  expect(await get(answer, undefined, []), 'piece by piece').toMatch(expected);
});

test('an answer that never ends is given up, and its connection closed', async () => {
  let closed;
  const endless = (response) => {
    closed = once(response, 'close');
    response.write('a');
  };
  expect(await get(endless, 1000)).toBe('no answer within 1 s');
  await closed;
});
