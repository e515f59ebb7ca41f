import { describe, expect, test } from 'vitest';
import type { ClusterReport } from '../../../src/diagnosis/report.ts';
import { renderReport } from '../../../src/report/render.ts';
import { compaction, raft, slowRead, slowSync, start, starting, zap } from './etcd-lines.ts';
import { folder, read, report, sample } from './support.ts';

const minute = 60_000;
const states = ({ suspects }: ClusterReport) =>
  Object.fromEntries(suspects.map(({ id, state }) => [id, state]));
const said = ({ findings }: ClusterReport) =>
  findings.map(({ id, subject, role }) => `${id} ${subject} ${role}`);
const causes = ({ findings }: ClusterReport) =>
  findings.filter(({ role }) => role === 'cause' || role === 'suspected');
const slow = (count: number, from = start, gapMs = 5000) =>
  Array.from({ length: count }, (_, index) => slowRead(from + index * gapMs, 150));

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
    expect(result.suspects[0]).toMatchObject({
      because: expect.stringMatching(/0 of 250 packets lost, so under 1.2%.*937 Mbit/),
      gaps: expect.arrayContaining(['master-02 and master-03: not pinged']),
    });
    expect(said(result).slice(0, 8)).toEqual([
      'master-memory-low master-02 suspected',
      'master-memory-low master-03 suspected',
      ...[1, 2, 3].map((index) => `etcd-slow-requests master-0${index} symptom`),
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
      log: [...slow(3), ...slow(13, start + 20 * minute), compaction(start + 61 * minute)],
    });
    expect(result.headline).toContain('had ended 40 minutes before the last line');
    expect(result.findings[0].evidence).toEqual(
      expect.arrayContaining([
        'the log runs from 2026-03-09 10:00:00 UTC to 2026-03-09 11:01:00 UTC',
        '2 bursts; the largest: 13 in 1 minute from 2026-03-09 10:20:00 UTC, 13 a minute',
      ]),
    );
  });

  test('trouble up to the last line has not ended', async () => {
    expect((await report({ log: slow(9) })).findings[0].evidence.join()).toContain('not seen to have ended');
  });

  test.each([
    ['start-up noise', [starting(start), ...slow(6, start + 1000, 100), compaction(start + 5 * minute)], []],
    ['a few in a week', slow(7, start, 24 * 60 * minute), ['etcd-slow-requests log incidental']],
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
      expect.stringContaining('disarmed at'),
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

  test('is never ruled out by one reading, and only suspected by one slow sync', async () => {
    expect(states(await report({ after })).disk).toBe('not-measured');
    expect(said(await report({ log: [slowSync(start, '1.9s')] }))).toEqual(['etcd-slow-disk log suspected']);
  });
});

