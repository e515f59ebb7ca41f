import { expect, test } from 'vitest';
import { suspect, troubles } from '../../support/cli.ts';
import { address, id, now, server, writtenCluster } from '../../support/cluster.ts';

const balancer = '192.0.2.100:6443';
const none = { dns: null, proxy: null, connect: null, tls: null, firstByte: null };
const good = (n: number, ms = {}, addresses = []) => ({
  ms: { ...none, connect: 0.4, tls: 6, firstByte: 2, ...ms },
  addresses,
  certificate: `cert-${n}`,
  failure: null,
});
const failed = (phase, reason) => ({
  ms: { ...none, connect: phase === 'tls' ? 0.4 : null },
  addresses: [],
  certificate: null,
  failure: { phase, reason, detail: reason },
});
const times = (count, make) => Array.from({ length: count }, (_, index) => make((index % 3) + 1, index));

/** `through` gives the connection that the balancer sends to master n, and `direct` one to its own address. */
function behind(
  through,
  direct: (n: number, index: number) => object = (n) => good(n),
  cluster = writtenCluster(),
  url = `https://${balancer}`,
) {
  cluster.add('new-connections', 'cluster', { url, connections: times(12, through) });
  for (const [index, { id: subject, url: own }] of cluster.topology.apiServers.entries())
    cluster.add('new-connections', subject, {
      url: own,
      connections: times(12, (_, turn) => direct(index + 1, turn)),
    });
  return cluster;
}
const sound = (n) => good(n);
const refused = () => failed('connect', 'refused');
const hangsOn2 = (n) => (n === 2 ? failed('tls', 'timeout') : good(n));
const slowOn2 = (n) => good(n, n === 2 ? { tls: 900 } : {});
const lossy = (n, turn) => good(n, turn % 4 === 1 ? { connect: 1003 } : {});
const stop = (cluster, reason, ...numbers) =>
  numbers.reduce((all, n) => all.fail(['apiserver-ready', 'apiserver-reads'], server(n), reason), cluster);
const roles = (report) =>
  report.findings
    .filter(({ severity }) => severity !== 'info')
    .map((it) => `${it.id}@${it.subject} ${it.role}`);

test.each([
  [
    'down',
    behind(refused),
    [`balancer-down@${balancer} cause`],
    /failing: all 12 new connections .* fail\. The balancer \S+ is down\. The API servers behind it are healthy\.$/,
  ],
  [
    'slow',
    behind((n) => good(n, { tls: 900 })),
    [`balancer-slow@${balancer} cause`],
    /slow now, through the balancer/,
  ],
  [
    'a dead backend',
    behind(hangsOn2),
    [`balancer-backend-failing@${balancer} cause`],
    /33% of new connections \(4 of 12\).*none reached master-02/,
  ],
  [
    'a dead backend of a balancer that only forwards packets',
    behind((n) => (n === 2 ? refused() : good(n))),
    [`balancer-backend-failing@${balancer} cause`],
    /none reached master-02/,
  ],
  [
    'a removed master that it still forwards packets to',
    behind((n, turn) => (turn % 4 === 3 ? refused() : good(n))),
    [`balancer-backend-failing@${balancer} cause`],
    /has a dead backend/,
  ],
  [
    'an address that comes and goes',
    behind((n, turn) => (turn < 5 ? refused() : good(n))),
    [`balancer-backend-failing@${balancer} cause`],
    /comes and goes: 42% of new connections/,
  ],
  ['a slow backend', behind(slowOn2), [`balancer-slow@${balancer} cause`], /on its way to master-02: 33%/],
  [
    'a server that is slow without it too',
    behind(slowOn2, slowOn2),
    [`balancer-slow@${balancer} symptom`],
    /The time goes to the API server\. Cause not found/,
  ],
  [
    'a server that keeps its old connections and takes no new one',
    behind(hangsOn2, hangsOn2),
    [`balancer-backend-failing@${balancer} symptom`],
    /Cause not found/,
  ],
  [
    'a frozen server',
    stop(behind(hangsOn2, hangsOn2), 'timeout', 2),
    ['apiserver-down@master-02 cause', `balancer-backend-failing@${balancer} symptom`],
    /master-02 is frozen.*still sends to it/,
  ],
  [
    'a dead server that it has dropped',
    stop(
      behind(
        (n) => good(n === 2 ? 1 : n),
        (n) => (n === 2 ? refused() : good(n)),
      ),
      'refused',
      2,
    ),
    ['apiserver-down@master-02 cause'],
    /master-02 is down\.$/,
  ],
  [
    'down, with the servers behind a firewall',
    stop(
      behind(refused, () => failed('connect', 'timeout')),
      'timeout',
      1,
      2,
      3,
    ),
    [`balancer-down@${balancer} suspected`],
    /could not be asked/,
  ],
  [
    'every server down',
    stop(behind(refused, refused), 'refused', 1, 2, 3),
    [1, 2, 3].map((n) => `apiserver-down@master-0${n} cause`),
    /^The control plane is down/,
  ],
  [
    'loss before one server',
    behind(sound, (n, turn) => (n === 2 ? lossy(n, turn) : good(n))),
    ['client-path-loss@master-02 cause'],
    /port 6443 of master-02/,
  ],
  ['loss on every path', behind(lossy, lossy), ['client-path-loss@planeprobe cause'], /Packets are lost/],
  [
    'an unknown name',
    behind(() => failed('dns', 'unreachable')),
    ['client-dns-or-proxy@planeprobe cause'],
    /failing: DNS or the proxy/,
  ],
  [
    'a slow name server',
    behind((n) => good(n, { dns: 2000 })),
    ['client-dns-or-proxy@planeprobe cause'],
    /slow now\. Likeliest cause: .*DNS/,
  ],
])('the way: %s', (_, cluster, findings, headline) => {
  const report = cluster.report();
  expect(roles(report)).toEqual(findings);
  expect(report.headline).toMatch(headline);
});

