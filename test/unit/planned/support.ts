import { address, hour, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';

export type Written = ReturnType<typeof writtenCluster>;

export const soundBoot = {
  root: true,
  faults: [],
  risks: [],
  stopping: false,
  endpoint: { name: 'api.example', addresses: ['192.0.2.10'] },
  distribution: 'kubeadm' as const,
  dataDir: '/var/lib/etcd',
  etcdData: true,
  cgroupV1: false,
};

/** A healthy kubeadm cluster with every access, and a backup of an hour ago. */
export function ready(masters = 3): Written {
  const cluster = writtenCluster({ masters });
  for (let n = 1; n <= masters; n++) cluster.add('master-boot', address(n), soundBoot);
  return cluster
    .add('cordons', 'cluster', [])
    .add('backups', address(1), [{ where: '/backup', times: [now - hour] }]);
}

export function down(cluster: Written, ...masters: number[]): Written {
  for (const n of masters) {
    cluster.fail(['etcd-status', 'etcd-reads', 'etcd-metrics'], id(n), 'refused');
    cluster.fail(['apiserver-ready', 'apiserver-reads'], server(n), 'refused');
  }
  return cluster;
}

/** Those masters are down, and the others have no leader. */
export function withoutQuorum(cluster: Written, ...masters: number[]): Written {
  const failing = { ms: [], failed: 3, error: 'timeout' };
  cluster.topology.members.forEach((member, index) => {
    cluster.set('etcd-status', member.id, { role: 'follower', hasLeader: false, leaderId: null });
    cluster.set('etcd-reads', member.id, failing).set('apiserver-reads', server(index + 1), failing);
  });
  return down(cluster, ...masters);
}

export const cordon = (cluster: Written, masters: number[], minutes = 2): Written =>
  cluster.add(
    'cordons',
    'cluster',
    masters.map((n) => ({ node: `master-0${n}`, since: now - minutes * minute })),
  );
