import { describe, expect, test } from 'vitest';
import type { SignName } from '../../../src/features/nodes/patterns.ts';
import type { Observation, Value } from '../../../src/core/observation.ts';
import { emptyTopology } from '../../../src/core/topology.ts';
import type { KubeletCertificate } from '../../../src/features/nodes/observations.ts';
import type { NodeShape } from '../../support/node-objects.ts';
import { ago, census, diagnosed, evidenceOf, finding, now, said, seen, status, unseen } from './support.ts';

const silent: NodeShape = { ready: 'Unknown', since: ago(100) };
const recovered: NodeShape = { since: ago(100) };
const noCni = 'container runtime network not ready: NetworkReady=false message:cni plugin not initialized';

const host = (changes: Partial<Value<'node-host'>> = {}) =>
  seen('node-host', 'w1', {
    processes: ['containerd', 'kubelet'],
    swaps: [],
    bootSwaps: [],
    kubelet: { failSwapOn: true, cgroupDriver: 'systemd' },
    sysctls: [],
    inotifyInstances: 5,
    cni: { dir: '/etc/cni/net.d', configs: ['10-a.conflist'] },
    runtimeConfig: { error: null, criDisabled: false, systemdCgroup: true },
    disks: [],
    ...changes,
  });

const log = (name: SignName, changes: Partial<Sign> = {}) => {
  const sign = {
    name,
    log: 'kubelet',
    count: 1,
    bursts: 1,
    firstAt: ago(5),
    lastAt: ago(5),
    ended: false,
  } as const;
  return seen('node-log', 'w1', {
    named: true,
    logs: ['kubelet'],
    signs: [{ ...sign, line: name, cite: 'log', ...changes }],
  });
};

const right: KubeletCertificate = {
  path: '/pki/old.pem',
  use: null,
  commonName: 'system:node:w1',
  issuer: 'kubernetes',
  validFrom: ago(1e6),
  expiresAt: now + 1e9,
  trusted: true,
};
const certificates = (changes: Partial<KubeletCertificate>, checkedAgainst: 'cluster' | 'host' = 'cluster') =>
  seen('node-certificates', 'w1', {
    checkedAgainst,
    clientCertificates: [{ ...right, path: '/pki/new.pem', use: 'current', ...changes }, right],
  });
const ping = (received: number, wellNodeAnswers: boolean | null) =>
  seen('node-ping', 'w1', { from: 'm1', sent: 4, received, wellNodeAnswers });
const noWatcher = log('inotify-instances', {
  line: 'failed to create fsnotify watcher: too many open files',
});
const noSsh = unseen('node-host', 'w1', 'timeout');
const brokenConfig = {
  runtimeConfig: { error: 'duplicated tables', criDisabled: false, systemdCgroup: null },
};

const on = (shape: NodeShape, ...more: Observation[]) => diagnosed([census([status('w1', shape)]), ...more]);

