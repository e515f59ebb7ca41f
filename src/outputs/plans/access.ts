import { hostname } from 'node:os';
import { distributions } from '../../core/config/distributions.ts';
import type { DistributionName } from '../../core/config/distributions.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { MemberFacts } from '../../core/facts.ts';

export const tlsFlags = ['cacert', 'cert', 'key'] as const;

/** How the operator's etcdctl gets to etcd. It holds paths and a user's name, never a password. */
export interface EtcdctlAccess {
  etcdctl: string;
  /** The host has no etcdctl, and the one in etcd's image is used. */
  fromImage: boolean;
  /** The file on each master that says where etcd's files are, and its names for them. */
  settings: Record<'file' | 'dataDir' | (typeof tlsFlags)[number], string> | null;
  /** By etcdctl's flag. `{hostname}` stands for the machine that runs the command. */
  tls: Partial<Record<(typeof tlsFlags)[number], string>>;
  user: string | null;
  /** etcd's data folder on a master. */
  dataDir: string | null;
  /** `ETCDCTL_*` variables that the operator's shell may hold. etcdctl dies if a flag repeats one. */
  exported: readonly string[];
  /** Where to run the commands, for people. */
  where: string;
}

const rke2 = '/var/lib/rancher/rke2';

const byDistribution: Record<DistributionName, Partial<EtcdctlAccess> & Pick<EtcdctlAccess, 'where'>> = {
  kubeadm: {
    fromImage: true,
    settings: {
      file: '/etc/kubernetes/manifests/etcd.yaml',
      dataDir: '--data-dir',
      cacert: '--trusted-ca-file',
      cert: '--cert-file',
      key: '--key-file',
    },
    where: 'Run the commands as root on a master.',
  },
  kubespray: {
    etcdctl: '/usr/local/bin/etcdctl',
    settings: {
      file: '/etc/etcd.env',
      dataDir: 'ETCD_DATA_DIR',
      cacert: 'ETCDCTL_CACERT',
      cert: 'ETCDCTL_CERT',
      key: 'ETCDCTL_KEY',
    },
    exported: ['ETCDCTL_ENDPOINTS', 'ETCDCTL_CACERT', 'ETCDCTL_CERT', 'ETCDCTL_KEY'],
    where: 'Run the commands as root on an etcd host.',
  },
  rke2: {
    fromImage: true,
    // These also work for an ETCDCTL inside etcd's container, where client.crt is not mounted.
    tls: {
      cert: `${rke2}/server/tls/etcd/server-client.crt`,
      key: `${rke2}/server/tls/etcd/server-client.key`,
    },
    where: 'Run the commands as root on a server node.',
  },
  k3s: {
    where: 'Run the commands as root on a server node. k3s has no etcdctl, so install one there first.',
  },
};

export function accessOf(
  { distribution, etcd, local }: ClusterConfig,
  exported: readonly string[] = [],
): EtcdctlAccess {
  const own: EtcdctlAccess = {
    etcdctl: 'etcdctl',
    fromImage: false,
    settings: null,
    tls: { cacert: etcd.cacert, cert: etcd.cert, key: etcd.key },
    // etcdctl's way of writing it is USER:PASSWORD.
    user: etcd.user?.split(':')[0] ?? null,
    dataDir: etcd.dataDir ?? null,
    exported,
    where: 'Run the commands where planeprobe runs, with etcdctl on PATH.',
  };
  if (!distribution) return own;
  const usual = distributions[distribution];
  const way = byDistribution[distribution];
  const tls = tlsFlags.map((flag) => {
    // On a master, planeprobe's own files are known to be there and to work.
    const moved = local && etcd[flag] !== usual[flag].replace('{hostname}', () => hostname());
    return [flag, (moved ? etcd[flag] : undefined) ?? way.tls?.[flag] ?? usual[flag]] as const;
  });
  return {
    ...own,
    ...way,
    tls: Object.fromEntries(tls),
    dataDir: own.dataDir ?? usual.dataDir,
    exported: [...(way.exported ?? []), ...exported],
  };
}

/** On a master, the address that a member advertises works, and planeprobe's own way to it may not. */
export function endpointOf({ distribution }: ClusterConfig, member: MemberFacts): string | null {
  return distribution ? member.clientUrl : member.endpoint;
}