describe('joining', () => {
  const status = sample('status-3.5-table.txt');

  test('a log that names no member is pinned on none, and is not listed as a fourth', async () => {
    const result = await report({ status, 'etcd.log': slow(9) });
    expect(result.members.map(({ slowRequests }) => slowRequests)).toEqual([null, null, null]);
    expect([result.slowRequests.count, said(result)]).toEqual([9, ['etcd-slow-requests etcd.log symptom']]);
  });

  test('names and addresses stay apart until a file ties them', async () => {
    const hosts = async (files: object) =>
      (await read({ status, free: sample('free.txt'), ...files })).topology.hosts.map(
        ({ name, address }) => `${name} ${address}`,
      );
    expect(await hosts({})).toHaveLength(5);
    expect((await read({ status, free: sample('free.txt') })).uses[0].notes[0]).toContain(
      'kubectl get nodes -o wide',
    );
    expect(await hosts({ pods: sample('pods.txt') })).toEqual([
      'master-01 192.0.2.11',
      'master-02 192.0.2.12',
      'null 192.0.2.13',
    ]);
  });

  test("a file's name counts only if it holds exactly one known master's", async () => {
    const subjects = async (name: string) =>
      (await read({ pods: sample('pods.txt'), [name]: sample('free.txt').split('\n').slice(1, 4) })).all(
        'host-memory',
      )[0].subject;
    expect(await subjects('out/master-02/free.txt')).toBe('192.0.2.12');
    for (const name of ['master-020.txt', 'master-01-or-master-02.txt'])
      expect(await subjects(name)).toBe(name);
  });

  test("one journal of several hosts gives each its own, and a rotated log stays one member's", async () => {
    const journal = slow(4).map((line, index) => `Mar  9 10:00:00 m${index % 2} etcd[1]: ${line}`);
    expect((await read({ journal })).topology.members.map(({ name }) => name)).toEqual(['m0', 'm1']);
    expect(
      (await report({ 'etcd.log': slow(4, start + minute), 'etcd.log.1': slow(4) })).members,
    ).toMatchObject([{ slowRequests: 8 }]);
  });

  test.each([
    ['/var/log/pods/kube-system_etcd-m1_0a1b/etcd/0.log', '', 'm1'],
    ['/var/log/containers/etcd-m1_kube-system_etcd-0a1b.log', '', 'm1'],
    ['paste', 'root@m2:~# kubectl logs -n kube-system pod/etcd-m1 --tail=50', 'm1'],
    ['paste', 'root@m2:~# journalctl -u etcd -o cat', 'm2'],
    ['paste', 'root@m2:~# cat /backup/etcd-old/etcd-m1.log', null],
  ])('the host of a log in %s after %j', async (name, prompt, host) => {
    expect((await report({ [name]: [prompt, ...slow(1)] })).members).toMatchObject([{ host }]);
  });

  test('kubectl get nodes -o wide ties names to addresses', async () => {
    const nodes = [
      'NAME   STATUS   ROLES   AGE   VERSION   INTERNAL-IP',
      'master-02   Ready   control-plane   9d   v1.30.3   192.0.2.12   <none>',
    ];
    expect((await report({ status, nodes })).members.map(({ host }) => host)).toEqual([
      null,
      'master-02',
      null,
    ]);
  });

  test("a worker's memory is left out, and two domains' node1 stay apart", async () => {
    const free = (host: string) => [`== ${host} ==`, 'Mem: 7680 7000 100 1 500 100'];
    const { findings, inputs } = await report({ ...folder('reference'), free: free('worker-1') });
    expect([findings.some(({ subject }) => subject === 'worker-1'), inputs!.at(-1)!.notes]).toEqual([
      false,
      [expect.stringContaining('left out')],
    ]);
    expect(
      (await read({ free: [...free('node1.east'), ...free('node1.west')] })).topology.hosts,
    ).toHaveLength(2);
  });

  test('a table after the JSON does not hide the size in use', async () => {
    expect((await report({ json: sample('status-3.5-json.txt'), status })).members[0]).toMatchObject({
      dbSizeBytes: 28_672,
      dbSizeInUseBytes: 24_576,
    });
  });

  test("one master's free memory does not clear the others", async () => {
    expect(states(await report({ free: sample('free.txt').split('\n').slice(0, 4) })).memory).toBe(
      'inconclusive',
    );
  });

  test("a kubelet's unknown service becomes inotify with containerd's log", async () => {
    const kubelet = [
      'E0309 10:00:05.000000     812 run.go:74] "command failed" err="failed to run Kubelet: validate service connection: rpc error: code = Unimplemented desc = unknown service runtime.v1.RuntimeService"',
    ];
    const containerd = [
      'time="2026-03-09T10:00:00.000000000Z" level=warning msg="failed to load plugin io.containerd.grpc.v1.cri" error="failed to create CRI service: failed to create cni conf monitor for default: failed to create fsnotify watcher: too many open files"',
    ];
    const alone = await report({ kubelet });
    expect(alone).toMatchObject({
      suspects: [],
      findings: [{ id: 'node-cri-unavailable', next: expect.stringContaining('containerd') }],
    });
    expect((await report({ kubelet, containerd })).findings[0].id).toBe('node-inotify-exhausted');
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
    ['a tunnel alone', [tunnel('10:00:20')], []],
  ])('%s', async (_, journal, findings) => {
    expect(said(await report({ journal }))).toEqual(findings);
  });
});