describe('the cause on a lost node', () => {
  const reporting = (message: string): NodeShape => ({ ready: 'False', since: ago(100), message });

  // prettier-ignore
  test.each<[string, NodeShape, Observation[], string | null]>([
    ['no access', silent, [], null],
    ['a kubelet that was stopped', silent, [host({ processes: ['containerd'] })], null],
    ['swap, with the line', silent, [host({ swaps: ['/swap'] }), log('swap')], 'node-swap-on cause'],
    ['swap, without', silent, [host({ swaps: ['/swap'], processes: [] })], 'node-swap-on suspected'],
    ['swap that is allowed', silent, [host({ swaps: ['/swap'], processes: [], kubelet: { failSwapOn: false, cgroupDriver: null } })], null],
    ['swap that is off again', silent, [host(), log('swap')], null],
    ['a line from an earlier outage', silent, [host(), log('inotify-instances', { lastAt: ago(5000) })], null],
    ["containerd's line, however old", silent, [host(), log('inotify-instances', { log: 'runtime', lastAt: ago(5000) })], 'node-inotify-exhausted cause'],
    ["another node's certificate", silent, [host(), certificates({ commonName: 'system:node:w2' })], 'node-certificate-mismatch cause'],
    ['another CA', silent, [host(), certificates({ trusted: false })], 'node-certificate-mismatch cause'],
    ["another CA than the node's own copy", silent, [host(), certificates({ trusted: false }, 'host')], 'node-certificate-mismatch suspected'],
    ['an expired certificate', silent, [host(), certificates({ expiresAt: ago(1) })], 'node-certificate-expired cause'],
    ['a certificate that has been fixed', silent, [host(), certificates({}), log('identity')], null],
    ['a config that does not parse', silent, [host({ ...brokenConfig, processes: [] })], 'node-runtime-config-invalid cause'],
    ['a config that has been fixed', silent, [host(), log('config-invalid', { log: 'runtime' })], null],
    ['CRI disabled', silent, [host({ runtimeConfig: { error: null, criDisabled: true, systemdCgroup: null } }), log('cri-unknown')], 'node-cri-unavailable cause'],
    ['no runtime', reporting('container runtime is down'), [host({ processes: ['kubelet'] })], 'node-cri-unavailable cause'],
    ['PLEG', reporting('PLEG is not healthy: pleg was last seen active 4m ago'), [], 'node-pleg-stuck cause'],
    ['no CNI', reporting(noCni), [], 'node-cni-missing cause'],
    ['drivers that differ', reporting('something new'), [host({ kubelet: { failSwapOn: true, cgroupDriver: 'cgroupfs' } })], 'node-cgroup-mismatch suspected'],
    ['no SSH and no ping', silent, [noSsh, ping(0, true)], 'node-network-lost cause'],
    ['no SSH, and ping filtered everywhere', silent, [noSsh, ping(0, false)], 'node-network-lost suspected'],
    ['no SSH, but ping', silent, [noSsh, ping(4, true)], null],
    ['one verb that hangs', silent, [noSsh, certificates({})], null],
    ['SSH refused', silent, [unseen('node-host', 'w1', 'refused')], null],
    ['heartbeats that time out', silent, [host(), log('api-timeout')], 'node-network-lost suspected'],
    ['deadlines missed, but ping', silent, [host(), log('api-timeout'), ping(4, true)], 'node-network-lost suspected'],
    ['deadlines missed, and no ping', silent, [host(), log('api-timeout'), ping(0, true)], 'node-network-lost cause'],
    ['a port that is filtered', silent, [host(), log('api-timeout', { line: 'dial tcp 192.0.2.11:6443: i/o timeout' }), ping(4, true)], 'node-network-lost cause'],
    ['the last time-outs of a stopped kubelet', silent, [host({ processes: ['containerd'] }), log('api-timeout')], null],
    ['no watcher for `kubectl logs -f`', silent, [host(), noWatcher], null],
    ['that, and no CNI', reporting(noCni), [host(), noWatcher], 'node-cni-missing cause'],
    ['that, and no runtime', reporting('container runtime is down'), [host({ processes: ['kubelet'] }), noWatcher], 'node-cri-unavailable cause'],
    ['no watch for a kubelet that reports PLEG', reporting('pleg was last seen active 4m ago'), [host(), log('inotify-watches')], 'node-pleg-stuck cause'],
    ["Docker's containerd", reporting('container runtime is down'), [host({ processes: ['containerd', 'dockerd', 'kubelet'], runtimeConfig: { error: null, criDisabled: true, systemdCgroup: null } })], 'node-cri-unavailable symptom'],
  ])('%s', (_, shape, observations, cause) => {
    const expected = [...(cause ? [cause.replace(' ', ' w1 ')] : []), 'node-not-ready w1 symptom'];
    expect(said(on(shape, ...observations))).toEqual(expected);
  });

  test('names the certificate that is right', () => {
    const report = on(silent, certificates({ commonName: 'system:node:w2' }));
    expect(finding(report, 'node-certificate-mismatch').next).toContain('at /pki/old.pem');
  });

  test("RKE2's certificate is renewed by a restart, not by a bootstrap token", () => {
    const path = '/var/lib/rancher/rke2/agent/client-kubelet.crt';
    const expired = seen('node-certificates', 'w1', {
      checkedAgainst: 'cluster',
      clientCertificates: [{ ...right, path, use: 'current', expiresAt: ago(1) }],
    });
    expect(finding(on(silent, expired), 'node-certificate-expired').next).toMatch(
      /^Restart the rke2 service/,
    );
    expect(said(on(recovered, host(), expired))).toEqual([]);
  });

  test('ignores what was seen before this outage', () => {
    const old = { ...certificates({ trusted: false }), to: ago(200) };
    expect(said(on(silent, old))).toEqual(['node-not-ready w1 symptom']);
  });

  test("gives the lease's age", () => {
    const report = diagnosed([census([status('w1', silent, { leaseRenewedAt: ago(150) })])]);
    expect(evidenceOf(report, 'node-not-ready')).toContain('lease was last renewed 2 minutes ago');
  });
});

