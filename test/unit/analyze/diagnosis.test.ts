import { describe, expect, test } from 'vitest';
import type { ClusterReport } from '../../../src/core/report.ts';
import { renderReport } from '../../../src/outputs/report/render.ts';
import { compaction, minute, raft, slow, slowSync, start, starting, zap } from './etcd-lines.ts';
import { folder, report, said, states } from './support.ts';

const causes = ({ findings }: ClusterReport) =>
  findings.filter(({ role }) => role === 'cause' || role === 'suspected');

describe('the reference incident', () => {
  const files = folder('reference');
  const logs = Object.entries(files).filter(([name]) => name.endsWith('.log'));
  const transcript = [
    String(files['session.txt']),
    ...logs.map(
      ([name, text]) => `me@laptop:~$ kubectl -n kube-system logs ${name.replace('.log', '')}\n${text}`,
    ),
  ];

  test.each([
    ['as files', files],
    ['as one transcript', { paste: transcript.join('') }],
    ['quoted in a ticket', { paste: `Hello,\n\n${transcript.join('').replace(/^/gm, '> ')}\n` }],
  ])('%s', async (_, input) => {
    const result = await report(input);
    expect(result).toMatchObject({ status: 'warning', slowRequests: { count: 72, maxMs: 199.5 } });
    expect(result.headline).toMatch(/unconfirmed: master-02 is short of memory.*master-03/);
    expect(result.members.map(({ host, role }) => `${host} ${role}`)).toEqual([
      'master-01 leader',
      'master-02 follower',
      'master-03 follower',
    ]);
    expect(states(result)).toMatchObject({
      network: 'ruled-out',
      memory: 'implicated',
      disk: 'not-measured',
      cpu: 'not-measured',
    });
    expect(result.suspects.find(({ id }) => id === 'network')).toMatchObject({
      because: expect.stringMatching(/0 of 250 packets lost, so under 1.2%.*937 Mbit/),
      gaps: expect.arrayContaining(['master-02 and master-03: not pinged']),
    });
    expect(said(result).slice(0, 8)).toEqual([
      'master-memory-low master-02 suspected',
      'master-memory-low master-03 suspected',
      ...[2, 3, 1].map((index) => `etcd-slow-requests master-0${index} symptom`),
      'apiserver-restarting master-02 symptom',
      'apiserver-restarting master-03 symptom',
      'etcd-fragmented master-01 incidental',
    ]);
    expect(result.findings[7]).toMatchObject({
      summary: expect.stringContaining('52%'),
      next: expect.stringMatching(/compaction.*planeprobe plan/),
    });
    for (const { evidence } of result.findings) expect(evidence.join()).toMatch(/(?:paste|\.txt|\.log):\d+/);
  });

  test.each(['text', 'json', 'html'] as const)(
    'the %s report lists the files and holds no defrag command',
    async (format) => {
      const output = await renderReport({ schemaVersion: 1, clusters: [await report(files)] }, format);
      expect(output).toMatch(format === 'json' ? /"linesUsed": 24/ : /24 of 24/);
      expect(output).not.toMatch(/etcdctl[^\n<]*defrag/);
    },
  );
});

describe.each(['3.5', '3.4'])("logs of the lab's faults on etcd %s", (version) => {
  test.each([
    ['healthy', 'ok', []],
    ['slow-disk', 'warning', ['etcd-slow-disk', 'etcd-slow-disk']],
    ['large-ranges', 'warning', ['etcd-large-requests']],
    ['no-space', 'critical', ['etcd-alarm']],
    ['killed-leader', 'warning', ['etcd-member-down']],
    ['peer-loss', 'warning', []],
    ['starved-cpu', 'warning', []],
  ])('%s', async (fault, status, ids) => {
    const result = await report(folder(`faults/${fault}-${version}`));
    expect([result.status, causes(result).map(({ id }) => id)]).toEqual([status, ids]);
    expect(states(result)).toMatchObject({
      network: 'not-measured',
      cpu: 'not-measured',
      memory: 'not-measured',
    });
    expect(states(result).disk).not.toBe('ruled-out');
    if (status === 'warning' && ids.length === 0)
      expect(result.findings[0].next).toMatch(/^These files cannot tell why\. Add /);
  });
});

