import { describe, expect, test } from 'vitest';
import { knownBugs } from '../../../src/outputs/plans/defrag/known-bugs.ts';
import { planDefrag } from '../../../src/outputs/plans/defrag/plan.ts';
import { renderPlanText } from '../../../src/outputs/plans/text.ts';
import { address, id, now, writtenCluster } from '../../support/cluster.ts';
import { clusterConfig, each, fragmented, lead, makeLearner, planOf, work, type Written } from './written.ts';

const plain = { all: false, moveLeader: false };

function sized(dbSizeBytes: number, dbSizeInUseBytes: number, alarms: string[] = []): Written {
  const cluster = fragmented();
  return each(cluster, (member) =>
    cluster.set('etcd-status', member, { dbSizeBytes, dbSizeInUseBytes, alarms }),
  );
}

describe('what the plan says', () => {
  test('gives the gain, the pause and the API server of each member', () => {
    const plan = planOf(fragmented().set('etcd-metrics', id(3), { defrag: { count: 2, seconds: 3 } }));
    expect(plan).toMatchObject({ status: 'ready', blockers: [], warnings: [] });
    expect(plan.why).toContain('110 MB of it (52%)');
    expect(plan.members).toMatchObject([
      {
        name: 'etcd2',
        stalls: ['master-02'],
        forecast: { gainBytes: 110e6, pauseSeconds: 2, pauseBasis: 'assuming 50 MB/s' },
      },
      {
        name: 'etcd3',
        stalls: ['master-03'],
        forecast: { pauseSeconds: 1.5, pauseBasis: 'mean of its 2 past defrags' },
      },
      { name: 'etcd1', role: 'leader', forecast: { timeoutSeconds: 90 } },
    ]);
  });

  test('does not go by a past defrag of a much smaller database', () => {
    const plan = planOf(fragmented().set('etcd-metrics', id(2), { defrag: { count: 1, seconds: 0.01 } }));
    expect(plan.members[0].forecast?.pauseSeconds).toBe(2);
  });

  test('warns of a long pause although the database was quick to defragment when it was small', () => {
    const plan = planOf(
      sized(1.9e9, 1.4e9).set('etcd-metrics', id(2), { defrag: { count: 1, seconds: 1.5 } }),
    );
    expect(plan.warnings.join()).toContain('etcd2 will pause for about 28');
  });

  test('names the quietest hour', () => {
    const quiet = { hourUtc: 3, writesPerSecond: 4, usualWritesPerSecond: 20, days: 6 };
    const plan = planDefrag(fragmented().report(), clusterConfig(), plain, quiet);
    expect(plan).toMatchObject({ quietestHourUtc: 3, when: expect.stringContaining('03:00 UTC') });
  });

  test.each([
    ['a tidy file', 100e6, 90e6, 'not-needed'],
    ['a small file', 50e6, 5e6, 'not-needed'],
    ['a file near the quota', 1.8e9, 1.5e9, 'ready'],
    ['live data near the quota', 1.8e9, 1.75e9, 'not-needed'],
  ])('%s', (_, size, inUse, status) => {
    expect(planOf(sized(size, inUse)).status).toBe(status);
    expect(planOf(sized(size, inUse), { all: true }).status).toBe('ready');
  });

  test('leaves out a member with little to gain and a learner, with the reasons', () => {
    const plan = planOf(makeLearner(fragmented(4), 4).set('etcd-status', id(2), { dbSizeBytes: 110e6 }));
    expect(work(plan)).toEqual(['snapshot etcd3', 'defrag etcd3', 'defrag etcd1']);
    expect(plan.members.slice(2).map(({ leftOut }) => leftOut)).toEqual([
      'little to gain (10 MB); --all includes it',
      expect.stringContaining('learner'),
    ]);
  });

  test.each<[string, Written, RegExp]>([
    ['one member', fragmented(1), /full pause/],
    ['two members', fragmented(2), /no spare/],
    [
      'unmeasured disks',
      fragmented().without(/host-disk/),
      /not measured for etcd2, etcd3 and etcd1.* 238 MB free/,
    ],
    [
      'a long pause',
      fragmented().set('etcd-metrics', id(2), { defrag: { count: 1, seconds: 5.5 } }),
      /Take master-02 out of the load balancer/,
    ],
    [
      'a known bug',
      fragmented().set('etcd-status', id(2), { version: '3.5.17' }),
      /3\.5\.17 on etcd2 .*fixed in 3\.5\.23/,
    ],
  ])('warns of %s', (_, cluster, warning) => {
    expect(planOf(cluster)).toMatchObject({ status: 'ready', warnings: [expect.stringMatching(warning)] });
  });

  test.each([
    ['3.4.3', ['3.4.4', '3.4.35', '3.4.38']],
    ['3.4.38', undefined],
    ['3.5.2', ['3.5.3', '3.5.6', '3.5.17', '3.5.23']],
    ['3.5.21-k3s1', ['3.5.23']],
    ['3.6.4', ['3.6.5']],
    ['3.6.5', undefined],
  ])('knows the fixes that %s lacks', (version, fixes) => {
    expect(knownBugs(version)?.match(/3\.\d\.\d+/g)).toEqual(fixes);
  });

  test('keeps commands whole, prose within 80 columns and escapes out of the terminal', () => {
    const cluster = fragmented();
    cluster.topology.members[1].name = 'etcd2\u001b[2J';
    const plan = planOf(cluster);
    const lines = renderPlanText(plan, 'planeprobe plan approve').split('\n');
    const commands = plan.steps.map(({ command }) => command);
    expect(lines.filter((line) => line.length > 80).map((line) => line.trim())).toEqual(commands);
    expect(lines.join()).not.toContain('\u001b[2J');
  });
});