describe('a node that is starting', () => {
  const booting =
    'container runtime status check may not have completed yet, PLEG is not healthy: pleg has yet to be successful';

  test.each<[string, NodeShape, boolean]>([
    ['waits for its CNI', { ready: 'False', createdAt: ago(120), message: noCni }, true],
    ['has waited too long', { ready: 'False', createdAt: ago(301), message: noCni }, false],
    [
      'is young, but was Ready',
      { ready: 'False', createdAt: ago(60), since: ago(30), message: noCni },
      false,
    ],
    ['has restarted its kubelet', { ready: 'False', since: ago(3), message: booting }, true],
    ['is young and silent', { ready: 'Unknown', createdAt: ago(90), since: ago(10) }, false],
    [
      'has not yet posted',
      { ready: 'Unknown', createdAt: ago(70), message: 'Kubelet never posted node status.' },
      true,
    ],
  ])('%s', (_, shape, starting) => {
    const report = on(shape);
    expect(said(report).length === 0).toBe(starting);
    expect(report.nodes).toMatchObject({ starting: Number(starting), notReady: Number(!starting) });
  });
});

test.each([
  [10, 'starting'],
  [40, 'not-ready'],
])('an old node that came back without its CNI %i s ago is %s', (seconds, state) => {
  const shape: NodeShape = { ready: 'False', since: ago(seconds), taintedAt: ago(240), message: noCni };
  const report = diagnosed([census([status('w1', shape, { reportingSince: ago(seconds) })])]);
  expect(report.nodes!.listed[0]!.state).toBe(state);
});

describe('boot state', () => {
  const sysctl = (running: number, value?: number) =>
    host({
      sysctls: [
        {
          key: 'fs.inotify.max_user_instances',
          running,
          boot: value ? { value, file: '/etc/sysctl.d/a.conf' } : null,
        },
      ],
    });

  // prettier-ignore
  test.each<[Observation[], string | null]>([
    [[host()], null],
    [[host({ bootSwaps: ['/swap'] })], 'returns at the next boot'],
    [[host({ swaps: ['/swap'] })], 'will refuse its next start'],
    [[sysctl(8192, 8192)], null],
    [[sysctl(8192, 128)], 'will not survive a reboot'],
    [[sysctl(128, 8192)], 'has not taken effect'],
    [[sysctl(8192)], null],
    [[sysctl(8192), log('inotify-instances', { ended: true })], 'will not survive a reboot'],
    [[host(brokenConfig)], 'no longer parses'],
    [[host(), certificates({ expiresAt: ago(1) })], 'wrong client certificate'],
  ])('%#', (observations, summary) => {
    const found = on(recovered, ...observations).findings.filter(({ area }) => area === 'nodes');
    expect(found.map((it) => `${it.id} ${it.summary}`)).toEqual(
      summary ? [expect.stringMatching(`^node-fix-not-persistent .*${summary}`)] : [],
    );
  });
});

describe('trouble that nodes share', () => {
  const lost = ['w1', 'w2', 'w3'].map((name) => status(name, silent));

  test("is one finding, and a heartbeat's time-out is then not the node's fault", () => {
    const report = diagnosed([census(lost, 4), host(), log('api-timeout')]);
    expect(finding(report, 'node-many-not-ready').severity).toBe('critical');
    expect(said(report)).toContain('node-api-unreachable w1 symptom');
    expect(said(report).join()).not.toContain('node-network-lost');
  });

  test.each([
    [0, 'critical'],
    [1, undefined],
  ])('with %i workers left beside three masters is %s', (ready, severity) => {
    const counts = { total: 5 + ready, notReady: 2, joining: 0, conditionsRead: 5 };
    const workers = { total: 2 + ready, ready };
    const report = diagnosed([seen('nodes', 'cluster', { ...counts, workers, listed: lost.slice(1) })]);
    expect(finding(report, 'node-many-not-ready')?.severity).toBe(severity);
  });

  test('is not blamed on them while every API server is down', () => {
    const topology = {
      ...emptyTopology('prod', 'live'),
      apiServers: [{ id: 'a', url: 'https://192.0.2.11:6443', host: null }],
    };
    const down = unseen('apiserver-ready', 'a', 'refused');
    expect(said(diagnosed([census(lost), down, noSsh], topology))).toEqual([]);
    expect(said(diagnosed([census(lost), down, host({ swaps: ['/swap'] }), log('swap')], topology))).toEqual([
      'node-swap-on w1 cause',
    ]);
  });
});

test('no nodes, or no right to see them, is no finding', () => {
  expect(said(diagnosed([census([], 0)]))).toEqual([]);
  const denied = diagnosed([unseen('nodes', 'cluster', 'denied')]);
  expect([said(denied), denied.nodes]).toEqual([[], null]);
});