describe("time is the log's own", () => {
  test('span, bursts, rate, and an end before the last line', async () => {
    const result = await report({
      log: [...slow(3), ...slow(61, start + 20 * minute, 1000), compaction(start + 61 * minute)],
    });
    expect(result.headline).toContain('had ended 40 minutes before the last line');
    expect(result.findings[0].evidence).toEqual(
      expect.arrayContaining([
        'the log runs from 2026-03-09 10:00:00 UTC to 2026-03-09 11:01:00 UTC',
        'the largest burst: 61 in 1 minute from 2026-03-09 10:20:00 UTC',
      ]),
    );
  });

  test('a few requests that were barely slow, in a log that shows health, are a note', async () => {
    const result = await report({ log: [...slow(13), compaction(start + 5 * minute)] });
    expect([result.status, said(result)]).toEqual(['ok', ['etcd-slow-requests log incidental']]);
  });

  test('the same are trouble if the log ends with them, also in small bursts', async () => {
    const log = [compaction(start), ...[1, 4, 7].flatMap((minutes) => slow(4, start + minutes * minute))];
    expect(said(await report({ log }))).toEqual(['etcd-slow-requests log symptom']);
  });

  test('trouble up to the last line has not ended', async () => {
    expect((await report({ log: slow(9) })).findings[0].evidence.join()).toContain('not seen to have ended');
  });

  test.each([
    [
      'start-up noise',
      [
        starting(start),
        ...slow(6, start + 1000, 100),
        zap(start + 2000, 'info', 'embed/serve.go:103', 'ready to serve client requests'),
        compaction(start + 5 * minute),
      ],
      [],
    ],
    [
      'a few in a week',
      [compaction(start), ...slow(7, start, 24 * 60 * minute)],
      ['etcd-slow-requests log incidental'],
    ],
  ])('%s is no trouble', async (_, log, findings) => {
    const result = await report({ log });
    expect([result.status, said(result)]).toEqual(['ok', findings]);
  });

  test('elections count in their worst ten minutes', async () => {
    const log = (gapMs: number) => [
      ...[5, 6, 7].map((term, index) =>
        raft(start + index * gapMs, `raft.node: 1ad5b476ffc1d1d6 elected leader a${term} at term ${term}`),
      ),
      compaction(start + 900 * minute),
    ];
    expect(said(await report({ log: log(minute) }))).toEqual(['etcd-leader-flapping files symptom']);
    expect(said(await report({ log: log(60 * minute) }))).toEqual([]);
  });

  test('an alarm that was disarmed is not a cause', async () => {
    const alarm = (at: number, msg: string) =>
      zap(at, 'warn', 'etcdserver/apply.go:737', msg, { alarm: 'NOSPACE' });
    const result = await report({
      log: [alarm(start, 'alarm raised'), alarm(start + minute, 'alarm disarmed')],
    });
    expect([said(result), result.headline]).toEqual([
      ['etcd-alarm files incidental'],
      expect.stringContaining('disarmed'),
    ]);
  });

  test('a leader still missing at the last line', async () => {
    const lost = raft(start, 'raft.node: 1ad5b476ffc1d1d6 lost leader aa at term 5');
    expect(said(await report({ log: [lost, compaction(start + minute)] }))).toEqual([
      'etcd-no-quorum files suspected',
    ]);
    expect(
      said(
        await report({
          log: [
            lost,
            raft(start + 900, 'raft.node: 1ad5b476ffc1d1d6 elected leader bb at term 6'),
            compaction(start + minute),
          ],
        }),
      ),
    ).toEqual([]);
  });
});

describe('the disk', () => {
  const scrape = (count: number, seconds: number, quick: number) => [
    'etcd_server_id{server_id="1ad5b476ffc1d1d6"} 1',
    `etcd_disk_wal_fsync_duration_seconds_bucket{le="0.032"} ${quick}`,
    `etcd_disk_wal_fsync_duration_seconds_sum ${seconds}`,
    `etcd_disk_wal_fsync_duration_seconds_count ${count}`,
  ];
  const [before, after] = [scrape(9000, 9, 9000), scrape(9050, 42, 9000)];

  test('is judged by the change between two readings, in either order', async () => {
    for (const files of [
      { before, after },
      { after, before },
    ]) {
      expect(causes(await report(files))).toMatchObject([
        { id: 'etcd-slow-disk', role: 'cause', summary: expect.stringContaining('660 ms') },
      ]);
    }
  });

  test.each(['\n', ''])(
    'is suspected by one reading of a histogram with stalls, ending in %j',
    async (end) => {
      const series = [
        'bucket{le="0.016"} 8000',
        'bucket{le="1.024"} 8800',
        'bucket{le="+Inf"} 9000',
        'sum 700',
        'count 9000',
      ];
      const metrics = series.map((line) => `etcd_disk_wal_fsync_duration_seconds_${line}`).join('\n') + end;
      expect((await report({ metrics: Buffer.from(metrics) })).findings).toMatchObject([
        { id: 'etcd-slow-disk' },
      ]);
    },
  );

  test('is never ruled out by one reading, and only suspected by one slow sync', async () => {
    expect(states(await report({ after })).disk).toBe('not-measured');
    expect(said(await report({ log: [slowSync(start, '1.9s')] }))).toEqual(['etcd-slow-disk log suspected']);
  });
});

describe('an RKE2 journal', () => {
  const line = (time: string, unit: string, text: string) => `Mar 09 ${time} cp-2 ${unit}[911]: ${text}`;
  const own = (time: string, fields: string) =>
    line(time, 'rke2', `time="2026-03-09T${time}Z" level=error ${fields}`);
  const learner = ['10:00:00', '10:00:15'].map((time) =>
    own(time, 'msg="Failed to check local etcd status for learner management: context deadline exceeded"'),
  );
  const tunnel = (time: string) =>
    own(
      time,
      'msg="Remotedialer proxy error" error="websocket: close 1006 (abnormal closure): unexpected EOF"',
    );
  const lookup = line('10:01:00', 'apt.systemd.daily', "Temporary failure resolving 'mirror.example'");

  test.each([
    ['all three signs', [...learner, tunnel('10:00:20'), lookup], ['node-network-lost cp-2 cause']],
    ['timeouts alone, as in a long defrag', learner, ['etcd-unreachable cp-2 symptom']],
    ['signs hours apart', [tunnel('03:00:00'), ...learner], ['etcd-unreachable cp-2 symptom']],
    ['a tunnel alone', [tunnel('10:00:20')], ['log-repeated-error cp-2 incidental']],
  ])('%s', async (_, journal, findings) => {
    expect(said(await report({ journal }))).toEqual(findings);
  });
});
