import { expect, test } from 'vitest';
import { logPatterns } from '../../../src/features/patterns.ts';
import { parseLogEntry } from '../../../src/parse/log-entry.ts';
import { Logs } from '../../../src/parse/log/logs.ts';
import { linesOf } from '../../../src/parse/unwrap/lines.ts';
import { report } from './support.ts';

const clock = Date.UTC(2026, 2, 9, 12);
const at = Date.UTC(2026, 2, 9, 10, 0, 1, 500);

function countsOf(...raw: string[]) {
  const logs = new Logs(logPatterns, clock);
  for (const line of linesOf(raw, 'server.log', clock)) logs.add(line);
  const tallies = logs.streams.flatMap((stream) => [...stream.tallies.values()]);
  return tallies.map(({ count, last }) => [
    last.pattern.name,
    last.captures.subject,
    count,
    last.line.number,
  ]);
}

const klog = (level: string, second: number, message: string) =>
  `${level}0309 10:00:0${second}.500000       1 dispatcher.go:7] ${message}`;

test('a line that repeats counts each time, and one of the same length counts apart', () => {
  const failed = (second: number, name: string) => klog('W', second, `failed calling webhook "${name}"`);
  expect(
    countsOf(failed(1, 'a.test'), failed(2, 'a.test'), failed(3, 'b.test'), failed(4, 'a.test')),
  ).toEqual([
    ['webhook-failed', 'a.test', 3, 4],
    ['webhook-failed', 'b.test', 1, 3],
  ]);
});

test('the same words at another level are no repeat', () => {
  const counts = countsOf(...['I', 'E', 'F'].map((level, second) => klog(level, second, 'out of widgets')));
  expect(counts.map(([name]) => name)).toEqual(['error', 'fatal']);
});

test("etcd's repeated lines count each time, for the member that wrote them", async () => {
  const late = (second: number) =>
    `{"level":"warn","ts":"2026-03-09T10:00:${second}.500Z","caller":"etcdserver/raft.go:1","msg":"leader failed to send out heartbeat on time","exceeded-duration":"50ms"}`;
  const logOf = (count: number) => Array.from({ length: count }, (_, n) => late(10 + n));
  const text = JSON.stringify((await report({ 'a.log': logOf(7), 'b.log': logOf(9) })).findings);
  expect(text).toMatch(/a\.log:7.*b\.log:9|b\.log:9.*a\.log:7/);
  expect(text).toContain('late 7 times');
  expect(text).toContain('late 9 times');
});

test.each([
  String.raw`{"level":"error","ts":"2026-03-09T10:00:01.5Z","caller":"a/b.go:1","msg":"no \"x\" \u003e\\","error":"e"}`,
  String.raw`{"msg":"no \"x\" \u003e\\","error":"e","level":"error","ts":"2026-03-09T10:00:01.5Z"}`,
  String.raw`time="2026-03-09T10:00:01.500Z" level=error msg="no \"x\" \u003e\\" error=e`,
  String.raw`level=error error="e" msg="no \"x\" \u003e\\" time="2026-03-09T10:00:01,5Z"`,
  String.raw`E0309 10:00:01.500999       1 b.go:1] "no \"x\" \u003e\\" error="e"`,
])('%s reads alike in any format and order', (text) => {
  const entry = parseLogEntry({ text, at: null, cut: false }, clock)!;
  expect(entry).toMatchObject({ level: 'error', at, message: 'no "x" >\\' });
  expect([entry.fields.get('error'), entry.fields.has('err')]).toEqual(['e', false]);
});
