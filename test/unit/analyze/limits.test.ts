import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../../src/sources/files/limits.ts';
import { findSources } from '../../../src/sources/files/sources.ts';
import { slow } from './etcd-lines.ts';
import { report } from './support.ts';

const large = 1 << 20;
const megabyte = 'x'.repeat(1e6);

test('a line of JSON may be longer than others, up to 64 MB', async () => {
  const line = (megabytes: number) => `{"note":"${megabyte.repeat(megabytes)}"}\n`;
  await expect(report({ odd: line(6) }, large)).rejects.toThrow('odd: it is not recognised');
  await expect(report({ odd: line(66) }, large)).rejects.toThrow('line 1 is longer than the limit of 64 MB');
}, 30_000);

test('a JSON document of many lines ends at 64 MB', async () => {
  const odd = `[\n${`  "${megabyte}",\n`.repeat(65)}]\n`;
  await expect(report({ odd }, large)).rejects.toThrow('JSON at line 1 is larger than the limit of 64 MB');
}, 30_000);

test('gzip that unpacks past the limit refuses the run', async () => {
  const log = gzipSync(`${slow(2000).join('\n')}\n`);
  expect((await report({ log })).slowRequests.count).toBe(2000);
  // The real limit takes minutes to reach.
  const lowered = vi.spyOn(limits, 'unpackedBytes', 'get').mockReturnValue(400e3);
  onTestFinished(() => lowered.mockRestore());
  await expect(report({ log })).rejects.toThrow('log: it unpacks to more than the limit of 400 kB');
});

test('a folder may hold 10,000 files', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'planeprobe-limits-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (let index = 0; index < 10_000; index++) writeFileSync(join(folder, String(index)), '');
  expect(await findSources([folder])).toHaveLength(10_000);
  writeFileSync(join(folder, 'more'), '');
  await expect(findSources([folder])).rejects.toThrow('more than the limit of 10,000 files');
}, 60_000);

test('the files may name 100 masters', async () => {
  const journal = (hosts: number) =>
    slow(hosts).map((line, index) => `Mar  9 10:00:00 m${index} etcd[1]: ${line}`);
  expect((await report({ journal: journal(100) })).members).toHaveLength(100);
  await expect(report({ journal: journal(101) })).rejects.toThrow('more than the limit of 100 masters');
}, 30_000);
