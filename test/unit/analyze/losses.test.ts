import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { analyze } from '../../../src/sources/files/analyze.ts';
import { findSources } from '../../../src/sources/files/sources.ts';
import { program } from '../../lab/programs/find.ts';
import { folderOf, tarOf, zipOf } from '../../support/archives.ts';
import { slow } from './etcd-lines.ts';
import { clock, report } from './support.ts';

const xz = (input) => execFileSync(program('xz'), ['-1'], { input });
const healthy = 'https://192.0.2.11:2379 is healthy: successfully committed proposal: took = 2.1ms\n';
const fault = `${slow(12).join('\n')}\n`;
const filler = (lines) =>
  Array.from({ length: lines }, () => `${randomBytes(40).toString('hex')}\n`).join('');
const cut = (whole, share) => whole.subarray(0, Math.floor(whole.length * share));
const zeroedFrom = (whole, start) => Buffer.from(whole).fill(0, start);
const changed = (whole, from, to) => Buffer.from(whole.toString('latin1').replace(from, to), 'latin1');

const pair = () => tarOf({ a: healthy, b: fault + filler(300) });
// After the folder's header, and the first file's header and block.
const secondHeader = 3 * 512;

test('the healthy file alone is OK', async () => {
  expect((await report({ healthy })).status).toBe('ok');
});

test.each([
  ['a cut gz', () => cut(gzipSync(healthy.repeat(50) + fault), 0.2), 'gzip data is cut off'],
  ['a cut gz in a tar', () => tarOf({ 'a.gz': cut(gzipSync(healthy + fault), 0.2) }), 'gzip data is cut off'],
  ['a cut xz', () => cut(xz(fault), 0.1), 'xz data is cut off'],
  ['a tar cut between entries', () => pair().subarray(0, secondHeader), 'archive is cut off'],
  ['a tar cut in a header', () => pair().subarray(0, secondHeader + 100), 'archive is cut off'],
  ['a tar with zeros from a header on', () => zeroedFrom(pair(), secondHeader), 'of zeros'],
  ['a tar with zeros from within a file', () => zeroedFrom(pair(), secondHeader + 512), 'ends in zeros'],
  ['a tar with a damaged header', () => changed(pair(), './b\0', './c\0'), 'cut off or damaged'],
  ['a tar.gz without its checksum', () => tarOf({ healthy }, '-z').subarray(0, -6), 'gzip data is cut off'],
  [
    'a zip with a changed byte',
    () => changed(zipOf({ healthy }, '-0'), '2.1ms', '2.2ms'),
    'checksum is wrong',
  ],
  ['a cut zip', () => cut(zipOf({ healthy }), 0.95), 'archive is cut off'],
  ['a zip with a password', () => zipOf({ fault }, '-P', 'word'), 'has a password'],
  ['a format that is not read', () => Buffer.concat([Buffer.from('BZh91AY&SY'), randomBytes(900)]), 'binary'],
  ['the same in a tar', () => tarOf({ 'logs.tar.zst': randomBytes(900) }), 'binary'],
  ['UTF-16 without a mark', () => Buffer.from(fault, 'utf16le'), 'binary'],
  ['a log that ends in zeros', () => healthy + '\0'.repeat(3000), 'ends in zeros'],
  ['a cut list of nodes', () => '{\n  "apiVersion": "v1",\n  "items": [\n', 'JSON at line 1 is cut off'],
  ['a file past a limit', () => gzipSync('\n'.repeat(2e7)), 'limit of 700 times'],
])('beside a healthy file, %s is unknown, and named', async (_what, make, reason) => {
  const { status, headline } = await report({ healthy, other: make() }, 4099);
  expect(status).toBe('unknown');
  expect(headline).toMatch(/other\S* could not be read in full/);
  expect(headline).toContain(reason);
});

test.each([
  ['gz', (files) => gzipSync(Object.values(files).join(''))],
  ['tar', (files) => tarOf(files)],
  ['tar.gz', (files) => tarOf(files, '-z')],
  ['zip', (files) => zipOf({ a: Object.values(files).join('') })],
  ['tar.xz', (files) => xz(tarOf(files))],
])('a %s that is cut off gives the fault before the cut', async (_form, pack) => {
  for (const files of [
    { a: fault, b: filler(3000) },
    { a: fault + filler(3000) },
    { a: fault + filler(300) },
  ]) {
    const { status, headline, slowRequests } = await report({ case: cut(pack(files), 0.7) }, 1 << 16);
    expect([status, slowRequests.count]).toEqual(['warning', 12]);
    expect(headline).toContain('cut off or damaged');
  }
});

test('a zip file with no index gives all its entries', async () => {
  const whole = zipOf({ 'a/etcd.log': fault, 'b/health': healthy.repeat(9) });
  const folder = folderOf({ 'support.zip': whole.subarray(0, whole.indexOf('PK\x01\x02')) });
  const { slowRequests, inputs } = await analyze({ sources: await findSources([folder]), clock });
  expect(slowRequests.count).toBe(12);
  expect(inputs?.map(({ linesUsed }) => linesUsed > 0)).toEqual([true, true, false]);
});

test.each([
  ['a tar with large records', () => tarOf({ healthy }, '-b', '128')],
  ['a tar with the smallest records', () => tarOf({ healthy }, '-b', '1')],
  [
    "a tar with etcd's data",
    () => tarOf({ healthy, 'member/snap/db': randomBytes(9000), '0.wal': Buffer.alloc(9000) }),
  ],
  ['a log with a hole', () => healthy + '\0'.repeat(3000) + healthy],
])('nothing is lost of %s', async (_what, make) => {
  expect((await report({ case: make() })).status).toBe('ok');
});

test.each([
  ['etcd.log', 'unknown'],
  ['device', 'ok'],
])('a link to nothing named %s makes a healthy folder %s', async (name, status) => {
  const folder = folderOf({ healthy });
  symlinkSync(join(folder, 'gone'), join(folder, name));
  expect((await analyze({ sources: await findSources([folder]), clock })).status).toBe(status);
});

test.each([1, 15, 700, 300_000])('a log that begins with %i NULs is read', async (count) => {
  expect((await report({ log: '\0'.repeat(count) + fault }, 4099)).slowRequests.count).toBe(12);
});

test.each(['gnu', 'pax'])('a sparse file in a %s tar is read', async (format) => {
  const folder = folderOf({ 'etcd.log': '' });
  truncateSync(join(folder, 'etcd.log'), 1 << 20);
  appendFileSync(join(folder, 'etcd.log'), fault);
  const archive = execFileSync('tar', ['-cS', `--format=${format}`, '-C', folder, 'etcd.log']);
  const { slowRequests, inputs } = await report({ archive });
  expect([slowRequests.count, inputs?.[0].file]).toEqual([12, 'archive/etcd.log']);
});

test.each(['audit_logs', 'etcd_info', 'namespaces/kube-system', 'host_service_logs', 'cluster-resources'])(
  "a user's own folder %s is read",
  async (folder) => {
    expect((await report({ case: tarOf({ [`${folder}/cp-1.log`]: fault }) })).slowRequests.count).toBe(12);
  },
);
