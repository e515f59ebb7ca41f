import { describe, expect, test } from 'vitest';
import { address, day, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';
import { analyzed } from '../provisioning/analyzed.ts';

type Cluster = ReturnType<typeof writtenCluster>;
const found = (cluster: Cluster) =>
  cluster
    .report()
    .findings.filter(({ severity }) => severity !== 'info')
    .map(({ id, subject, role }) => `${id}@${subject} ${role}`);
const kill = (cluster: Cluster, n: number) =>
  cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), 'refused');
const killServer = (cluster: Cluster, n: number) =>
  cluster.fail(['apiserver-ready', 'apiserver-reads'], server(n), 'refused');

describe('diverged members', () => {
  const at = (revision: number, appliedIndex = 9000, raftIndex = appliedIndex) => ({
    revision,
    appliedIndex,
    raftIndex,
  });
  const twice = (status: object) =>
    writtenCluster().set('etcd-status', id(3), status).set('etcd-status', id(3), status, { back: 1 });

  test.each([
    ['one revision behind, twice', twice(at(7999)), -1],
    ['far behind, once', writtenCluster().set('etcd-status', id(3), at(7000)), -1000],
    ['ahead by more than its further entries', twice(at(8030, 9010)), 20],
    ['further on in the log, and behind in revision', twice(at(7995, 9010)), -5],
  ])('%s', (_, cluster, gap) => {
    expect(found(cluster)).toEqual(['etcd-members-diverged@master-03 cause']);
    expect(cluster.report().members.map(({ revisionGap }) => revisionGap)).toEqual([0, 0, gap]);
  });

  test.each([
    ['a write during one call', writtenCluster().set('etcd-status', id(3), at(7999))],
    ['a member that lags', twice(at(7500, 8500, 9000))],
    ['a member that was asked later', twice(at(8010, 9010))],
    ['an entry applied and not yet counted', twice(at(8001, 9000, 9001))],
    ['a status of another term', twice({ ...at(100), term: 2 })],
  ])('%s is none', (_, cluster) => {
    expect(found(cluster).join()).not.toContain('diverged');
  });

  test('of two members, neither is blamed', () => {
    const cluster = writtenCluster({ masters: 2 }).set('etcd-status', id(2), at(7000));
    expect(found(cluster)).toEqual(['etcd-members-diverged@prod cause']);
  });

  test.each([
    [4_000_000, 'critical cause'],
    [4_999_999, 'warning suspected'],
  ])('pasted statuses with revision %i against 5,000,000', async (revision, verdict) => {
    const rows = [5_000_000, 5_000_000, revision].map((revision, index) => ({
      Endpoint: `https://${address(index + 1)}:2379`,
      Status: {
        header: { cluster_id: 77, member_id: index + 1, revision, raft_term: 4 },
        ...{ version: '3.5.1', dbSize: 5e7, leader: 1, raftIndex: 6e6, raftTerm: 4, raftAppliedIndex: 6e6 },
      },
    }));
    expect((await analyzed(JSON.stringify(rows))).found).toEqual([
      `etcd-members-diverged ${address(3)} ${verdict}`,
    ]);
  });
});

