import { gzipSync } from 'node:zlib';
import { afterEach, expect, test, vi } from 'vitest';
import { Progress } from '../../../src/sources/files/progress.ts';
import { InputError } from '../../../src/core/errors.ts';
import { parseHeader } from '../../../src/parse/kubectl-table.ts';
import { parseLogEntry } from '../../../src/parse/log-entry.ts';
import { linesOf } from '../../../src/parse/unwrap/lines.ts';
import { monthOf } from '../../../src/parse/unwrap/months.ts';
import { slowRead, start } from './etcd-lines.ts';
import { clock, report, sourcesOf } from './support.ts';

const log = `${slowRead(start, 150)}\n`;
const large = 1 << 18;

afterEach(() => vi.useRealTimers());

test.each([
  ['', 'it is empty'],
  [' \n\n', 'it is empty'],
  ['Dear team,\nit is slow.\n', 'it is not recognised (0 of 2 lines used)'],
  [Buffer.from('LPKSHHRH\0\0\0\0'), 'it is binary'],
  [gzipSync(Buffer.alloc(5000)), 'it ends in zeros'],
  ['{\n  "apiVersion": "v1",\n  "items": [\n', 'the JSON at line 1 is cut off or damaged'],
  ['x'.repeat(5e6), 'line 1 is longer than the limit of 4 MB'],
  [gzipSync('\n'.repeat(5e7)), 'it unpacks to more than the limit of 700 times its size'],
  [
    `apiVersion: v1\n${`a: ${'b'.repeat(1000)}\n`.repeat(2100)}`,
    'the YAML at line 1 is larger than the limit of 2 MB',
  ],
  [
    `{"a":${'['.repeat(200)}${']'.repeat(200)}}\n`,
    'the JSON at line 1 is nested deeper than the limit of 200',
  ],
  [`apiVersion: v1\na: ${'['.repeat(1e5)}\n`, 'the YAML at line 2 is nested deeper than the limit of 200'],
])('unusable file %#: named with the reason and what would be understood', async (odd, reason) => {
  const error = await report({ odd }, large).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(`odd: ${reason}`);
  expect(error.message).toContain('etcdctl endpoint status');
});

test('beside a file that is understood, an unusable one is listed', async () => {
  expect((await report({ log: `hello\n${log}`, odd: Buffer.from([0, 1, 2]) })).inputs).toEqual([
    { file: 'log', takenFor: ['etcd log'], lines: 2, linesUsed: 1, notes: [] },
    {
      file: 'odd',
      takenFor: [],
      lines: 0,
      linesUsed: 0,
      lost: expect.stringContaining('binary'),
      notes: [expect.stringContaining('binary'), expect.stringContaining('understands')],
    },
  ]);
});

test('a limit that is passed in mid-file refuses the run, since half a log could look healthy', async () => {
  await expect(report({ log: log + 'x'.repeat(5e6) }, large)).rejects.toThrow('log: line 2 is longer');
});

test('what is recognised but says nothing is unknown, not ok', async () => {
  const members = ['ba165d0a0fb22e42, started, etcd1, http://192.0.2.11:2380, http://192.0.2.11:2379, false'];
  expect((await report({ members })).status).toBe('unknown');
});

test('a last line that may be cut is not used, and the report says so', async () => {
  const result = await report({
    page: 'etcd_mvcc_db_total_size_in_bytes 2.1e+08\netcd_mvcc_db_total_size_in_use_in_bytes 1.0',
  });
  expect(result.members[0].dbSizeInUseBytes).toBeNull();
  expect(result.inputs![0].notes[0]).toContain('no line end');
});

test('progress is shown only once reading has taken a second', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const written: string[] = [];
  const source = new Progress({ write: (text) => written.push(text) }).watch(
    sourcesOf({ log: 'x'.repeat(400) }, 100)[0],
  );
  for await (const chunk of source.open()) vi.advanceTimersByTime(chunk.length * 4);
  expect(written).toEqual(['Reading log: 75% of 400 B\n']);
});

test.each([
  ['E0309 10:00:00.250000  812 run.go:74] "it failed" err="a \\"b\\"" n=3', 'klog'],
  ['E0309 10:00:00.250000  812 run.go:74] "msg"="it failed" "err"="a \\"b\\"" "n"=3', 'klog'],
  ['time="2026-03-09T11:00:00.25+01:00" level=error msg="it failed" err="a \\"b\\"" n=3', 'logfmt'],
  ['{"ts":1773050400250.1,"msg":"it failed","err":"a \\"b\\"","n":3}', 'json'],
  ['2026-03-09T10:00:00.250Z\tERROR\tsetup\tit failed\t{"err": "a \\"b\\"", "n": 3}', 'zap-console'],
])('log entry %s', (text, format) => {
  const entry = parseLogEntry({ text, at: null, cut: false }, clock)!;
  expect(entry).toMatchObject({ format, level: 'error', at: start + 250, message: 'it failed' });
  expect([entry.fields.get('err'), entry.fields.get('n')]).toEqual(['a "b"', '3']);
  expect(parseLogEntry({ text: text.replace(/}$/, ''), at: null, cut: true }, clock)!.fields.has('n')).toBe(
    false,
  );
});

test("a kubectl table's columns, also those of two words", () => {
  expect(parseHeader('NAME   PHASE   NOMINATED NODE', ['PHASE'])).toEqual([
    { name: 'NAME', start: 0 },
    { name: 'PHASE', start: 7 },
    { name: 'NOMINATED NODE', start: 15 },
  ]);
});

test('months in other languages', () => {
  expect(['feb', 'okt', 'déc.', 'ene', '12月', 'янв', 'jui'].map(monthOf)).toEqual([
    2,
    10,
    12,
    1,
    12,
    1,
    null,
  ]);
});

test.each([
  ['ps over the limit', false],
  ['ping the rest', false],
  ['top of the hour', false],
  ['free space is low', false],
  ['ps aux', true],
  ['sudo ps -o rss,comm', true],
  ['ping master-02', true],
  ['ping 192.0.2.12 -c 5', true],
  ['free', true],
  ['free -m', true],
  ['etcdctl member list', true],
])('without a prompt, %j is a command: %s', (text, isCommand) => {
  const last = linesOf(['root@m1:~# journalctl', text, 'output'], 'paste', clock).at(-1)!;
  expect([last.block.command, last.host]).toEqual(isCommand ? [text, null] : ['journalctl', 'm1']);
});
