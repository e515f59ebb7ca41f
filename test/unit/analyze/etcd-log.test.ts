import { describe, expect, test } from 'vitest';
import { summarizeEtcdLog } from '../../../src/features/etcd/readers/log/summarize.ts';
import {
  capnslog,
  compaction,
  raft,
  requestStats,
  slowRead,
  slowReadText,
  slowSync,
  slowWrite,
  start,
  starting,
  trace,
  zap,
} from './etcd-lines.ts';
import { read } from './support.ts';

const sum = (...lines: string[]) => summarizeEtcdLog(lines);
const list = (key: string, more = '') => ({ key, options: `range_end:"${key}0" ${more}` });
const pods = { ...list('/registry/pods/'), keys: 4000, bytes: 38e6 };

describe('counting', () => {
  test('a warning, its trace and its stats are one request; other lines with `took` are none', () => {
    const heartbeat = zap(
      start,
      'warn',
      'etcdserver/raft.go:416',
      'leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk',
      { to: 'a1', 'exceeded-duration': '31.5ms' },
    );
    const readIndex = zap(
      start,
      'warn',
      'etcdserver/v3_server.go:920',
      'waiting for ReadIndex response took too long, retrying',
    );
    const value = sum(
      slowRead(start, 203.5),
      trace(start, 203.6, 200),
      requestStats(start, 204),
      compaction(start),
      heartbeat,
      heartbeat.replace('a1', 'b2'),
      readIndex,
    );
    expect(value).toMatchObject({
      slowRequests: { count: 1, maxMs: 203.5, firstAt: start, cite: null },
      slowSyncs: { count: 0 },
    });
  });

  test.each([
    ['"893µs"', 0.893],
    ['"11m54.6s"', 714_600],
    ['"1.2s"', 1200],
    ['0.25', 250],
  ])('took %s', (took, ms) => {
    expect(sum(slowRead(start, 111).replace('"111ms"', took)).slowRequests.maxMs).toBe(ms);
  });

  test.each(['"2026-03-09T11:00:00.000+0100"', '1773050400.000417', '1.773050400000417e+09'])(
    'ts %s',
    (ts) => {
      expect(sum(slowRead(start, 111).replace(/"2026[^"]+"/, ts)).slowRequests.firstAt).toBe(start);
    },
  );

  test('the text format', () => {
    const value = sum(
      slowReadText(start, 150.5, pods),
      capnslog(start, 'wal', 'sync duration of 1.5s, expected less than 1s'),
      capnslog(
        start,
        'rafthttp',
        'the clock difference against peer 8e9e05c52164694d is too high [4.2s > 1s] (prober "ROUND_TRIPPER_SNAPSHOT")',
      ),
      capnslog(
        start,
        'etcdserver',
        'failed to send out heartbeat on time (exceeded the 100ms timeout for 12.5ms, to 8e9e05c52164694d)',
      ),
      capnslog(start, 'etcdserver', 'alarm NOSPACE raised by peer 8e9e05c52164694d'),
    );
    expect(value).toMatchObject({
      slowRequests: { count: 1, maxMs: 150.5 },
      groups: [{ verb: 'LIST', resource: 'pods', bytes: 38e6 }],
      slowSyncs: { maxMs: 1500 },
      clockDrift: { maxMs: 4200 },
      quotaExceeded: { count: 1 },
    });
  });

  test('live, a line without a time does not count', () => {
    const lines = [slowRead(start, 120), slowReadText(start, 500).replace(/^.*?: /, '')];
    expect(sum(...lines).slowRequests).toMatchObject({ count: 1, maxMs: 120 });
  });

  test("live, the wrapper's time beats the text format's local time", () => {
    const line = `2026-03-09T10:00:00.000000000Z ${slowReadText(start - 5 * 3_600_000, 120)}`;
    expect(sum(line).slowRequests).toMatchObject({ count: 1, firstAt: start });
  });

  test.each([
    [6, 0],
    [7, 7],
  ])('%i slow requests during start-up count as %i', (logged, counted) => {
    const lines = Array.from({ length: logged }, (_, index) => slowRead(start + 2000 + index, 150));
    expect(sum(starting(start), ...lines).slowRequests.count).toBe(counted);
    expect(sum(starting(start - 60_000), ...lines).slowRequests.count).toBe(logged);
  });

  test('elections count by term, without a start or a leader found again', () => {
    const node = 'raft.node: 1ad5b476ffc1d1d6';
    const said = [
      'elected leader aa at term 4',
      'lost leader aa at term 4',
      'elected leader aa at term 4',
      'lost leader aa at term 5',
      'elected leader bb at term 5',
      'changed leader from bb to aa at term 7',
      'changed leader from bb to aa at term 7',
    ];
    expect(
      sum(starting(start), ...said.map((text) => raft(start, `${node} ${text}`))).elections.map(
        ({ term }) => term,
      ),
    ).toEqual([5, 7]);
  });
});

describe('where the time went', () => {
  test.each([
    ['a small read', [slowRead(start, 200)], 'raft'],
    ['a small read that was slow in the database', [slowRead(start, 200), trace(start, 200.1, 1)], null],
    ['a serializable read', [slowRead(start, 200, { options: 'serializable:true ' })], null],
    ['a write', [slowWrite(start, 200)], null],
    ['a count', [slowRead(start, 200, list('/registry/pods/', 'count_only:true '))], null],
    ['a large list', [slowRead(start, 200, pods)], 'range'],
    ['a large list that only waited', [slowRead(start, 900, pods), trace(start, 900.1, 860)], 'raft'],
    ['a write during a slow sync', [slowWrite(start - 100, 900), slowSync(start, '1.4s')], 'disk'],
    [
      'a read during a slow sync',
      [slowSync(start, '1.4s'), slowRead(start + 5, 900), trace(start + 5, 900.1, 899)],
      'disk',
    ],
    ['a read long after a slow sync', [slowSync(start, '1.4s'), slowRead(start + 5000, 900)], 'raft'],
  ])('%s', (_, lines, cause) => {
    expect(sum(...lines).slowBy).toEqual({ disk: 0, raft: 0, range: 0, ...(cause && { [cause]: 1 }) });
  });
});

describe('groups', () => {
  test.each([
    [list('/registry/minions/'), 'LIST nodes'],
    [list('/registry/services/specs/'), 'LIST services'],
    [{ key: '/registry/services/endpoints/default/kubernetes' }, 'GET endpoints'],
    [list('/registry/cert-manager.io/certificates/prod/'), 'LIST certificates.cert-manager.io'],
    [list('/registry/pods/prod/web-7\\000', 'limit:500 revision:9 '), 'LIST pods'],
    [list('/registry/events/', 'count_only:true '), 'COUNT events'],
    [{ key: '/registry/health' }, 'GET health'],
    [{ key: '/vault/core/hunter2' }, 'GET other keys'],
    [{ key: '/registry/constructor/x' }, 'GET constructor'],
  ])('%j is %s in both formats', (request, name) => {
    const { groups } = sum(slowRead(start, 150, request), slowReadText(start, 150, request));
    expect(groups.map(({ verb, resource, count }) => `${verb} ${resource} ${count}`)).toEqual([`${name} 2`]);
  });

  test("no object's name is kept", () => {
    const value = sum(slowWrite(start, 150), slowWrite(start, 150, undefined, 'delete_range'));
    expect(value.groups.map(({ verb, resource }) => `${verb} ${resource}`)).toEqual([
      'WRITE secrets',
      'DELETE secrets',
    ]);
    expect(JSON.stringify(value)).not.toMatch(/prod|db-password/);
  });

  test('their number is bounded, and a rare large list is among them', () => {
    const many = Array.from({ length: 2000 }, (_, index) =>
      slowRead(start, 150, { key: `/registry/kind${index % 1000}/x` }),
    );
    const { groups } = sum(slowRead(start, 150, pods), ...many);
    expect([groups.length, groups[0].resource]).toEqual([20, 'pods']);
  });
});

describe('the timeline of a log', () => {
  const minute = 60_000;

  test('bursts are found in any order of lines', async () => {
    const lines = [0, 1, 2, 30, 31].map((minutes) => slowRead(start + minutes * minute, 150));
    for (const order of [lines, lines.toReversed()]) {
      const { values } = await read({ log: [...order, compaction(start + 90 * minute)] });
      const [{ from, to, signs }] = values('log');
      expect([from, to]).toEqual([start, start + 90 * minute]);
      expect(signs[0].periods!.toSorted((a, b) => a.from - b.from)).toMatchObject([
        { from: start, to: start + 2 * minute, count: 3 },
        { count: 2 },
      ]);
    }
  });

  test("a journal's lag is told from its time zone", async () => {
    const lagOf = async (time: string) =>
      (await read({ log: [`Mar  9 ${time} m1 etcd[7]: ${slowRead(start, 150)}`] })).values('log')[0].lagMs;
    expect([await lagOf('15:30:00'), await lagOf('15:30:42')]).toEqual([null, 42_000]);
  });

  test('a grep beside the whole log is not counted twice', async () => {
    const lines = [
      raft(start, 'raft.node: 1ad5b476ffc1d1d6 elected leader aa at term 4'),
      slowRead(start + 1, 150),
    ];
    const journal = (each: string[]) => each.map((line) => `Mar  9 10:00:00 m1 etcd[7]: ${line}`);
    const { values, uses } = await read({ grep: journal(lines.slice(1)), whole: journal(lines) });
    expect(values('etcd-log').map(({ slowRequests }) => slowRequests.cite)).toEqual(['whole:2']);
    expect(uses[0].notes[0]).toContain('not counted twice');
  });

  test.each([
    '{"level":"warn","ts":"2026-03-09T10:00:00Z","logger":"etcd-client","caller":"v3@v3.5.15/retry_interceptor.go:63","msg":"retrying of unary invoker failed"}',
    '{"level":"info","ts":"2026-03-09T10:00:00Z","caller":"api/server.go:12","msg":"quota sync took too long"}',
  ])("another program's zap line is not etcd's: %s", async (line) => {
    expect((await read({ log: [line] })).all('etcd-log')).toEqual([]);
  });
});
