import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { analyze } from '../../../src/sources/files/analyze.ts';
import { originOf } from '../../../src/sources/files/layouts.ts';
import { limits } from '../../../src/sources/files/limits.ts';
import { findSources } from '../../../src/sources/files/sources.ts';
import { program } from '../../lab/programs/find.ts';
import { folderOf, tarOf, zipOf } from '../../support/archives.ts';
import { slow } from './etcd-lines.ts';
import { clock, folder, read, report, said, type Files } from './support.ts';

const xz = (input: string | Buffer) => execFileSync(program('xz'), ['-1'], { input });
const fromDisk = async (path: string) => analyze({ sources: await findSources([path]), clock });
const log = `${slow(12).join('\n')}\n`;
const uid = '5f0c2a7e9b1d4c3a8e6f7a0b1c2d3e4f';

const forms: Record<string, (files: Files) => Buffer> = {
  tar: (files) => tarOf(files),
  'POSIX tar': (files) => tarOf(files, '--format=pax'),
  'tar.gz': (files) => tarOf(files, '-z'),
  'tar.xz': (files) => xz(tarOf(files)),
  zip: (files) => zipOf(files),
  'a tar.gz in a zip': (files) => zipOf({ 'node.tgz': tarOf(files, '-z') }),
  'a zip in a tar.gz': (files) => tarOf({ 'node.zip': zipOf(files) }, '-z'),
  'two tar.xz in a tar': (files) => tarOf({ a: xz(tarOf({ notes: 'hello' })), b: xz(tarOf(files)) }),
};

test.each(Object.keys(forms))('%s gives the answer of its files, from disk and from a pipe', async (form) => {
  const logs = folder('faults/slow-disk-3.5');
  const plain = await report(logs, 1 << 16);
  expect(plain.findings[0].id).toBe('etcd-slow-disk');
  // A reader gives up on a binary file, and the archive must go on after it.
  const archive = forms[form]({ 'a.db': randomBytes(300_000), empty: '', ...logs });
  const onDisk = await fromDisk(join(folderOf({ case: archive }), 'case'));
  for (const packed of [onDisk, await report({ case: archive }, 4099)]) {
    expect(said(packed)).toEqual(said(plain));
    expect(packed.slowRequests.count).toBe(plain.slowRequests.count);
    expect(packed.findings[0].evidence.join()).toMatch(/case\/\S*\.log\.gz:\d+/);
  }
});

const rancher = 'cp-1-2026-03-09_10_30_00';
const gather = `must-gather.local.1/quay-io-release-sha256-${'a'.repeat(64)}`;
const sos = 'sosreport-cp-1-03123456-2026-03-09-qwertyu';

test.each([
  [`${rancher}/rke2/podlogs/kube-system-etcd-cp-2`, 'cp-2'],
  [`${rancher}/rke2/podlogs/kube-system-etcd-cp-2-previous`, 'cp-2'],
  [`${rancher}/rke2/podlogs/kube-system_etcd-cp-1_${uid}/etcd/3.log`, 'cp-1'],
  [`${rancher}/rke/containerlogs/etcd`, 'cp-1'],
  [
    `${gather}/namespaces/openshift-etcd/pods/etcd-cp-3.example.test/etcd/etcd/logs/current.log`,
    'cp-3.example.test',
  ],
  ['bundle/cluster-resources/pods/logs/kube-system/etcd-cp-2/etcd-previous.log', 'cp-2'],
  ['192.0.2.12/service-logs/etcd.log', '192.0.2.12'],
  [`${sos}/var/log/pods/kube-system_etcd-cp-1_${uid}/etcd/0.log.20260309-101500`, 'cp-1'],
  [`${sos}/sos_commands/etcd/journalctl_--no-pager_--unit_etcd`, 'cp-1'],
])("etcd's log at %s is of %s", async (path, host) => {
  const { topology } = await read({ 'case.tar': tarOf({ [path]: log }) });
  expect(topology.members.map((member) => member.host)).toEqual([host]);
});

