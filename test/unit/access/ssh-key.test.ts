import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { afterAll, expect, test } from 'vitest';
import { readSshKey } from '../../../src/access/hosts/ssh-key.ts';

const dir = mkdtempSync(join(tmpdir(), 'ssh-key-'));
afterAll(() => rmSync(dir, { recursive: true }));

function read(text: string) {
  writeFileSync(join(dir, 'key'), text);
  return ssh2.utils.parseKey(readSshKey(join(dir, 'key'))) as ssh2.ParsedKey;
}

const pkcs8 = { type: 'pkcs8', format: 'pem' } as const;
const ed25519 = String(generateKeyPairSync('ed25519').privateKey.export(pkcs8));

test.for([
  ['PKCS#8', ed25519],
  ['OpenSSH', ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 }).private],
])('a key in the format %s is the same key as Windows saves it', ([, text]) => {
  expect(read(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`).getPublicSSH()).toEqual(
    read(text).getPublicSSH(),
  );
});

test.for([
  ['that was cut', ed25519.slice(0, 60)],
  ['of a type that SSH lacks', String(generateKeyPairSync('ed448').privateKey.export(pkcs8))],
])('a key %s is named', ([, text]) => {
  expect(() => read(text)).toThrow(/key is not a whole RSA, ECDSA or Ed25519 private key/);
});
