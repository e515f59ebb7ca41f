export const distributionNames = ['kubeadm', 'kubespray', 'rke2', 'k3s'] as const;
export type DistributionName = (typeof distributionNames)[number];

/** k0s is not set up by its name, but is known by its version, and playbooks have its commands. */
export const knownDistributions = [...distributionNames, 'k0s'] as const;
export type KnownDistribution = (typeof knownDistributions)[number];

/** Where a distribution keeps things on a master. `{hostname}` stands for that master's name. */
interface Distribution {
  cacert: string;
  cert: string;
  key: string;
  kubeconfig: string;
  dataDir: string;
  etcdLog: { path: string } | { unit: string };
}

export const podLogPath = '/var/log/pods/kube-system_etcd-*/etcd/*.log';

function rancher(name: 'rke2' | 'k3s'): Omit<Distribution, 'etcdLog'> {
  const server = `/var/lib/rancher/${name}/server`;
  return {
    cacert: `${server}/tls/etcd/server-ca.crt`,
    cert: `${server}/tls/etcd/client.crt`,
    key: `${server}/tls/etcd/client.key`,
    kubeconfig: `/etc/rancher/${name}/${name}.yaml`,
    dataDir: `${server}/db/etcd`,
  };
}

export const distributions: Record<DistributionName, Distribution> = {
  kubeadm: {
    cacert: '/etc/kubernetes/pki/etcd/ca.crt',
    cert: '/etc/kubernetes/pki/etcd/server.crt',
    key: '/etc/kubernetes/pki/etcd/server.key',
    kubeconfig: '/etc/kubernetes/admin.conf',
    dataDir: '/var/lib/etcd',
    etcdLog: { path: podLogPath },
  },
  kubespray: {
    cacert: '/etc/ssl/etcd/ssl/ca.pem',
    cert: '/etc/ssl/etcd/ssl/admin-{hostname}.pem',
    key: '/etc/ssl/etcd/ssl/admin-{hostname}-key.pem',
    kubeconfig: '/etc/kubernetes/admin.conf',
    dataDir: '/var/lib/etcd',
    etcdLog: { unit: 'etcd' },
  },
  rke2: { ...rancher('rke2'), etcdLog: { path: podLogPath } },
  k3s: { ...rancher('k3s'), etcdLog: { unit: 'k3s' } },
};

/** kubespray's second etcd, for Events: its members are NAME-events, and its unit and data folder end so too. */
export function eventsSuffix(memberName: string | undefined): string {
  return memberName?.endsWith('-events') ? '-events' : '';
}
