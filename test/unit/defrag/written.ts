import { configSchema } from '../../../src/app/config/schema.ts';
import { planDefrag } from '../../../src/outputs/plans/defrag/plan.ts';
import type { Plan, PlanOptions } from '../../../src/outputs/plans/types.ts';
import { id, writtenCluster } from '../../support/cluster.ts';

export type Written = ReturnType<typeof writtenCluster>;

export function clusterConfig(more: object = {}, etcd: object = {}) {
  const access = {
    endpoints: ['https://192.0.2.11:2379'],
    cacert: '/pki/ca.crt',
    cert: '/pki/me.crt',
    key: '/pki/me.key',
  };
  return configSchema.parse({ clusters: [{ name: 'prod', etcd: { ...access, ...etcd }, ...more }] })
    .clusters[0];
}

export function each(cluster: Written, change: (id: string) => unknown): Written {
  for (const member of cluster.topology.members) change(member.id);
  return cluster;
}

/** Files of 210 MB with 100 MB in use, on a version with no known bug. etcd1 leads. */
export function fragmented(masters = 3): Written {
  const cluster = writtenCluster({ masters });
  const status = { version: '3.5.23', dbSizeBytes: 210e6, dbSizeInUseBytes: 100e6 };
  return each(cluster, (member) => cluster.set('etcd-status', member, status));
}

export function lead(cluster: Written, n: number): Written {
  return each(cluster, (member) =>
    cluster.set('etcd-status', member, { role: member === id(n) ? 'leader' : 'follower', leaderId: id(n) }),
  );
}

export function makeLearner(cluster: Written, n: number): Written {
  cluster.topology.members[n - 1].learner = true;
  return cluster.set('etcd-status', id(n), { role: 'learner' });
}

export function planOf(cluster: Written, options: Partial<PlanOptions> = {}, config = clusterConfig()): Plan {
  return planDefrag(cluster.report(), config, { all: false, moveLeader: false, ...options }, null);
}

/** The steps but the checks, as "kind member". */
export const work = ({ steps }: Plan) =>
  steps.filter(({ kind }) => kind !== 'check').map(({ kind, member }) => `${kind} ${member ?? ''}`.trim());
