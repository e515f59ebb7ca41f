import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { judgeKey, knownHostsName, knownKeys } from '../../../src/access/hosts/known-hosts.ts';

const offered = Buffer.from('the key');
const [same, other] = [offered, Buffer.from('another')].map((key) => `ssh-ed25519 ${key.toString('base64')}`);
const hashed = (name: string) => `|1|c2FsdA==|${createHmac('sha1', 'salt').update(name).digest('base64')}`;

test.each([
  [`m1 ${same}`, 22, 'trusted'],
  [`a,M1,b ${same} comment\r\n`, 22, 'trusted'],
  [`m? ${same}`, 22, 'trusted'],
  [`m*,!m1 ${same}`, 22, 'unknown'],
  [`m10 ${same}`, 22, 'unknown'],
  [`# m1 ${same}`, 22, 'unknown'],
  [`m1 ${same}`, 2222, 'unknown'],
  [`[m1]:2222 ${same}`, 2222, 'trusted'],
  [`${hashed('[m1]:2222')} ${same}`, 2222, 'trusted'],
  [`${hashed('m2')} ${same}`, 22, 'unknown'],
  [`m1 ${other}`, 22, 'changed'],
  [`m1 ${other}\nm1 ${same}`, 22, 'trusted'],
  [`m1 ${same}\n@revoked * ${same}`, 22, 'revoked'],
  [`@cert-authority m1 ${same}`, 22, 'unknown'],
])('%j on port %i: %s', (file, port, verdict) => {
  expect(judgeKey(knownKeys(file, knownHostsName('m1', port)), offered)).toBe(verdict);
});