const far = (n) => good(n, { connect: 180, tls: 370, firstByte: 185 });

test.each([
  ['a sound balancer', behind(sound)],
  ['one failure, as in a reload', behind((n, turn) => (turn === 4 ? refused() : good(n)))],
  ['two slow connections', behind((n, turn) => good(n, turn < 2 ? { tls: 900 } : {}))],
  ['a far client', behind(far, far)],
  [
    'a firewall that admits only the balancer',
    stop(
      behind(sound, () => failed('connect', 'timeout')),
      'timeout',
      1,
      2,
      3,
    ),
  ],
  [
    'a tunnel that accepts every connection',
    stop(
      behind(sound, () => failed('tls', 'timeout')),
      'timeout',
      1,
      2,
      3,
    ),
  ],
])('%s raises nothing', (_, cluster) => {
  expect(troubles(cluster.report())).toEqual([]);
});

test('a wrong CA is no fault of the balancer, and not OK', () => {
  const wrong = () => failed('tls', 'tls');
  const report = stop(behind(wrong, wrong), 'tls', 1, 2, 3).report();
  expect([report.status, troubles(report)]).toEqual(['unknown', []]);
});

test.each([`https://${server(1)}`, 'https://127.0.0.1:6443', 'https://api.example:6443'])(
  'a single server at %s has no balancer',
  (url) => {
    const report = behind(
      () => good(1, {}, url.includes('example') ? [address(1)] : []),
      undefined,
      writtenCluster({ masters: 1 }),
      url,
    ).report();
    expect([report.status, report.routes.map(({ to }) => to), suspect(report, 'balancer')]).toEqual([
      'ok',
      ['apiserver'],
      undefined,
    ]);
  },
);

test('one lost packet before etcd names nothing, but the network is no longer ruled out', () => {
  const connections = times(12, (n, turn) => good(n, turn === 3 ? { connect: 1003 } : {}));
  const report = behind(sound)
    .add('new-connections', id(2), { url: `https://${address(2)}:2379`, connections })
    .report();
  expect([troubles(report), suspect(report, 'network').state]).toEqual([[], 'inconclusive']);
  expect(suspect(behind(sound).report(), 'network')).toMatchObject({
    state: 'ruled-out',
    gaps: expect.arrayContaining([expect.stringContaining('heavy loss')]),
  });
});

test('a way that could not be tried is not OK', () => {
  const report = behind(sound).fail(['new-connections'], 'cluster', 'login', 'the plugin failed').report();
  expect([report.status, report.headline]).toEqual(['unknown', expect.stringContaining('the plugin failed')]);
});

test('on one of three masters, a kubeconfig that names loopback names that server and no balancer', () => {
  const cluster = stop(
    behind(refused, (n) => (n === 2 ? refused() : good(n)), undefined, 'https://127.0.0.1:6443'),
    'refused',
    2,
  );
  expect(roles(cluster.report())).toContain('balancer-down@127.0.0.1:6443 suspected');
  const report = cluster.set('new-connections', 'cluster', { localServer: server(2) }).report();
  expect(roles(report)).toEqual(['apiserver-down@master-02 cause']);
  expect(report.findings[0].evidence.join()).toContain('the kubeconfig names this server');
});

