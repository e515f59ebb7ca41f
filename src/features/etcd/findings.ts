import { alarm, fragmented, notCompacting, quotaNear } from './rules/database.ts';
import { diverged, inAnotherCluster } from './rules/divergence.ts';
import { slowDisk } from './rules/disk.ts';
import { defragmenting, memberDown, memberIsolated, unreachable } from './rules/membership.ts';
import { quorum } from './rules/quorum.ts';
import { lagging, leaderFlapping } from './rules/raft.ts';
import { largeRequests, slowRequests } from './rules/requests.ts';
import { restarting } from './rules/restarts.ts';

const status = { restsOn: ['etcd-status'] } as const;
const inDatabase = { at: ['etcd', 'data'], implicates: ['database'] } as const;

export const findings = {
  'etcd-no-quorum': {
    ...status,
    rule: quorum,
    at: ['etcd', 'process'],
    impact: 'outage',
    whenCritical: 'down',
  },
  'etcd-no-fault-tolerance': {
    rule: quorum,
    at: ['etcd', 'config'],
    impact: 'risk',
    spreads: false,
    explainedBy: { anywhere: ['etcd-no-quorum', 'etcd-member-down', 'etcd-member-isolated'] },
  },
  'etcd-even-members': { rule: quorum, at: ['etcd', 'config'], impact: 'risk' },
  'etcd-member-down': { ...status, rule: memberDown, at: ['etcd', 'process'], impact: 'outage' },
  'etcd-member-isolated': { ...status, rule: memberIsolated, at: ['etcd', 'network'], impact: 'outage' },
  'etcd-member-defragmenting': {
    ...inDatabase,
    rule: defragmenting,
    impact: 'outage',
    restsOn: ['etcd-metrics'],
    explains: { here: ['etcd-slow-disk'] },
  },
  'etcd-restarting': {
    rule: restarting,
    at: ['etcd', 'process'],
    impact: 'outage',
    looksBackOn: 'restart',
    restsOn: ['etcd-metrics'],
    explains: { here: ['etcd-member-down', 'etcd-slow-disk', 'peer-network-loss'] },
  },
  'etcd-member-lagging': { ...status, rule: lagging, at: ['etcd', 'queue'], impact: 'latency' },
  'etcd-leader-flapping': {
    rule: leaderFlapping,
    at: ['etcd', 'calls'],
    impact: 'outage',
    looksBackOn: 'election',
    restsOn: ['etcd-log'],
  },
  'etcd-unreachable': { ...status, rule: unreachable, at: ['etcd', 'calls'], impact: 'outage' },

  'etcd-alarm': { ...status, ...inDatabase, rule: alarm, impact: 'outage', whenCritical: 'read-only' },
  'etcd-members-diverged': { ...status, ...inDatabase, rule: diverged, impact: 'outage', spreads: false },
  'etcd-cluster-id-mismatch': {
    ...status,
    rule: inAnotherCluster,
    at: ['etcd', 'config'],
    impact: 'outage',
    explains: { anywhere: ['etcd-no-quorum', 'etcd-member-down', 'service-failing'] },
  },
  'etcd-quota-near': {
    rule: quotaNear,
    at: ['etcd', 'data'],
    impact: 'risk',
    restsOn: ['etcd-status', 'etcd-metrics'],
    explainedBy: { anywhere: ['etcd-alarm'] },
  },
  'etcd-not-compacting': { ...inDatabase, rule: notCompacting, impact: 'risk', restsOn: ['etcd-metrics'] },
  'etcd-fragmented': { ...status, rule: fragmented, at: ['etcd', 'data'], impact: 'risk' },

  'etcd-large-requests': {
    rule: largeRequests,
    at: ['etcd', 'load'],
    impact: 'latency',
    implicates: ['requests'],
    restsOn: ['etcd-log', 'etcd-metrics'],
  },
  'etcd-slow-disk': {
    rule: slowDisk,
    at: ['etcd', 'disk'],
    impact: 'latency',
    implicates: ['disk'],
    restsOn: ['etcd-metrics'],
  },
  'etcd-slow-requests': {
    rule: slowRequests,
    at: ['etcd', 'calls'],
    impact: 'latency',
    restsOn: ['etcd-reads', 'etcd-metrics'],
  },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}