describe('compaction, in one look', () => {
  const writing = (metrics: object, off: number[] = []) => {
    const cluster = writtenCluster();
    for (const n of [1, 2, 3]) {
      cluster
        .set('etcd-metrics', id(n), { ...metrics, revision: 8020 })
        .set('etcd-metrics', id(n), metrics, { back: 1 });
      if (off.includes(n)) cluster.set('apiserver-process', address(n), { compacts: false });
    }
    return cluster;
  };
  const young = { compactedAt: 0, compactRevision: -1, startedAt: now - 2 * minute };

  test.each([
    ['the last was an hour ago', writing({ compactedAt: now - 60 * minute }), true],
    ['there was none in a month', writing({ compactedAt: 0 }), true],
    ['every API server has it off', writing(young, [1, 2, 3]), true],
    ['the last was four minutes ago', writing({ compactedAt: now - 4 * minute }), false],
    ['etcd has just started', writing(young), false],
    ['one API server still compacts', writing(young, [1, 2]), false],
    ['etcd compacts by itself', writing({ compactedAt: now - 4 * minute }, [1, 2, 3]), false],
    ['nothing is written', writtenCluster().set('etcd-metrics', id(1), { compactedAt: 0 }), false],
  ])('%s', (_, cluster, raised) => {
    expect(found(cluster)).toEqual(raised ? ['etcd-not-compacting@prod incidental'] : []);
  });

  test('a round of restarts only pauses it', () => {
    const cluster = writing({ compactedAt: now - 20 * minute });
    for (const n of [1, 2, 3]) cluster.set('apiserver-pod', server(n), { startedAt: now - 2 * n * minute });
    expect(found(cluster)).toEqual([]);
  });

  test('it claims no growth of a file that is mostly free', () => {
    const cluster = writing({ compactedAt: 0 });
    for (const n of [1, 2, 3])
      cluster.set('etcd-status', id(n), { dbSizeBytes: 129e6, dbSizeInUseBytes: 5e6 });
    const { summary } = cluster.report().findings.find((it) => it.id === 'etcd-not-compacting');
    expect(summary).toMatch(/every old revision stays\. 5(\.0)? MB of the database are in use\.$/);
  });

  test('it comes before the quota that it fills', () => {
    const cluster = writing({ compactedAt: 0 }).set('etcd-status', id(1), {
      dbSizeBytes: 2e9,
      dbSizeInUseBytes: 2e9,
    });
    expect(found(cluster)).toEqual(['etcd-not-compacting@prod cause', 'etcd-quota-near@prod incidental']);
  });
});

describe('expired certificates', () => {
  const withFile = (name: string, expiresAt = now - day) =>
    writtenCluster().add('certificate', address(2), { expiresAt, file: '/pki/it.crt' }, { peer: name });
  const cutOff = (cluster: Cluster) =>
    cluster.set('etcd-status', id(2), { hasLeader: false }).set('etcd-reads', id(2), { ms: [], failed: 3 });

  test.each([
    ['a member that is cut off', cutOff(withFile('etcd peer')), 'cause'],
    ['an API server that is down', killServer(withFile('apiserver-etcd-client'), 2), 'cause'],
    ['open connections', withFile('etcd peer'), 'incidental'],
    ['a member that was killed', kill(withFile('etcd peer'), 2), 'incidental'],
    [
      'an API server that is down, which does not need it',
      killServer(withFile('front-proxy-client'), 2),
      'incidental',
    ],
  ])('beside %s', (_, cluster, role) => {
    expect(found(cluster)).toContain(`certificate-expired@master-02 ${role}`);
    expect(found(cluster)).toContain('certificate-expiring@master-02 incidental');
    if (role === 'cause') expect(found(cluster)[0]).toContain('certificate-expired');
    expect(cluster.report().status).toBe('critical');
  });

  test.each(['API server', 'apiserver-etcd-client'])('that of the %s is not why etcd is cut off', (name) => {
    expect(found(cutOff(killServer(withFile(name), 2)))).toContain('etcd-member-isolated@master-02 cause');
  });

  test('it stays while its host cannot be read', () => {
    const [seen, blind] = [withFile('etcd peer'), writtenCluster()];
    for (const it of [seen, blind]) it.add('certificate-files', address(2), { count: 1 });
    blind.fail(['certificate-files'], address(2), 'login');
    let report = seen.report();
    for (let round = 0; round < 10; round++) report = blind.report({ previous: report.findings });
    expect(report.findings.find((it) => it.id === 'certificate-expired')?.unmeasured).toBe('login');
  });

  test('one with a day left is only expiring', () => {
    expect(found(withFile('etcd peer', now + day))).toEqual(['certificate-expiring@master-02 incidental']);
  });

  test('what a server presents outranks its file, unless that reading is old', () => {
    const served = (expiresAt: number, at: number, cluster: Cluster) =>
      found(cluster.add('certificate', id(2), { expiresAt }, { peer: 'etcd server', at }));
    expect(served(now + 99 * day, now, withFile('etcd server'))).toEqual([]);
    expect(served(now - day, now, withFile('etcd server', now + 99 * day))).toHaveLength(2);
    expect(served(now - day, now - 30_000, withFile('etcd server', now + 99 * day))).toEqual([]);
  });
});

