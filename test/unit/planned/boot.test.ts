import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { verbs } from '../../../src/access/hosts/verbs.ts';
import { readBackupFiles, readBoot } from '../../../src/features/planned/boot-reader.ts';
import { HostReport } from '../../../src/parse/host-report.ts';
import { readHostState } from '../../../src/parse/host-state.ts';

let root: string;
function write(path: string, text = 'x') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}

const manifest = () => `apiVersion: v1
kind: Pod
metadata:
  annotations:
    kubeadm.kubernetes.io/endpoint: 192.0.2.11:6443
    note: "a \\"quoted\\" text: here"
  name: kube-apiserver
spec:
  containers:
  - command:
    - kube-apiserver
    - --service-account-signing-key-file=${root}/etc/kubernetes/pki/sa.key
    - --audit-policy-file=/mounted/policy.yaml
    - --audit-log-path=/not/yet/audit.log
    - --oidc-client-id=hunter2 # a comment
    # - --token-auth-file=${root}/etc/kubernetes/pki/gone.csv
    env:
    - {name: PASSWORD, value: 'hunter2'}
    image: registry.example/kube-apiserver:v1.34.3
    resources: {}
status: {}
`;
const path = 'etc/kubernetes/manifests/kube-apiserver.yaml';

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'host-'));
  write(path, manifest());
  write('etc/kubernetes/pki/sa.key');
  write('proc/7/comm', 'kube-apiserver\n');
  write('proc/7/root/mounted/policy.yaml');
});
afterEach(() => rmSync(root, { recursive: true }));

/** The verb's own script, with the test's folder as the host's root. */
function output() {
  const input = verbs['boot-state'].script.replace(
    /(?<=[ "=<])\/(?=(?:etc|var|sys|proc|run|opt|srv|backup)\b)/g,
    `${root}/`,
  );
  return spawnSync('sh', { input, encoding: 'utf8' }).stdout;
}
const read = (boot = output(), node = '') =>
  readBoot(new HostReport(`${boot}\nuid 0`), readHostState(new HostReport(node)), Date.now());

test('a sound host has no fault, and no value of a manifest leaves it', () => {
  expect(output()).toContain('program kube-apiserver');
  expect(output()).not.toMatch(/hunter2|PASSWORD|192\.0/);
  expect(read()).toMatchObject({ faults: [], risks: [], etcdData: false });
  write(path, manifest().replaceAll('\n', '\r\n'));
  expect(read().faults).toEqual([]);
});

test.each<[string, () => void]>([
  ['sa.key is missing', () => rmSync(join(root, 'etc/kubernetes/pki/sa.key'))],
  ['/mounted/policy.yaml is missing', () => rmSync(join(root, 'proc/7/root/mounted/policy.yaml'))],
  ['does not parse', () => write(path, manifest().replace('    image:', '   image:'))],
  ['does not parse', () => write(path, manifest().replace('    env:', '\tenv:'))],
  ['is not a Pod', () => write(path, manifest().replace('--oidc-client-id=', '--oidc-client-id: '))],
])('finds: %s', (fault, harm) => {
  harm();
  expect(read().faults).toEqual([expect.stringContaining(fault)]);
});

test('a copy of a manifest beside it is a risk', () => {
  write(`${path}.bak`, manifest());
  expect(read()).toMatchObject({
    faults: [],
    risks: [expect.stringContaining('each define kube-apiserver')],
  });
});

const unit = (state: string, more = '') =>
  `unit Id=kubelet.service;ActiveState=active;UnitFileState=${state};WantedBy=${more}`;
const kubelet = 'process kubelet\nprocess containerd\nkubelet-config /c\nswaps\n';

test.each([
  [unit('disabled'), '', 'kubelet.service runs, but is disabled'],
  [unit('enabled', 'multi-user.target'), '', undefined],
  [unit('disabled', 'docker.service'), '', undefined],
  [unit('disabled').replace('=active', '=inactive'), '', undefined],
  ['', `${kubelet}fstab /swap.img`, 'turns on swap'],
  ['', `${kubelet}fstab /swap.img\nfailSwapOn false`, undefined],
  ['', `${kubelet}containerd-error toml: line 3`, 'does not parse'],
  ['', `${kubelet}process crio\ncontainerd-config\ncri-disabled`, undefined],
  ['', 'disk /var/lib/kubelet 50000000 900', 'has only'],
])('%j with %j gives %s', (boot, node, fault) => {
  expect(read(boot, node).faults).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

test("finds snapshots, and takes no other file or etcd's own database for one", () => {
  const large = 'x'.repeat(20_000);
  for (const name of ['etcd-1/snapshot.db', 'dpkg.status.0', 'etcd-1/member/snap/db', 'etcd-2.db.part'])
    write(`var/backups/${name}`, large);
  utimesSync(join(root, 'var/backups/etcd-1/snapshot.db'), 1e9, 1e9);
  expect(readBackupFiles(new HostReport(output()))).toEqual([
    { where: `${root}/var/backups`, times: [1e12] },
  ]);
});
