import { distributions } from '../../core/config/distributions.ts';
import type { DistributionName } from '../../core/config/distributions.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import type { MemberFacts } from '../../core/facts.ts';

/** How the operator's etcdctl gets to etcd. It holds paths and a user's name, never a password. */
export interface Reach {
  etcdctl: string;
  /** Set where etcdctl is in etcd's container: the command that gets there. */
  crictl: string[] | null;
  /** By etcdctl's flag. `{hostname}` stands for the machine that runs the command. */
  tls: Partial<Record<'cacert' | 'cert' | 'key', string>>;
  user: string | null;
  /** The one writable folder that etcd's container shares with its host, under the same path. */
  dataDir: string | null;
  /** `ETCDCTL_*` variables that the operator's shell may hold. etcdctl dies if a flag repeats one. */
  exported: readonly string[];
  /** Where to run the commands, for people. */
  where: string;
}

const rke2 = '/var/lib/rancher/rke2';

const ways: Record<DistributionName, Partial<Reach> & Pick<Reach, 'where'>> = {
  // Not `kubectl exec`, which goes through an API server that is about to stall.
  kubeadm: { crictl: ['crictl'], where: 'Run the commands as root on a master.' },
  kubespray: {
    etcdctl: '/usr/local/bin/etcdctl',
    exported: ['ETCDCTL_ENDPOINTS', 'ETCDCTL_CACERT', 'ETCDCTL_CERT', 'ETCDCTL_KEY'],
    where: 'Run the commands as root on an etcd host.',
  },
  rke2: {
    crictl: [`${rke2}/bin/crictl`, `--config=${rke2}/agent/etc/crictl.yaml`],
    // RKE2 mounts single files into etcd's container, and the client certificate is not among them.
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

export function reachOf({ distribution, etcd }: ClusterConfig, exported: readonly string[] = []): Reach {
  const own: Reach = {
    etcdctl: 'etcdctl',
    crictl: null,
    tls: { cacert: etcd.cacert, cert: etcd.cert, key: etcd.key },
    // etcdctl's way of writing it is USER:PASSWORD.
    user: etcd.user?.split(':')[0] ?? null,
    dataDir: etcd.dataDir ?? null,
    exported,
    where: 'Run the commands where planeprobe runs, with etcdctl on PATH.',
  };
  if (!distribution) return own;
  const { cacert, cert, key, dataDir } = distributions[distribution];
  const way = ways[distribution];
  return {
    ...own,
    ...way,
    tls: { cacert, cert, key, ...way.tls },
    dataDir: own.dataDir ?? dataDir,
    exported: [...(way.exported ?? []), ...exported],
    // A password could enter the container only on a command line, where every user of the host sees it.
    crictl: own.user === null ? (way.crictl ?? null) : null,
  };
}

/** On a master, the address that a member advertises works, and planeprobe's own way to it may not. */
export function endpointOf({ distribution }: ClusterConfig, member: MemberFacts): string | null {
  return distribution ? member.clientUrl : member.endpoint;
}
