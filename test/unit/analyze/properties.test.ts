import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { observationSchema } from '../../../src/sources/observation-schema.ts';
import { compaction, slowRead, slowReadText, slowSync, slowWrite, start, trace } from './etcd-lines.ts';
import { folder, read } from './support.ts';

const settings = { seed: 7, numRuns: 150 };

const request = fc.record({
  key: fc.constantFrom('/registry/pods/a/b', '/registry/minions/n1', '/registry/acme.io/widgets/a/b'),
  options: fc.constantFrom('', 'range_end:"/registry/z" '),
  bytes: fc.constantFrom(5, 70_123, 38_000_000),
});
const log = fc
  .array(fc.tuple(fc.nat(5), fc.integer({ min: 100_001, max: 9_999_999 }), request), {
    minLength: 1,
    maxLength: 12,
  })
  .map((events) =>
    events.flatMap(([kind, micros, read], index) => {
      const [at, ms] = [start + index * 20_000, micros / 1000];
      return [
        [slowRead(at, ms, read)],
        [slowRead(at, ms, read), trace(at, ms, 0.5)],
        [slowReadText(at, ms, read)],
        [slowWrite(at, ms)],
        [slowSync(at, `${ms}ms`)],
        [compaction(at)],
      ][kind];
    }),
  );

type Wrap = (lines: string[]) => string[];
const each =
  (prefix: string, suffix = ''): Wrap =>
  (lines) =>
    lines.map((line) => prefix + line + suffix);
const none: Wrap = (lines) => lines;
const time = '2026-03-09T11:00:00.123456789+01:00';

