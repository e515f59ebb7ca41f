import { expect, test } from 'vitest';
import { arrivedAnonymous } from '../../../src/core/observation.ts';
import { ofAnotherCluster } from '../../../src/features/etcd/observations.ts';
import { address, day, hour, id, now, server, writtenCluster } from '../../support/cluster.ts';
import { withPages, type Growth } from '../../support/figures.ts';

function behindBalancer(certificates: (turn: number) => string, earlier = certificates) {
  const cluster = writtenCluster();
  const connections = (certificateOf) =>
    Array.from({ length: 12 }, (_, turn) => ({
      ms: { dns: null, proxy: null, connect: 0.4, tls: 6, firstByte: 2 },
      addresses: [],
      certificate: certificateOf(turn),
      failure: null,
    }));
  const url = 'https://192.0.2.100:6443';
  cluster.add('new-connections', 'cluster', { url, connections: connections(earlier) }, { at: now - 15_000 });
  cluster.add('new-connections', 'cluster', { url, connections: connections(certificates) });
  for (const [index, server] of cluster.topology.apiServers.entries())
    cluster.add('new-connections', server.id, {
      url: server.url,
      connections: connections(() => `cert-${index}`),
    });
  return cluster.report();
}

test('a balancer that sends to a server outside the kubernetes service is at fault', () => {
  const report = behindBalancer((turn) => `cert-${turn % 4}`);
  expect(report.findings[0]).toMatchObject({
    id: 'fault-located',
    component: 'balancer',
    resource: 'config',
  });
  expect(report.headline).toContain(
    '25% of the new connections reach an API server that is not in the kubernetes service',
  );
});

test.each([
  ['ends TLS itself', behindBalancer(() => 'its-own')],
  [
    'sent to a master that has since been removed',
    behindBalancer(
      (turn) => `cert-${turn % 3}`,
      (turn) => `cert-${turn % 4}`,
    ),
  ],
])('a balancer that %s is not', (_name, report) => {
  expect(report.status).toBe('ok');
});

function withBacklog(waitedSeconds: number, { skew = 0, heldSeconds = 3600 } = {}) {
  const cluster = writtenCluster();
  for (const at of [now - 15_000, now]) {
    const times = { createdAt: now - day, acquiredAt: now + skew - heldSeconds * 1000, renewedAt: at + skew };
    const lease = { holder: 'master-02_5f1c', durationSeconds: 15, transitions: 4, ...times };
    cluster.add('controller-lease', 'kube-scheduler', { lease }, { at });
  }
  return cluster
    .add('backlog', 'kube-scheduler', { count: 12, oldestAt: now + skew - waitedSeconds * 1000 })
    .report();
}

test.each([0, hour, -hour])(
  'a scheduler that holds its lease and falls behind, with clocks %i ms apart',
  (skew) => {
    expect(withBacklog(90, { skew }).findings[0]).toMatchObject({
      component: 'controller',
      subject: 'kube-scheduler',
    });
    expect(withBacklog(12, { skew }).status).toBe('ok');
    expect(withBacklog(90, { skew, heldSeconds: 5 }).status).toBe('ok');
  },
);

const written = (resource: string, subresource: string, code: number, more = '') =>
  `apiserver_request_total{verb="POST",group="batch",resource="${resource}",subresource="${subresource}",code="${code}"${more}}`;

function withJobs(growth: (n: number) => Growth | false, heldSeconds = 3600) {
  const cluster = withPages(growth, {
    always: { [written('jobs', '', 201)]: 0, [written('jobs', 'status', 200)]: 0 },
  });
  for (const at of [now - 15_000, now]) {
    const times = { createdAt: now - day, acquiredAt: now - heldSeconds * 1000, renewedAt: at };
    const lease = { holder: 'master-02_5f1c', durationSeconds: 15, transitions: 4, ...times };
    cluster.add('controller-lease', 'kube-controller-manager', { lease }, { at });
  }
  return cluster.report();
}

test('a controller that holds its lease and answers no new object is at fault', () => {
  const report = withJobs((n) => n === 1 && { [written('jobs', '', 201)]: 4 });
  expect(report.findings[0]).toMatchObject({ component: 'controller', subject: 'kube-controller-manager' });
  expect(report.headline).toContain('new Jobs');
});

test.each([
  [
    'answers through another server',
    (n) => ({ [n === 1 ? written('jobs', '', 201) : written('jobs', 'status', 200)]: 4 }),
    3600,
  ],
  ['is only shown dry runs', () => ({ [written('jobs', '', 201, ',dry_run="All"')]: 4 }), 3600],
  ['has just taken the lease', () => ({ [written('jobs', '', 201)]: 4 }), 25],
])('a controller that %s is not', (_name, growth, heldSeconds) => {
  expect(withJobs(growth, heldSeconds).status).toBe('ok');
});

