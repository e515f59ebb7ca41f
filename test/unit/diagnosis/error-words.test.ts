import { expect, test } from 'vitest';
import { lacksProcessFigures } from '../../../src/features/apiserver/out-of-files.ts';
import { diagnose } from '../../../src/diagnosis/diagnose.ts';
import { address, now, server } from '../../support/cluster.ts';
import { gets, withPages } from '../../support/figures.ts';

const place = ({ findings: [first] }) => first && `${first.component}/${first.resource} ${first.subject}`;
const slow = () => withPages((n, back) => n === 2 && back < 2 && gets(150, 400));

function logging(cluster, program: string, quote: string, { count = 20, masters = [2] } = {}) {
  const error = { template: 'error a.go:1', count, firstAt: now - 3_600_000, lastAt: now - 1000, quote };
  for (const n of [1, 2, 3])
    cluster.add('log-errors', address(n), [
      { program, from: null, errors: masters.includes(n) ? [error] : [] },
    ]);
  return cluster;
}

test.each([
  ['kube-apiserver', 'accept tcp [::]:6443: accept4: too many open files', 'apiserver/files'],
  ['kube-apiserver', 'write /var/log/audit.log: read-only file system', 'host/disk'],
  ['kube-apiserver', 'dial tcp: lookup hook.example on 192.0.2.53:53: read udp: i/o timeout', 'host/network'],
  [
    'kube-apiserver',
    'Get "https://192.0.2.7:10250": remote error: tls: expired certificate',
    'apiserver/certificate',
  ],
  ['kube-apiserver', 'rpc error: etcdserver: user name is empty', 'etcd/config'],
  ['etcd', 'runtime: failed to create new OS thread (have 9 already; errno=11)', 'host/process'],
  ['kernel', 'nf_conntrack: table full, dropping packet', 'host/network'],
])('where users suffer, %s that logs "%s" points to %s', (program, quote, wanted) => {
  const report = logging(slow(), program, quote).report();
  expect(place(report)).toBe(`${wanted} master-02`);
  expect(report.headline).toContain(quote);
});

test.each([
  [
    "a caller's bad handshake",
    'http: TLS handshake error from 192.0.2.9:4711: remote error: tls: bad certificate',
    {},
  ],
  ['words that name no resource', 'unable to sync the service', {}],
  ["a pod's own limit", 'Memory cgroup out of memory: Killed process 4711 (fluent-bit)', {}],
  ['one line of a shortage', 'too many open files', { count: 1 }],
  ['one line', 'open /etc/x: permission denied', { count: 1 }],
  ['what every master has always logged', 'open /etc/x: permission denied', { masters: [1, 2, 3] }],
  ["another master's error", 'accept4: too many open files', { masters: [3] }],
])('%s is no cause', (_name, quote, more) => {
  expect(logging(slow(), 'kube-apiserver', quote, more).report().findings[0].id).toBe('cause-not-found');
});

test('an error is no fault while nobody suffers', () => {
  const calm = withPages(() => false);
  expect(logging(calm, 'kube-apiserver', 'accept4: too many open files').report().findings).toEqual([]);
});

/** The slow cluster, with one more observation that failed. */
function withFailed(about: object, reason: string, detail: string) {
  const input = slow().input();
  const failed = { ...about, source: 'probe', from: now, to: now, missing: { reason, detail } };
  return diagnose({ ...input, observations: [...input.observations, failed] });
}

test("a host that cannot start planeprobe's command is out of processes", () => {
  const report = withFailed(
    { kind: 'last-log', subject: address(2), peer: 'etcd' },
    'failed',
    'sh: 0: Cannot fork',
  );
  expect(place(report)).toBe('host/process master-02');
});

test('a page without the figures of its process points to the open files', () => {
  const report = withFailed(
    { kind: 'apiserver-started', subject: server(2) },
    'invalid',
    lacksProcessFigures,
  );
  expect(place(report)).toBe('apiserver/files master-02');
});