const runtimes: Record<string, Wrap> = {
  none,
  cri: each(`${time} stderr F `),
  'cri in parts': (lines) =>
    lines.flatMap((line) => [`${time} stderr P ${line.slice(0, 90)}`, `${time} stderr F ${line.slice(90)}`]),
  docker: (lines) => lines.map((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr', time })),
  timestamps: each(`${time} `),
  journal: each('Mar  9 10:00:00 master-1 etcd[812]: '),
  'journal, German': each('Mär 09 10:00:00.123456 master-1 k3s[812]: '),
  'journal, Chinese, no pid': each('12月 09 10:00:00 master-1 etcd: '),
  'journal, ISO': each('2026-03-09T10:00:00+0100 master-1 rke2[812]: '),
  'journal, JSON': (lines) =>
    lines.map((MESSAGE) =>
      JSON.stringify({ __REALTIME_TIMESTAMP: '1773050400000000', _HOSTNAME: 'm1', MESSAGE }),
    ),
};
const prefixes: Record<string, Wrap> = {
  none,
  stern: each('kube-system etcd-master-1 etcd '),
  kubectl: each('[pod/etcd-master-1/etcd] '),
  grep: each('/var/log/etcd.log:12:'),
  'grep -n': each('12:'),
  'GitHub Actions': each('e2e\tDump logs\t2026-03-09T12:00:00.1234567Z '),
  Jenkins: each('[2026-03-09T12:00:00.123Z] '),
};
const pastes: Record<string, Wrap> = {
  none,
  quote: each('> '),
  comment: each('# '),
  'web page': (lines) => lines.map((line) => line.replaceAll(' ', '\u00a0')),
  colour: each('\x1b[33m', '\x1b[0m'),
  fence: (lines) => ['It has been slow since Monday:', '', '```json', ...lines, '```', 'Any ideas?'],
  prompt: (lines) => ['root@master-1:~# cat /var/log/etcd.log', ...lines, 'root@master-1:~# '],
};
const encodings: Record<string, (text: string) => Buffer> = {
  plain: (text) => Buffer.from(text),
  crlf: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  cr: (text) => Buffer.from(text.replaceAll('\n', '\r')),
  bom: (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  gzip: (text) => gzipSync(text),
};
const keyOf = (table: object) => fc.constantFrom(...Object.keys(table));

const withoutPlaces = (value: unknown) =>
  JSON.parse(JSON.stringify(value, (key, item) => (key === 'cite' ? undefined : item)));
const result = async (content: string[] | Buffer, pieceBytes?: number) =>
  withoutPlaces((await read({ log: content }, pieceBytes)).values('etcd-log'));

test('wrapping and re-encoding change nothing', () =>
  fc.assert(
    fc.asyncProperty(
      log,
      keyOf(runtimes),
      keyOf(prefixes),
      keyOf(pastes),
      keyOf(encodings),
      fc.integer({ min: 40, max: 900 }),
      async (lines, runtime, prefix, paste, encoding, piece) => {
        const wrapped = pastes[paste](prefixes[prefix](runtimes[runtime](lines)));
        expect(await result(encodings[encoding](`${wrapped.join('\n')}\n`), piece)).toEqual(
          await result(lines),
        );
      },
    ),
    { ...settings, numRuns: 400 },
  ));

test('a hard wrap at any width changes nothing', () =>
  fc.assert(
    fc.asyncProperty(
      log,
      fc.constantFrom('none', 'cri', 'journal'),
      fc.integer({ min: 72, max: 240 }),
      async (lines, runtime, width) => {
        const wrapped = runtimes[runtime](lines).flatMap((line) =>
          line.match(new RegExp(`.{1,${width}}`, 'g'))!,
        );
        expect(await result(wrapped)).toEqual(await result(lines));
      },
    ),
    settings,
  ));

test('noise between the lines changes nothing', () => {
  const chatter = fc.constantFrom(
    '',
    '--',
    '\0\0',
    '{',
    '[',
    'kind: Pod',
    '-- Boot 5f1c --',
    'I0309 10:00:00.000000   1 trace.go:236] Trace[1]: "List" took too long',
    '{"level":"info","msg":"took","took":"9s"}',
  );
  return fc.assert(
    fc.asyncProperty(
      log,
      fc.array(fc.oneof(chatter, fc.lorem()), { minLength: 30, maxLength: 30 }),
      async (lines, noise) => {
        expect(await result(lines.flatMap((line, index) => [line, noise[index]]))).toEqual(
          await result(lines),
        );
      },
    ),
    settings,
  );
});

test("a pager's cut leaves the count, and a duration only if its end is seen", async () => {
  const line = slowRead(start, 12.5);
  const end = line.indexOf('12.5ms"') + '12.5ms"'.length;
  for (let width = line.indexOf('"took"'); width < line.length; width++) {
    const [{ slowRequests, groups }] = await result([`Mar  9 10:00:00 m1 etcd[8]: ${line.slice(0, width)}>`]);
    expect(slowRequests).toMatchObject({ count: 1, maxMs: width >= end ? 12.5 : null });
    for (const { resource, bytes } of groups) expect([resource, bytes || 480]).toEqual(['leases', 480]);
  }
});

/** Every number and word in the observations, by where it stands. */
function leaves(value: unknown, path = ''): string[] {
  if (typeof value !== 'object')
    return value === undefined || /cite|At$|count$|slowBy|\.bytes$/.test(path) || value === 0
      ? []
      : [`${path}=${value}`];
  return Object.entries(value ?? {}).flatMap(([key, item]) =>
    leaves(item, Array.isArray(value) ? path : `${path}.${key}`),
  );
}

const samples = [
  ...Object.entries(folder('pasted')),
  [
    'a JSON log',
    Buffer.from(
      `${slowRead(start, 123.4, { options: 'range_end:"/z" ', bytes: 38e6 })}\n${slowSync(start, '1m2.5s')}\n`,
    ),
  ] as const,
  ['a text log', Buffer.from(`${slowReadText(start, 123.4, { bytes: 38e6 })}\n`)] as const,
];

test.each(samples)(
  '%s cut at any byte gives no value that the whole does not',
  async (_, bytes) => {
    const said = async (content: Buffer) => {
      const { observations } = await read({ file: content }, 1e6);
      for (const item of observations) observationSchema.parse(item);
      return observations.flatMap(({ kind, value }) => (kind === 'log' ? [] : leaves(value, kind)));
    };
    const whole = await said(bytes);
    expect(whole).not.toEqual([]);
    for (let length = 0; length < bytes.length; length++) {
      const invented = (await said(bytes.subarray(0, length))).filter((leaf) => !whole.includes(leaf));
      expect(
        invented,
        `cut after ${JSON.stringify(String(bytes.subarray(Math.max(0, length - 60), length)))}`,
      ).toEqual([]);
    }
  },
  60_000,
);

test('gzip cut at any byte keeps what came before', async () => {
  const packed = gzipSync(`${slowRead(start, 123.4)}\n`.repeat(3));
  for (let length = 2; length < packed.length; length++) {
    const { values, uses } = await read({ log: packed.subarray(0, length) });
    expect(uses[0].notes.join()).toContain('cut off');
    for (const { slowRequests } of values('etcd-log')) expect(slowRequests.maxMs ?? 123.4).toBe(123.4);
  }
});
