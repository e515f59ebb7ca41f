import type { Feature } from '../feature.ts';
import { etcdFigures } from './figures.ts';
import { findings } from './findings.ts';
import { measureDatabase } from './measure/database.ts';
import { distinctMembers } from './measure/distinct-members.ts';
import { measureMember } from './measure/members.ts';
import { measureQuorum } from './measure/quorum.ts';
import { measureSlowRequests, secondsCovered } from './measure/slow-requests.ts';
import { exportedMetrics } from './metrics.ts';
import { etcdKinds } from './observations.ts';
import { etcdOutcomes } from './outcomes.ts';
import { etcdLog } from './probes/log.ts';
import { etcdMetrics } from './probes/metrics.ts';
import { etcdEchoes, etcdReads } from './probes/reads.ts';
import { etcdStatus } from './probes/status.ts';
import { etcdctlReader } from './readers/etcdctl.ts';
import { etcdLogReader } from './readers/log/reader.ts';
import { etcdMapping } from './readers/metrics.ts';
import { database, disk, requests } from './suspects.ts';
import { thresholds } from './thresholds.ts';
import { databaseSection, etcdSignals, requestsSection } from './view.ts';

const suspects = {
  disk: {
    name: 'disk',
    covers: { resource: 'disk' },
    assess: disk,
    restsOn: ['etcd-metrics'],
    needs: {
      access: "etcd's metrics (--endpoints or --prometheus)",
      paste: "two readings of each member's /metrics a minute apart",
    },
  },
  database: {
    name: 'database',
    covers: { component: 'etcd', resource: 'data' },
    assess: database,
    restsOn: ['etcd-status', 'etcd-metrics'],
    needs: {
      access: 'access to etcd (--endpoints)',
      paste: 'the output of `etcdctl endpoint status --cluster -w json`',
    },
  },
  requests: {
    name: 'requests',
    covers: { resource: 'load' },
    assess: requests,
    needs: { access: "etcd's metrics (--endpoints or --prometheus) or its log", paste: "etcd's log" },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof etcdKinds> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

export const etcd: Feature = {
  kinds: etcdKinds,
  probes: [etcdStatus, etcdReads, etcdEchoes, etcdMetrics, etcdLog],
  readers: [etcdLogReader, etcdctlReader],
  mappings: [etcdMapping],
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
  figures: etcdFigures,
  findings,
  suspects,
  summarize: (measurements) => ({ members: distinctMembers(measurements) }),
  sections: [databaseSection, requestsSection],
  metrics: exportedMetrics,
  signals: etcdSignals,
};