describe('blockers', () => {
  test('a cluster that could not be asked is not "not needed"', () => {
    const cluster = writtenCluster({ masters: 0 });
    cluster.topology.clusterId = null;
    expect(planOf(cluster)).toMatchObject({
      status: 'blocked',
      blockers: [expect.stringContaining('could not be asked')],
    });
  });

  test.each<[string, (cluster: Written) => unknown, RegExp]>([
    ['two leaders', (cluster) => cluster.set('etcd-status', id(2), { role: 'leader' }), /no single member/],
    [
      'room for the copy, but not for the log',
      (cluster) => cluster.set('host-disk', address(2), { freeBytes: 150e6 }),
      /238 MB needed/,
    ],
    ['unequal terms', (cluster) => cluster.set('etcd-status', id(2), { term: 8 }), /disagree on the term/],
    [
      'flapping',
      (cluster) => each(cluster, (member) => cluster.set('etcd-metrics', member, { leaderChanges: 4 })),
      /3 elections/,
    ],
    [
      'a URL with a comma',
      ({ topology }) => (topology.members[1].endpoint += ',192.0.2.11:2379'),
      /etcd2 has no client URL/,
    ],
    [
      'a shared URL',
      ({ topology: { members } }) => (members[1].endpoint = members[2].endpoint),
      /share the client URL/,
    ],
  ])('%s', (_, spoil, reason) => {
    const cluster = fragmented();
    spoil(cluster);
    expect(planOf(cluster)).toMatchObject({ status: 'blocked', blockers: [expect.stringMatching(reason)] });
  });

  test.each([
    ['history is left', { compactRevision: 7000, compactedKeys: 0 }, 'ready'],
    [
      'a compaction may have freed space that does not show yet',
      { compactRevision: 8000, compactedKeys: 50 },
      'ready',
    ],
    ['all of it is live', { compactRevision: 8000, compactedKeys: 0 }, 'blocked'],
  ])('a full database under NOSPACE where %s', (_, metrics, status) => {
    const cluster = sized(2.15e9, 2.14e9, ['NOSPACE']);
    const plan = planOf(each(cluster, (member) => cluster.set('etcd-metrics', member, metrics)));
    expect(plan.status).toBe(status);
    expect([...plan.blockers, ...plan.warnings][0]).toContain('defrag will not help');
  });
});

describe('the ID', () => {
  test('differs with the cluster, the membership, the leader and the steps', () => {
    const other = fragmented();
    other.topology.clusterId = 'beef';
    const tidyFollowers = (cluster: Written) =>
      cluster
        .set('etcd-status', id(1), { dbSizeBytes: 101e6 })
        .set('etcd-status', id(2), { dbSizeBytes: 101e6 });
    const plans = [
      planOf(fragmented()),
      planOf(other),
      planOf(makeLearner(fragmented(4), 4)),
      planOf(fragmented(), { moveLeader: true }),
      // The same steps under two leaders.
      planOf(tidyFollowers(fragmented())),
      planOf(tidyFollowers(lead(fragmented(), 2))),
    ];
    expect(new Set(plans.map((plan) => plan.id)).size).toBe(plans.length);
  });

  test('holds for a member just under the limit, a peak that only serve saw, and other access', () => {
    const seenByServe = fragmented().set(
      'etcd-status',
      id(2),
      { dbSizeInUseBytes: 200e6, dbSizeBytes: 210e6 },
      { back: 1 },
    );
    const plans = [
      planOf(fragmented().set('etcd-status', id(2), { dbSizeInUseBytes: 120e6 })),
      planOf(seenByServe),
      planOf(fragmented().without(/host|metrics/), { all: true }, clusterConfig({ distribution: 'kubeadm' })),
    ];
    for (const plan of plans) expect(plan.id).toBe(planOf(fragmented()).id);
  });
});