test.each([
  ['slow reads', 2379, (it) => it.set('etcd-reads', id(2), { ms: [400, 300, 500] }), true],
  ['slow reads', 6443, (it) => it.set('etcd-reads', id(2), { ms: [400, 300, 500] }), false],
  [
    'slow requests that etcd counts',
    2379,
    (it) => it.set('etcd-metrics', id(2), { slowRequests: 30 }),
    false,
  ],
  ['a server that refuses', 6443, (it) => stop(it, 'refused', 2), false],
])('%s beside loss before port %i', (_, port, fault, explained) => {
  const value = { url: `https://${address(2)}:${port}`, connections: times(12, lossy) };
  const cluster = fault(writtenCluster()).add('new-connections', port === 2379 ? id(2) : server(2), value);
  const { findings } = cluster.report();
  const effect = findings.find((it) => ['etcd-slow-requests', 'apiserver-down'].includes(it.id));
  expect(effect.explainedBy.map((it) => it.id)).toEqual(explained ? ['client-path-loss'] : []);
});

test('an expired certificate explains the connections that its server fails', () => {
  const expired = (n) => (n === 2 ? failed('tls', 'tls') : good(n));
  const cluster = stop(behind(expired, expired), 'tls', 2);
  const { findings } = cluster
    .add('certificate', server(2), { expiresAt: now - 60_000 }, { peer: 'API server' })
    .report();
  expect(findings.find((it) => it.id === 'balancer-backend-failing').explainedBy).toEqual([
    { id: 'certificate-expired', subject: 'master-02' },
  ]);
});

test('a frozen server that the cluster no longer lists is not taken for a fault of the balancer', () => {
  const without2 = (cluster = writtenCluster()) => {
    cluster.topology.apiServers.splice(1, 1);
    return behind(hangsOn2, (n) => good(n * 2 - 1), cluster).report();
  };
  const report = without2();
  expect(roles(report)).toContain(`balancer-backend-failing@${balancer} symptom`);
  expect(report.headline).toContain('still sends to master-02');

  // With no sight of its process, that master may run etcd alone.
  const blind = without2(writtenCluster().without(/^apiserver-process/));
  expect(blind.headline).toContain('The API servers on master-01 and master-03 are healthy.');
});

const balancerRoles = (cluster) => roles(cluster.report()).filter((it) => it.startsWith('balancer'));

test('a starved server that still answers a few connections is not taken for a dead backend', () => {
  const mostlyHangs = (n, turn) => (turn === 1 ? good(n) : hangsOn2(n));
  expect(balancerRoles(stop(behind(mostlyHangs, hangsOn2), 'timeout', 2))).toEqual([
    `balancer-backend-failing@${balancer} symptom`,
  ]);
});

test.each([
  ['balancer-backend-failing', hangsOn2],
  ['balancer-slow', slowOn2],
])('%s is a symptom while an unlisted master answers neither SSH nor etcd in time', (finding, through) => {
  const cluster = writtenCluster()
    .without(/^apiserver-process/)
    .fail(['etcd-status', 'etcd-reads'], id(2), 'timeout');
  cluster.topology.apiServers.splice(1, 1);
  expect(balancerRoles(behind(through, (n) => good(n * 2 - 1), cluster))).toEqual([
    `${finding}@${balancer} symptom`,
  ]);
});

test.each([
  [5000, 'symptom'],
  [60, 'cause'],
])('beside a silent member whose sshd takes %i ms, hangs through the balancer are a %s', (sshMs, role) => {
  const cluster = writtenCluster()
    .without(/^etcd-process/)
    .fail(['etcd-status', 'etcd-metrics'], id(2), 'timeout')
    .add('etcd-heard', id(2), { heard: false, by: ['etcd1'] });
  for (const n of [1, 2, 3]) cluster.add('host-answer', address(n), { ms: n === 2 ? sshMs : 60 });
  const alike = (n) => ({ ...good(n), certificate: 'shared' });
  const through = (n) => (n === 2 ? hangsOn2(n) : alike(n));
  expect(roles(behind(through, alike, cluster).report())).toContain(
    `balancer-backend-failing@${balancer} ${role}`,
  );
});