describe('a start that fails', () => {
  const fatal = {
    reason: 'bind: address already in use',
    line: 'Error: bind: address already in use',
    log: 'pod',
  };
  const logged = (cluster: Cluster, peer: string, value = { running: false, fatal }) =>
    cluster.add('last-log', address(2), value, { peer });

  test('explains what is down', () => {
    const cluster = logged(killServer(kill(writtenCluster(), 2), 2), 'etcd');
    expect(found(cluster).filter((it) => it.endsWith('cause'))).toEqual([
      'component-start-failed@master-02 cause',
    ]);
    expect(cluster.report().headline).toContain(
      'etcd on master-02 does not start: "bind: address already in use".',
    );
  });

  test('is not raised for an API server that only misses its etcd', () => {
    const cluster = logged(killServer(kill(writtenCluster(), 2), 2), 'kube-apiserver');
    expect(found(cluster)[0]).toBe('etcd-member-down@master-02 cause');
  });

  test('is not raised for a member that its peers hear, after an earlier crash', () => {
    const hidden = writtenCluster()
      .fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(2), 'timeout')
      .add('etcd-heard', id(2), { heard: true, by: ['etcd1'] });
    expect(found(logged(hidden, 'etcd', { running: true, fatal }))).toEqual([
      'etcd-unreachable@master-02 incidental',
    ]);
  });

  test('is not raised once it serves, or if its log just ends', () => {
    expect(found(logged(writtenCluster(), 'etcd'))).toEqual([]);
    const killed = logged(kill(writtenCluster(), 2), 'etcd', { running: false, fatal: null });
    expect(found(killed)[0]).toBe('etcd-member-down@master-02 cause');
  });
});

describe('large packets', () => {
  const losing = (...pairs: string[]) => {
    const cluster = writtenCluster();
    for (const pair of ['12', '13', '23']) {
      const value = { bytes: 1448, sent: 6, received: pairs.includes(pair) ? 0 : 6 };
      cluster.add('large-ping', address(Number(pair[0])), value, { peer: address(Number(pair[1])) });
    }
    return cluster;
  };
  const slow = (cluster: Cluster) => cluster.set('etcd-reads', id(2), { ms: [400, 500, 600] });
  const resent = { '2380-40000': { segments: 150, retransmits: 9, rttMs: 0.5 } };

  test('lost on one path, they explain its slowness', () => {
    const { findings } = slow(losing('12'))
      .set('peer-sockets', address(1), resent, { peer: address(2) })
      .report();
    expect(findings[0]).toMatchObject({
      id: 'peer-network-loss',
      role: 'cause',
      hosts: ['master-01', 'master-02'],
    });
    expect(findings[0].summary).toContain('Only large packets are lost between master-01 and master-02');
  });

  test('lost between two followers, they are a warning and no cause', () => {
    expect(found(losing('23'))).toEqual(['peer-network-loss@master-02 incidental']);
  });

  test('a firewall that drops every large ping, and no TCP, is not blamed', () => {
    expect(found(losing('12', '13', '23'))).toEqual([]);
    expect(found(slow(losing('12', '13', '23'))).join()).not.toMatch(/peer-network|fault-located/);
  });

  test('a path that loses everything is not said to lose only large packets', () => {
    const cluster = slow(losing('12'));
    for (const [a, b] of [
      [1, 2],
      [2, 1],
    ])
      cluster.set('ping', address(a), { received: 50 }, { peer: address(b) });
    expect(cluster.report().headline).not.toContain('large');
  });
});