describe('commands', () => {
  const rke2 = '/var/lib/rancher/rke2';
  const fromImage = (dataDir: string) =>
    `"$(find -L $(grep -slx etcd /proc/[0-9]*/comm | sed s/comm/fd/) -maxdepth 1 -samefile ${dataDir}/member/snap/db -printf %h -quit)/../root/usr/local/bin/etcdctl"`;
  const advertised = `--endpoints=https://${address(2)}:2379`;

  test.each([
    [
      undefined,
      'etcdctl --endpoints=https://127.0.0.1:12379 --cacert=/pki/ca.crt --cert=/pki/me.crt --key=/pki/me.key',
    ],
    [
      'kubeadm',
      `${fromImage('/var/lib/etcd')} ${advertised} --cacert=/etc/kubernetes/pki/etcd/ca.crt --cert=/etc/kubernetes/pki/etcd/server.crt --key=/etc/kubernetes/pki/etcd/server.key`,
    ],
    [
      'kubespray',
      `env -u ETCDCTL_ENDPOINTS -u ETCDCTL_CACERT -u ETCDCTL_CERT -u ETCDCTL_KEY /usr/local/bin/etcdctl ${advertised} --cacert=/etc/ssl/etcd/ssl/ca.pem --cert=/etc/ssl/etcd/ssl/admin-"$(hostname)".pem --key=/etc/ssl/etcd/ssl/admin-"$(hostname)"-key.pem`,
    ],
    [
      'rke2',
      `${fromImage(`${rke2}/server/db/etcd`)} ${advertised} --cacert=${rke2}/server/tls/etcd/server-ca.crt --cert=${rke2}/server/tls/etcd/server-client.crt --key=${rke2}/server/tls/etcd/server-client.key`,
    ],
    [
      'k3s',
      `etcdctl ${advertised} --cacert=/var/lib/rancher/k3s/server/tls/etcd/server-ca.crt --cert=/var/lib/rancher/k3s/server/tls/etcd/client.crt --key=/var/lib/rancher/k3s/server/tls/etcd/client.key`,
    ],
  ])('fit the distribution %s', (distribution, start) => {
    const tunnelled = fragmented();
    tunnelled.topology.members[1].endpoint = 'https://127.0.0.1:12379';
    const { steps } = planOf(tunnelled, {}, clusterConfig({ distribution }));
    expect(steps[2].command).toBe(`${start} --command-timeout=90s defrag`);
    expect(steps[0].command.includes('--cluster')).toBe(distribution !== undefined);
  });

  test('on a master, name the certificates that planeprobe found there', () => {
    const { steps } = planOf(fragmented(), {}, clusterConfig({ distribution: 'kubeadm', local: true }));
    expect(steps[2].command).toContain('--cacert=/pki/ca.crt --cert=/pki/me.crt --key=/pki/me.key');
  });

  test('quote what the cluster says, and name the user without a password', () => {
    const cluster = fragmented();
    cluster.topology.members[1].endpoint = 'https://$(reboot):2379';
    const plan = planOf(cluster, {}, clusterConfig({}, { user: 'root:secret', password: 'secret' }));
    expect(plan.steps[2].command).toMatch(/--endpoints='https:\/\/\$\(reboot\):2379' .* --user=root /);
    expect(JSON.stringify(plan)).not.toContain('secret');
  });
});

test('a member that keeps restarting blocks the plan, also between two of its crashes', () => {
  const cluster = fragmented()
    .set('etcd-metrics', id(2), { startedAt: now - 10_000 })
    .set('etcd-metrics', id(1), { startedAt: now - 600_000, peersLost: { [id(2)]: 9, [id(3)]: 0 } });
  expect(planOf(cluster)).toMatchObject({
    status: 'blocked',
    blockers: [expect.stringContaining('keeps restarting')],
  });
  expect(planOf(fragmented().set('etcd-metrics', id(2), { startedAt: now - 10_000 })).status).toBe('ready');
});
