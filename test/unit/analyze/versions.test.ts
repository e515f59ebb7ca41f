// What differs between etcd's versions. The lab runs neither 3.6 nor 3.7, so their shapes follow etcd's source.
import { readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { logVerbs } from '../../../src/access/hosts/log-verbs.ts';
import { summarizeEtcdLog } from '../../../src/features/etcd/readers/log/summarize.ts';
import { slowRead, start, zap } from './etcd-lines.ts';
import { fixture, folder, read, report, said, sample } from './support.ts';

const sum = (...lines: string[]) => summarizeEtcdLog(lines);

describe('from 3.5, endpoint health calls a member unhealthy for an alarm', () => {
  const [endpoint, error] = ['https://192.0.2.11:2379', 'Active Alarm(s): NOSPACE '];

  test.each([
    ['simple', [`${endpoint} is unhealthy: failed to commit proposal: ${error}`], []],
    ['table', ['| ENDPOINT | HEALTH | TOOK | ERROR |', `| ${endpoint} | false | 4.5ms | ${error} |`], [4.5]],
    ['JSON', [JSON.stringify([{ endpoint, health: false, took: '4.5ms', error }])], [4.5]],
  ])('%s: that is the alarm, and no failed read', async (_, health, times) => {
    expect((await read({ health })).values('etcd-reads')).toEqual(
      times.map((ms) => ({ ms: [ms], failed: 0, error: null })),
    );
    expect(said(await report({ health }))).toEqual(['etcd-alarm files cause']);
  });

  test('it adds to a status of the same member', async () => {
    const health = [`http://192.0.2.13:2379 is unhealthy: failed to commit proposal: ${error}`];
    const { members } = await report({ status: sample('status-3.5-table.txt'), health });
    expect(members[2]).toMatchObject({ role: 'leader', version: '3.5.16', alarms: ['NOSPACE'] });
  });
});

describe('3.6', () => {
  const refused = zap(start, 'warn', 'txn/util.go:46', 'failed to apply request', {
    took: '21.4µs',
    request: 'header:<ID:7587873 > put:<key:"/registry/a" value_size:4 >',
    response: '',
    error: 'etcdserver: no space',
  });

  test('a refused write tells of the quota, and a full disk does not', () => {
    const fullDisk = refused.replace('etcdserver: no space', 'write db: no space left on device');
    expect([sum(refused), sum(fullDisk)].map(({ quotaExceeded }) => quotaExceeded.count)).toEqual([1, 0]);
  });

  test('a log alone cannot show that the alarm still stands', async () => {
    const doubt = 'whether the alarm still stands';
    expect((await report({ log: [refused] })).headline).toContain(doubt);
    const witnessed = await report({ log: [refused], status: sample('status-3.6.txt') });
    expect(witnessed.headline).toContain('NOSPACE');
    expect(witnessed.headline).not.toContain(doubt);
  });

  test.each([
    ['0 B', []],
    ['8.6 GB', [8.6e9]],
  ])('the simple format with a quota of %s', async (quota, quotas) => {
    const { values } = await read({
      status: [
        `https://192.0.2.11:2379, 1ad5b476ffc1d1d6, 3.6.4, 3.6.0, 20 MB, 5.0 MB, 75%, ${quota}, true, false, 14, 901, 900, , , false`,
      ],
    });
    expect(values('etcd-status')).toMatchObject([
      { role: 'leader', dbSizeBytes: 20e6, dbSizeInUseBytes: 5e6, term: 14, appliedIndex: 900, alarms: [] },
    ]);
    expect(values('etcd-status').flatMap(({ quotaBytes }) => quotaBytes ?? [])).toEqual(quotas);
  });
});

describe('3.7', () => {
  const trace = (raftMs: number) =>
    zap(start, 'info', 'traceutil/trace.go:190', 'trace', {
      trace_id: 171,
      operation: 'range',
      detail: '{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:600; }',
      duration: '900.1ms',
      steps: [`'agreement among raft nodes before linearized reading'  (duration: ${raftMs}ms)`],
    });
  const list = { key: '/registry/pods/', options: 'range_end:"/registry/pods0"', keys: 600, bytes: 2e6 };

  test.each([
    [860, 'raft'],
    [40, 'range'],
  ])('a trace with %i ms of agreement sorts its request as %s', (raftMs, cause) => {
    expect(sum(slowRead(start, 900, list), trace(raftMs)).slowBy).toMatchObject({ [cause]: 1 });
  });

  test.each([
    [
      'header:<ID:7> txn:<compare:<> success:<request_delete_range:{key:"/registry/pods/a/b"}>>',
      'DELETE pods',
    ],
    ['header:{ID:7} compaction:{revision:90210}', 'COMPACT database'],
  ])('%s', (request, name) => {
    const fields = { took: '150ms', 'expected-duration': '100ms', prefix: '', request, response: 'size:20' };
    const { groups } = sum(zap(start, 'warn', 'txn/util.go:93', 'apply request took too long', fields));
    expect(groups.map(({ verb, resource }) => `${verb} ${resource}`)).toEqual([name]);
  });
});

test.each(readdirSync(fixture('faults')))("the hosts' filter drops nothing that is read from %s", (fault) => {
  const telling = new RegExp(/grep -aE '(.*)'/.exec(logVerbs['etcd-log-journal'].script)![1]);
  for (const packed of Object.values(folder(`faults/${fault}`))) {
    const lines = String(gunzipSync(packed)).split('\n');
    expect(sum(...lines.filter((line) => telling.test(line)))).toEqual(sum(...lines));
  }
});
