import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { clock, read, sample } from './support.ts';

const GiB = 2 ** 30;

describe('etcdctl', () => {
  const ids = ['ba165d0a0fb22e42', 'd48d69377288d5ce', '7b38bff16d2ff118'];
  const json = sample('status-3.5-json.txt');

  test.each([
    ['table', sample('status-3.5-table.txt'), 29_000, null],
    [
      'table without its header',
      sample('status-3.5-table.txt').split('\n').slice(3).join('\n'),
      29_000,
      null,
    ],
    ['simple', sample('status-3.5-simple.txt'), 29_000, null],
    ['simple, through a spreadsheet', sample('status-3.5-simple.txt').replaceAll(', ', ' \t'), 29_000, null],
    ['fields', sample('status-3.5-fields.txt'), 28_672, null],
    ['JSON', json, 28_672, 24_576],
    ['indented JSON', json.replace(/[[{,]/g, '$&\n  ').replace(/]$/m, '\n]'), 28_672, 24_576],
  ])('status as %s', async (_, text, dbSizeBytes, dbSizeInUseBytes) => {
    expect((await read({ text })).all('etcd-status')).toMatchObject(
      ids.map((subject, index) => ({
        subject,
        value: {
          version: '3.5.16',
          role: index === 2 ? 'leader' : 'follower',
          dbSizeBytes,
          dbSizeInUseBytes,
        },
      })),
    );
  });

  test('IDs that jq has rounded are not used, but the leader is still known', async () => {
    const { topology, values } = await read({ text: `${JSON.stringify(JSON.parse(json), null, 2)}\n` });
    expect(topology.members.map(({ id }) => id[0])).toEqual(['?', '?', '?']);
    expect(values('etcd-status').map(({ role }) => role)).toEqual(['follower', 'follower', 'leader']);
  });

  test("seven columns; one follower's row does not mean no leader", async () => {
    expect((await read({ text: sample('status-3.3.txt') })).all('etcd-status')).toMatchObject([
      {
        subject: 'ad5b476ffc1d1d6',
        value: { role: 'follower', hasLeader: null, term: 14, raftIndex: 9120455, dbSizeBytes: 25e6 },
      },
    ]);
  });

  test('sixteen columns, with errors that wrap', async () => {
    const { values } = await read({ text: sample('status-3.6.txt') });
    expect(values('etcd-status')).toMatchObject([
      { role: 'leader', dbSizeInUseBytes: 900e6, alarms: ['NOSPACE'] },
    ]);
    expect(values('etcd-status')).toMatchObject([{ quotaBytes: 2 ** 31 }]);
  });

  test('a dead member is the one that failed, not the one that the warning names', async () => {
    const { all, topology } = await read({
      text: [
        '{"level":"warn","ts":"2026-03-09T10:00:00Z","logger":"etcd-client","caller":"v3@v3.5.15/retry_interceptor.go:63","msg":"retrying of unary invoker failed","target":"etcd-endpoints://0xc0/192.0.2.11:2379","error":"latest balancer error: dial tcp 192.0.2.14:2379: connect: connection refused"}',
        'Failed to get the status of endpoint https://192.0.2.14:2379 (context deadline exceeded)',
        sample('status-3.5-table.txt'),
      ],
    });
    expect(all('etcd-status').filter(({ missing }) => missing)).toMatchObject([
      { subject: topology.members[0].id, missing: { reason: 'refused' } },
    ]);
    expect(topology.members.map(({ host }) => host)).toEqual([
      '192.0.2.14',
      '192.0.2.11',
      '192.0.2.12',
      '192.0.2.13',
    ]);
  });

  test('member list and endpoint health are not taken for a status', async () => {
    const list = [
      '| ID | STATUS | NAME | PEER ADDRS | CLIENT ADDRS | IS LEARNER |',
      '| ba165d0a0fb22e42 | started | etcd1 | http://192.0.2.11:2380 | http://192.0.2.11:2379 | false |',
    ];
    const { all } = await read({ list, health: sample('health-3.5-simple.txt') });
    expect(all('etcd-status')).toEqual([]);
    expect(all('etcd-reads')[0]).toMatchObject({ subject: ids[0], value: { ms: [7.714306], failed: 0 } });
  });
});

describe('metrics', () => {
  test('grepped, with or without a last line end', async () => {
    const two = sample('metrics.txt').split('\n').slice(0, 2).join('\n');
    expect((await read({ two })).values('etcd-metrics')).toMatchObject([
      { dbSizeBytes: 2.1e8, dbSizeInUseBytes: 1.0004e8, fsync: null },
    ]);
  });

  test('a loop over members gives one scrape each', async () => {
    expect((await read({ loop: sample('metrics.txt').repeat(3) })).topology.members).toHaveLength(3);
  });

  test("an API server's are not etcd's", async () => {
    const { observations } = await read({
      page: ['etcd_request_duration_seconds_sum 4', 'process_resident_memory_bytes 1e+09'],
    });
    expect(observations).toEqual([]);
  });
});

describe('pods', () => {
  test('a table, with or without its header and a namespace', async () => {
    const table = sample('pods.txt');
    for (const text of [table, table.replace(/^.*\n/, '').replace(/^(?=.)/gm, 'kube-system   ')]) {
      const { all } = await read({ text });
      expect(all('apiserver-pod')).toMatchObject([
        { subject: '192.0.2.11', value: { restarts: 31, lastRestartAt: null } },
        { subject: '192.0.2.12', value: { restarts: 37, lastRestartAt: clock - 25 * 60_000 } },
      ]);
      expect(all('apiserver-ready')).toMatchObject([
        { value: { ready: false, failing: ['CrashLoopBackOff'] } },
      ]);
    }
  });

  const list = parse(sample('pods.yaml'));
  test.each([
    ['describe', sample('pod-describe.txt')],
    ['a YAML list', sample('pods.yaml')],
    ['an indented YAML list', stringify(list)],
    ['YAML documents', `---\napiVersion: v1\nkind: Secret\n---\n# a comment\n${stringify(list.items[0])}`],
    ['quoted YAML', sample('pods.yaml').replace(/^/gm, '> ')],
    ['a JSON list', JSON.stringify(list, null, 4)],
    ['one line of JSON', JSON.stringify(list.items[0])],
    [
      "the API's PodList",
      JSON.stringify({ kind: 'PodList', apiVersion: 'v1', items: [{ ...list.items[0], kind: undefined }] }),
    ],
  ])('%s', async (_, text) => {
    const at = Date.UTC(2026, 2, 9, 9, 35);
    expect((await read({ text })).all('apiserver-pod')).toMatchObject([
      {
        subject: '192.0.2.12',
        value: {
          restarts: 37,
          lastReason: 'OOMKilled',
          lastExitCode: 137,
          lastRestartAt: at,
          startedAt: at + 10_000,
        },
      },
    ]);
  });
});

describe('memory', () => {
  const header = '       total   used   free  shared  buff/cache  available';

  test('a loop over hosts', async () => {
    expect((await read({ free: sample('free.txt') })).all('host-memory')).toMatchObject([
      { subject: 'master-01', source: 'free:3', value: { totalBytes: 15 * GiB, availableBytes: 11 * GiB } },
      { subject: 'master-02', value: { totalBytes: 7.5 * GiB, availableBytes: 412345 * 1024 } },
    ]);
  });

  test.each([
    [[header, 'Mem: 7,5G 6G 100M 1M 1G 0,5G'], 'free', 0.5 * GiB],
    [['root@m2:~# free -m', header, 'Mem: 7680 7000 100 1 500 512'], 'm2', 0.5 * GiB],
    [
      ['me@laptop:~$ ssh -p 22 root@m3 free -b', header, 'Mem: 8053063680 1 1 1 1 536870912'],
      'm3',
      0.5 * GiB,
    ],
    [['me@laptop:~$ cat free.txt', header, 'Mem: 7680 7000 100 1 500 512'], 'free', 0.5 * GiB],
    [['node4', header, 'Mem: 7680 7000 100 1 500 512'], 'node4', 0.5 * GiB],
    [
      [
        'm5 | CHANGED | rc=0 >>',
        header.replace('buff/cache  available', 'buffers cached'),
        'Mem: 7680 7000 100 1 500 512',
      ],
      'm5',
      null,
    ],
    [['MemTotal:  7864320 kB', 'MemFree: 1 kB', 'MemAvailable:  524288 kB'], 'free', 0.5 * GiB],
  ])('%j', async (free, subject, availableBytes) => {
    expect((await read({ free })).all('host-memory')).toMatchObject([
      { subject, value: { totalBytes: 7.5 * GiB, availableBytes } },
    ]);
  });

  test("etcd's size from ps and kubectl top", async () => {
    const { all } = await read({
      ps: ['[root@m1 ~]# ps -o rss,comm', '  RSS COMMAND', '583680 etcd'],
      top: ['etcd-m2   52m   1024Mi'],
    });
    expect(all('etcd-process')).toMatchObject([
      { subject: 'm1', value: { residentBytes: 570 * 2 ** 20 } },
      { subject: 'm2', value: { residentBytes: GiB } },
    ]);
  });
});

describe('network', () => {
  const [ping, iperf] = [sample('ping.txt'), sample('iperf3.txt')];

  test('loss comes from the counts, and a ping is placed by the iperf3 run beside it', async () => {
    const { observations, uses } = await read({ ping, iperf });
    expect(observations).toMatchObject([
      {
        kind: 'ping',
        subject: '192.0.2.11',
        peer: '192.0.2.12',
        source: 'ping:5',
        value: { sent: 250, received: 249, rttMs: 0.412 },
      },
      { kind: 'throughput', subject: '192.0.2.11', peer: '192.0.2.12', value: { bitsPerSecond: 937e6 } },
    ]);
    expect(uses[0].notes[0]).toContain('taken to be from 192.0.2.11');
  });

  test("busybox's ping, with no round trip", async () => {
    const text = [
      'PING 192.0.2.12 (192.0.2.12): 56 data bytes',
      '',
      '--- 192.0.2.12 ping statistics ---',
      '5 packets transmitted, 0 packets received, 100% packet loss',
    ];
    expect((await read({ text })).values('ping')).toMatchObject([{ sent: 5, received: 0, rttMs: null }]);
  });

  test.each([
    [
      'reversed',
      iperf.replace('[  5] local', 'Reverse mode, remote host 192.0.2.12 is sending\n$&'),
      '192.0.2.12',
      937e6,
    ],
    [
      'in parallel',
      iperf
        .replace('Bitrate', 'Bandwidth')
        .replace('\niperf', '[SUM]   0.00-10.04  sec  11 GBytes  9.41 Gbits/sec    receiver\n$&'),
      '192.0.2.11',
      9.41e9,
    ],
    [
      'as JSON',
      JSON.stringify(
        {
          start: { connected: [{ local_host: '192.0.2.11', remote_host: '192.0.2.12' }] },
          end: { sum_received: { bits_per_second: 9e8 } },
        },
        null,
        '\t',
      ),
      '192.0.2.11',
      9e8,
    ],
  ])('iperf3 %s', async (_, text, subject, bitsPerSecond) => {
    expect((await read({ text })).all('throughput')).toMatchObject([{ subject, value: { bitsPerSecond } }]);
  });

  test('a ping to a host that is no master is left out', async () => {
    const { all, uses } = await read({
      status: sample('status-3.5-table.txt'),
      ping: ping.replaceAll('192.0.2.12', '192.0.2.254').replaceAll('master-02', 'gateway'),
    });
    expect([all('ping'), uses[1].notes[0]]).toEqual([
      [],
      expect.stringContaining('192.0.2.254 is not one of the masters'),
    ]);
  });
});