describe('a host with next to no CPU', () => {
  const quota = (throttled: number) => {
    const counted = (periods: number, share: number) => ({
      quota: { cores: 0.06, periods, throttled: periods * share },
    });
    return writtenCluster()
      .set('etcd-process', address(1), counted(1000, 0), { back: 1 })
      .set('etcd-process', address(1), { quota: { ...counted(1150, 0).quota, throttled } });
  };

  test('its quota is named, unless that is never used up', () => {
    expect(quota(147).report().headline).toContain(
      'master-01 is short of CPU: a cgroup quota holds etcd to 6% of a core, which ran out in 98% of its periods.',
    );
    expect(found(quota(1))).toEqual([]);
  });

  test('it does not explain a member or an API server that is gone', () => {
    expect(found(killServer(kill(quota(147), 1), 1))[0]).toBe('etcd-member-down@master-01 cause');
    expect(found(killServer(quota(147), 1))).toContain('apiserver-down@master-01 cause');
  });

  const silent = (sshMs: number) => {
    const cluster = writtenCluster()
      .without(/^etcd-process/)
      .fail(['host-memory', 'host-cpu'], address(1), 'timeout')
      .fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(1), 'timeout');
    for (const n of [1, 2, 3]) cluster.add('host-answer', address(n), { ms: n === 1 ? sshMs : 60 });
    return cluster;
  };
  const unheard = (cluster: Cluster) => cluster.add('etcd-heard', id(1), { heard: false, by: ['etcd2'] });

  test('too starved to say so, it is suspected from outside', () => {
    expect(found(unheard(silent(5000)))[0]).toBe('master-cpu-starved@master-01 suspected');
  });

  test('a host too starved to answer does not explain an API server that is gone', () => {
    const late = quota(1);
    const { value } = late
      .input()
      .observations.findLast(({ kind, subject }) => kind === 'etcd-process' && subject === address(1))!;
    late
      .without(/^etcd-process/)
      .add('etcd-process', address(1), value)
      .add('etcd-echoes', id(1), { ms: [900, 900, 900] })
      .set('etcd-metrics', id(2), { slowRequests: 30 });
    for (const n of [1, 2, 3]) late.add('host-answer', address(n), { ms: n === 1 ? 5000 : 60 });
    expect(found(killServer(late, 1))).toEqual(
      expect.arrayContaining(['master-cpu-starved@master-01 cause', 'apiserver-down@master-01 cause']),
    );
  });

  test('an API server that hangs there, or beside a blocked member, is no cause', () => {
    const hanging = (cluster: Cluster) =>
      cluster
        .fail(['apiserver-ready'], server(1), 'timeout')
        .set('apiserver-reads', server(1), { ms: [], failed: 3 });
    const blocked = silent(70).add('etcd-heard', id(1), { heard: true, by: ['etcd2'] });
    for (const cluster of [unheard(silent(5000)), blocked])
      expect(found(hanging(cluster))).toContain('apiserver-down@master-01 symptom');
    expect(found(hanging(writtenCluster()))).toContain('apiserver-down@master-01 cause');
  });

  test('a frozen etcd beside a quick sshd is not that, nor is a bad way from planeprobe', () => {
    expect(found(unheard(silent(70)))[0]).toBe('etcd-member-down@master-01 cause');
    expect(found(silent(5000)).join()).not.toContain('cpu');
  });
});

describe('pressure on the CPU', () => {
  const waiting = (pressed: number[]) => {
    const cluster = writtenCluster();
    for (const n of pressed) cluster.set('host-cpu', address(n), { pressureSeconds: 13 });
    return cluster.set('etcd-process', address(2), { waitSeconds: 30 });
  };
  const isBlamed = (cluster: Cluster) => found(cluster).some((it) => it.startsWith('master-cpu-starved'));
  const slow = (cluster: Cluster) => cluster.set('etcd-reads', id(2), { ms: [400, 500, 600] });

  test('is not blamed where other masters have as much, and serve well', () => {
    expect([isBlamed(slow(waiting([2]))), isBlamed(slow(waiting([1, 2, 3])))]).toEqual([true, false]);
  });
});
