import { measureDatabase } from '../../diagnosis/measure/database.ts';
import { secondsCovered } from '../../diagnosis/measure/measure.ts';
import { measureMember } from '../../diagnosis/measure/members.ts';
import { measureQuorum } from '../../diagnosis/measure/quorum.ts';
import { measureSlowRequests } from '../../diagnosis/measure/slow-requests.ts';
import { etcdOutcomes } from '../../diagnosis/pace.ts';
import { database, disk, requests } from '../../diagnosis/suspects/etcd.ts';
import { etcdLog } from '../../probes/etcd-log.ts';
import { etcdMetrics } from '../../probes/etcd-metrics.ts';
import { etcdReads } from '../../probes/etcd-reads.ts';
import { etcdStatus } from '../../probes/etcd-status.ts';
import { etcdLogReader } from '../../readers/etcd-log/reader.ts';
import { etcdctlReader } from '../../readers/pasted/etcdctl.ts';
import { metricsReader } from '../../readers/pasted/metrics.ts';
import { databaseSection, etcdSignals, requestsSection } from '../../report/tables/database.ts';
import { etcdSeries } from '../../server/metrics/etcd.ts';
import type { Feature } from '../feature.ts';
import { distinctMembers } from './distinct-members.ts';
import { findings } from './findings.ts';
import { thresholds } from './thresholds.ts';

const suspects = {
  disk: {
    name: 'disk',
    assess: disk,
    restsOn: ['etcd-metrics'],
    needs: { access: "etcd's metrics", paste: "two readings of each member's /metrics a minute apart" },
  },
  database: {
    name: 'database',
    assess: database,
    restsOn: ['etcd-status', 'etcd-metrics'],
    needs: { access: 'access to etcd', paste: 'the output of `etcdctl endpoint status --cluster -w json`' },
  },
  requests: {
    name: 'requests',
    assess: requests,
    needs: { access: "etcd's metrics or its log", paste: "etcd's log" },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

export const etcd: Feature = {
  probes: [etcdStatus, etcdReads, etcdMetrics, etcdLog],
  readers: [etcdLogReader, etcdctlReader, metricsReader],
  thresholds,
  measure: (scope) => {
    const members = scope.topology.members.map((member) => measureMember(scope, member));
    return {
      clusterId: scope.topology.clusterId,
      windowSeconds: secondsCovered(scope),
      members,
      quorum: measureQuorum(scope, members),
      database: measureDatabase(scope, members),
      slowRequests: measureSlowRequests(scope, members),
    };
  },
  outcomes: etcdOutcomes,
  findings,
  suspects,
  summarize: (measurements) => ({ members: distinctMembers(measurements) }),
  sections: [databaseSection, requestsSection],
  metrics: etcdSeries,
  signals: etcdSignals,
};
