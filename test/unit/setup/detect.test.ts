import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { describeMaster, detectMaster } from '../../../src/app/setup/detect.ts';

const machine = (files: Record<string, string>) => ({
  hostname: 'master-1',
  has: (path: string) => Object.keys(files).some((file) => `${file}/`.startsWith(`${path}/`)),
  read: (path: string) => files[path],
});
const found = (files: Record<string, string>, wanted?: string) =>
  detectMaster(machine(files), wanted)?.cluster;
const pod = (command: string[], args?: string[]) => stringify({ spec: { containers: [{ command, args }] } });

const etcdPod = '/etc/kubernetes/manifests/etcd.yaml';
const apiServerPod = '/etc/kubernetes/manifests/kube-apiserver.yaml';
const kubeadm = { '/etc/kubernetes/pki/etcd/server.crt': '', '/etc/kubernetes/admin.conf': '' };
const k3s = { '/var/lib/rancher/k3s/server/tls/etcd/server-ca.crt': '' };

describe('detectMaster', () => {
  test.each([
    ['an empty machine', {}],
    ['a kubeadm worker', { '/etc/kubernetes/pki/ca.crt': '', '/etc/kubernetes/kubelet.conf': '' }],
    ['a kubespray worker that holds etcd’s CA', { '/etc/ssl/etcd/ssl/ca.pem': '' }],
    ['a k3s agent', { '/var/lib/rancher/k3s/agent/client-ca.crt': '' }],
  ])('%s is no master', (_, files) => expect(found(files)).toBeUndefined());

  test('kubeadm’s manifest gives the peers, a moved pki folder and the data folder', () => {
    const command = [
      'etcd',
      '--advertise-client-urls=https://[2001:db8::12]:2379',
      '--initial-advertise-peer-urls=https://[2001:db8::12]:2380',
      '--initial-cluster=a=https://[2001:db8::11]:2380,b=https://[2001:db8::12]:2380',
      '--cert-file=/srv/pki/server.crt',
    ];
    expect(found({ ...kubeadm, [etcdPod]: pod(command, ['--data-dir', '/data/etcd']) })).toMatchObject({
      distribution: 'kubeadm',
      local: true,
      kubernetes: { kubeconfig: '/etc/kubernetes/admin.conf' },
      etcd: {
        endpoints: ['https://[2001:db8::12]:2379', 'https://[2001:db8::11]:2379'],
        cert: '/srv/pki/server.crt',
        dataDir: '/data/etcd',
      },
    });
  });

  test.each([
    ['broken', { [etcdPod]: 'spec: [' }],
    ['moved away', { [apiServerPod]: pod(['kube-apiserver', '--etcd-servers=https://127.0.0.1:2379']) }],
  ])('with etcd’s manifest %s, the usual paths apply', (_, files) => {
    expect(found({ ...kubeadm, ...files })).toMatchObject({
      distribution: 'kubeadm',
      etcd: { endpoints: ['https://127.0.0.1:2379'], key: '/etc/kubernetes/pki/etcd/server.key' },
    });
  });

  test.each([
    ['/etc/ssl/etcd/ssl/ca.pem', 'kubespray'],
    ['/etc/kubernetes/pki/etcd/ca.crt', undefined],
  ])('external etcd under %s is taken from the API server', (cacert, distribution) => {
    const servers = ['https://192.0.2.21:2379', 'https://etcd-2.example.com:2379'];
    const files = {
      [apiServerPod]: pod(['kube-apiserver', `--etcd-servers=${servers}`, `--etcd-cafile=${cacert}`]),
    };
    expect(found(files)).toMatchObject({ distribution, etcd: { endpoints: servers, cacert } });
  });

  test('kubespray wins over the kubeadm beneath it, and falls back on the host’s name', () => {
    const files = {
      ...kubeadm,
      '/etc/ssl/etcd/ssl/ca.pem': '',
      '/etc/etcd.env': '# etcd\r\nETCD_DATA_DIR="/srv/etcd"\r\n',
    };
    expect(found(files)).toMatchObject({
      distribution: 'kubespray',
      etcd: { cert: '/etc/ssl/etcd/ssl/admin-master-1.pem', dataDir: '/srv/etcd' },
    });
  });

  test('metrics that k3s exposes are read on every host', () => {
    const config = 'listen-metrics-urls: http://127.0.0.1:2381,http://192.0.2.11:2381';
    const files = { ...k3s, '/var/lib/rancher/k3s/server/db/etcd/config': config };
    expect(found(files)?.etcd.metricsUrl).toBe('http://{host}:2381/metrics');
  });

  test('k3s on SQLite is told apart from an etcd that is down', () => {
    const sqlite = { ...k3s, '/var/lib/rancher/k3s/server/db/state.db': '' };
    expect(found(sqlite)?.etcd.endpoints).toBeUndefined();
    expect(found(sqlite)?.kubernetes).toEqual({ kubeconfig: '/etc/rancher/k3s/k3s.yaml' });
    expect(found({ ...sqlite, '/var/lib/rancher/k3s/server/db/etcd/member/wal': '' })?.distribution).toBe(
      'k3s',
    );
  });

  test('so is k3s on an external SQL database', () => {
    const kine = { ...k3s, '/var/lib/rancher/k3s/server/kine.sock': '' };
    expect(found(kine)?.etcd).toEqual({ dataDir: '/var/lib/rancher/k3s/server/db' });
  });

  test('two layouts are not guessed between', () => {
    expect(() => found({ ...kubeadm, ...k3s })).toThrow('kubeadm and k3s. Pick one with --distribution');
    expect(found({ ...kubeadm, ...k3s }, 'K3s')?.distribution).toBe('k3s');
    expect(() => found(kubeadm, 'rke2')).toThrow('the files of kubeadm, not of rke2');
  });

  test('what a file holds cannot steer the terminal', () => {
    const master = detectMaster(machine({ [etcdPod]: pod(['etcd', '--cert-file=/a\u001b[2Jb']) }))!;
    expect(describeMaster(master)).toContain('/a\ufffd[2Jb');
  });
});