test.each([
  [`${gather}/audit_logs/kube-apiserver/cp-2-audit-2026-03-09T10-00-00.000.log.gz`, 'cp-2'],
  [`${gather}/etcd_info/endpoint_status.json`, null],
  [`${gather}/host_service_logs/masters/kubelet_service.log`, null],
  [`${gather}/namespaces/openshift-etcd/core/pods.yaml`, null],
  ['must-gather/etcd_info/member_list.json', null],
  ['must-gather/etcd.log', null],
  [`${rancher}/rke2/kubectl/nodesdescribe`, null],
  [`${rancher}/journald/rke2-server`, 'cp-1'],
  ['cp-3/kubernetes-logs/kube-system/kube-apiserver-exited.log', 'cp-3'],
  [`${sos}/proc/meminfo`, 'cp-1'],
  ['bundle/host-collectors/journald/kubelet.txt', null],
  ['outage-2026-03-09_10_30_00/etcd.log', null],
])('%s is read, as of %s', (path, host) => {
  expect(originOf(path)).toMatchObject({ host });
});

test.each([
  `${gather}/namespaces/openshift-etcd/pods/etcd-cp-1/etcd-metrics/etcd-metrics/logs/current.log`,
  `${gather}/namespaces/openshift-etcd/pods/etcd-guard-cp-1/guard/guard/logs/current.log`,
  `${gather}/audit_logs/oauth-apiserver/cp-1-audit.log.gz`,
  'must-gather/namespaces/shop/core/events.yaml',
  'must-gather/nodes/cp-1/sysinfo.tgz',
  'case/insights-data/insights-operator/insights.tar.gz',
  'case/static-pods/kube-apiserver/cp-1-termination.log.gz',
  'bundle/cluster-resources/pods/logs/search/etcd-0/etcd.log',
  `${rancher}/rke2/podlogs/kube-system-cilium-etcd-7x2kq`,
  `${sos}/var/log/pods/shop_etcd-0_${uid}/etcd/0.log`,
  `${sos}/sys/class/net/eth0/mtu`,
])('%s is passed over', (path) => {
  expect(originOf(path)).toBeNull();
});

test("OpenShift's own namespaces and pod names are the control plane's", async () => {
  const pod = (namespace: string, name: string) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name, namespace },
      spec: { nodeName: 'cp-1' },
      status: { containerStatuses: [{ name: 'main', ready: true, restartCount: 0 }] },
    });
  const scheduler = 'openshift-kube-scheduler';
  const { inputs } = await report({
    'api.json': [pod('openshift-kube-apiserver', 'kube-apiserver-cp-1')],
    'guard.json': [pod('openshift-kube-apiserver', 'kube-apiserver-guard-cp-1')],
    'scheduler.json': [pod(scheduler, `${scheduler}-cp-1`)],
    'session.txt': [
      `$ oc logs ${scheduler}-cp-1`,
      'I0309 10:00:00.000000       1 server.go:1] "Golang settings"',
    ],
  });
  const taken = inputs!.flatMap(({ file, takenFor }) => takenFor.map((it) => `${file}: ${it}`));
  expect(taken.filter((it) => !it.endsWith('of a node'))).toEqual([
    'api.json: control plane pods',
    'scheduler.json: control plane pods',
    'session.txt: scheduler log',
  ]);
});

test("Rancher's archives give each node its own memory, and each member its own metrics", async () => {
  const node = (name: string, address: string) =>
    tarOf(
      {
        [`${name}-2026-03-09_10_30_00/systeminfo/freeh`]: [
          'MemTotal: 8000000 kB',
          'MemAvailable: 4000000 kB',
        ],
        [`${name}-2026-03-09_10_30_00/etcd/etcd-metrics-${address}:2379.txt`]: [
          'etcd_mvcc_db_total_size_in_bytes 2e+07',
        ],
      },
      '-z',
    );
  const { all, topology } = await read({ a: node('cp-1', '192.0.2.11'), b: node('cp-2', '192.0.2.12') });
  expect(topology.hosts).toMatchObject([
    { name: 'cp-1', address: '192.0.2.11' },
    { name: 'cp-2', address: '192.0.2.12' },
  ]);
  expect(all('host-memory').map(({ subject }) => subject)).toEqual(['192.0.2.11', '192.0.2.12']);
  expect(topology.members.map(({ host }) => host)).toEqual(['192.0.2.11', '192.0.2.12']);
});