const answered = (verb: string, resource: string, subresource: string, code: number) =>
  `apiserver_request_total{verb="${verb}",resource="${resource}",subresource="${subresource}",code="${code}"}`;

test.each([
  [
    'requests of one kind fail, though they are few of all',
    answered('POST', 'services', '', 500),
    'POST services',
  ],
  ['logs cannot be fetched', answered('CONNECT', 'pods', 'log', 500), "a pod's log"],
])('on one server, %s', (_name, series, words) => {
  const report = withPages((n) => n === 2 && { [series]: 3 }).report();
  expect(report.findings[0]).toMatchObject({ id: 'fault-located', hosts: ['master-02'] });
  expect(report.headline).toContain(words);
});

test.each([
  ['a pod with two budgets is evicted', { [answered('POST', 'pods', 'eviction', 500)]: 3 }],
  ['an invalid object is applied', { [answered('APPLY', 'services', '', 500)]: 3 }],
  [
    'few of one kind fail',
    { [answered('POST', 'services', '', 500)]: 1, [answered('POST', 'services', '', 201)]: 30 },
  ],
  ['the log of a pod that is gone is asked for', { [answered('CONNECT', 'pods', 'log', 404)]: 3 }],
])('it is no fault that %s', (_name, growth) => {
  expect(withPages((n) => n === 2 && growth).report().status).toBe('ok');
});

test('a login that only the balancer loses is its fault, and a kubeconfig without one is not', () => {
  const anonymous = (isAcceptedDirectly: boolean) => {
    const cluster = writtenCluster();
    const connection = {
      ms: { dns: null, proxy: null, connect: 0.4, tls: 6, firstByte: 2 },
      addresses: [],
      certificate: 'its-own',
      failure: null,
    };
    cluster.add('new-connections', 'cluster', {
      url: 'https://192.0.2.100:6443',
      connections: Array(12).fill(connection),
    });
    if (!isAcceptedDirectly) cluster.without(/^apiserver-reads/);
    // A Prometheus gives this without any login.
    cluster.add('apiserver-started', server(1), { startedAt: now - day });
    cluster.add('controller-lease', 'kube-scheduler', { lease: null });
    return cluster.fail(['controller-lease'], 'kube-scheduler', 'denied', arrivedAnonymous).report();
  };
  expect(anonymous(true).findings[0]).toMatchObject({ component: 'balancer', resource: 'config' });
  expect(anonymous(false).findings.map(({ component }) => component)).not.toContain('balancer');
});

test.each([
  ['without a leader, the peer port is blocked', false, ['peer-network-loss']],
  ['with a leader, it is no fault', true, []],
])("when a member's connections get no answer %s", (_name, hasLeader, expected) => {
  const cluster = writtenCluster();
  const sockets = { '40001-2380': { segments: 0, retransmits: 0, rttMs: null, unanswered: true } };
  cluster.set('peer-sockets', address(3), sockets);
  for (const back of [0, 1]) cluster.set('etcd-status', id(3), { hasLeader }, { back });
  const ofNetwork = cluster.report().findings.filter(({ component }) => component === 'network');
  expect(ofNetwork.map((it) => it.id)).toEqual(expected);
});

test('a fault that comes and goes takes longer to clear than one that came once', () => {
  const roundsToClear = (course: boolean[]) => {
    let previous = [];
    const next = (isBad: boolean) => {
      const cluster = writtenCluster();
      if (isBad) cluster.set('etcd-status', id(2), { alarms: ['NOSPACE'] });
      previous = cluster.report({ previous }).findings;
    };
    course.forEach(next);
    let rounds = 0;
    for (; previous.length > 0 && rounds < 50; rounds++) next(false);
    return rounds;
  };
  expect(roundsToClear([true, true, true])).toBe(3);
  expect(roundsToClear([true, false, true])).toBe(3);
  expect(roundsToClear([true, false, true, false, true])).toBe(12);
});

test.each([
  ['one member is a fault', [2], ['master-02']],
  ['every member is a restore', [1, 2, 3], []],
])('another cluster ID on %s', (_name, members, expected) => {
  const cluster = writtenCluster();
  for (const n of members) cluster.fail(['etcd-status'], id(n), 'invalid', ofAnotherCluster);
  const found = cluster.report().findings.filter((it) => it.id === 'etcd-cluster-id-mismatch');
  expect(found.map(({ subject }) => subject)).toEqual(expected);
});

test.each([
  [[900], 'symptom'],
  [[900, 900, 900], 'suspected'],
])('slow reads of %j ms beside a quick etcd make the API server a %s', (ms, role) => {
  const { findings } = writtenCluster().set('apiserver-reads', server(2), { ms }).report();
  expect(findings.find((it) => it.id === 'apiserver-slow')?.role).toBe(role);
});