test('an unpacked archive is read like the packed one, but a file that is named is always read', async () => {
  const [own, other] = ['kube-system_etcd-cp-1', 'shop_etcd-0'].map((pod) => `pods/${pod}_${uid}/etcd/0.log`);
  const root = folderOf({ [own]: log, [other]: slow(30) });
  const whole = await fromDisk(root);
  expect(whole.slowRequests.count).toBe(12);
  expect(whole.inputs?.[0].notes.join()).toMatch(/passed over .*: 1 file/);
  expect((await fromDisk(join(root, other))).slowRequests.count).toBe(30);
});

test("cluster-info dump: each control-plane log is its node's, and other pods' logs do not count", async () => {
  const container = (name: string, pod: string, text: string) =>
    `==== START logs for container ${name} of pod ${pod} ====\n${text}==== END logs for container ${name} of pod ${pod} ====\n`;
  const dump = [
    container('etcd', 'default/etcd-0', slow(30).join('\n')),
    container('etcd', 'kube-system/etcd-cp-1', log),
    container('etcd', 'kube-system/etcd-cp-2', `${slow(7).join('\n')}\n`),
  ].join('');
  const { all, uses } = await read({ dump });
  expect(all('etcd-log').map(({ subject, value }) => [subject, value.slowRequests.count])).toEqual([
    [expect.stringContaining('cp-1'), 12],
    [expect.stringContaining('cp-2'), 7],
  ]);
  expect(uses[0].notes.join()).toContain('outside the control plane');
});

test('no secret of an archive reaches the report', async () => {
  const secret = randomBytes(12).toString('hex');
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const fatal = (words: string) => `F0309 10:00:00.000000       1 kubelet.go:1] ${words}\n`;
  const files = {
    'etcd.log': log,
    'pki/server.key': key,
    'notes.txt': key,
    'server/node-token': fatal(secret),
    'admin.conf': `apiVersion: v1\nkind: Config\nusers:\n- user:\n    token: ${secret}\n`,
    'objects.yaml': `apiVersion: v1\nkind: Secret\nstringData:\n  note: "panic: ${secret}"\n`,
    'kubelet.log': fatal(`failed to run Kubelet: running with swap on is not supported, token=${secret}`),
    [`pods/shop_web-1_${uid}/web/0.log`]: fatal(`cannot log in with ${secret}`),
  };
  const text = JSON.stringify(await report({ 'case.zip': zipOf(files) }));
  expect(text).toContain('swap on is not supported');
  expect(text).not.toContain(secret);
  expect(text).not.toContain(key.split('\n')[1]);
});

test.each([
  ['nested deeper than the limit of 3', () => [1, 2, 3].reduce((inner) => tarOf({ inner }), tarOf({ log }))],
  ['it has a password', () => zipOf({ log }, '-P', 'word')],
  ['xz inside xz', () => xz(tarOf({ 'log.xz': xz(log) }))],
  ['it holds no files', () => tarOf({})],
  ['700 times its size', () => zipOf({ blank: '\n'.repeat(2e6) })],
  ['700 times its size', () => tarOf({ blank: '\n'.repeat(5e6) }, '-z')],
])('refused: %s', async (reason, make) => {
  await expect(report({ case: make() })).rejects.toThrow(reason);
});

test.each([
  ['entries', 3, 'more than the limit of 3 entries'],
  ['files', 2, 'more than the limit of 2 files'],
  ['archiveBytes', 5000, 'more than the limit of 5 kB'],
  ['heldZipBytes', 1000, 'past the limit of 1 kB'],
] as const)('the limit on %s', async (limit, value, reason) => {
  const archive = zipOf({ a: log, b: log, c: log, d: log });
  expect((await report({ archive })).slowRequests.count).toBeGreaterThan(0);
  const lowered = vi.spyOn(limits, limit, 'get').mockReturnValue(value);
  onTestFinished(() => lowered.mockRestore());
  await expect(report({ archive })).rejects.toThrow(reason);
});

test('a file of zeros, such as a WAL, does not count against the logs beside it', async () => {
  const archive = tarOf({ '0.wal': Buffer.alloc(2e7), 'etcd.log': log }, '-z');
  expect((await report({ archive }, 1 << 16)).slowRequests.count).toBe(12);
});
