import { alarm, fragmented, notCompacting, quotaNear } from './rules/database.ts';
import { diverged } from './rules/divergence.ts';
import { slowDisk } from './rules/disk.ts';
import { defragmenting, memberDown, memberIsolated, unreachable } from './rules/membership.ts';
import { quorum } from './rules/quorum.ts';
import { lagging, leaderFlapping } from './rules/raft.ts';
import { largeRequests, slowRequests } from './rules/requests.ts';
import { restarting } from './rules/restarts.ts';

/** What stalls one member stalls the quorum that it is part of. */
const stalls = [
  'etcd-slow-disk',
  'peer-network-loss',
  'peer-network-slow',
  'master-cpu-starved',
  'master-memory-low',
  'etcd-large-requests',
  'etcd-member-defragmenting',
] as const;
const outages = ['etcd-member-down', 'etcd-member-isolated'] as const;

// prettier-ignore
export const findings = {
  'etcd-no-quorum': { rule: quorum, impact: 'outage', restsOn: ['etcd-status'], explains: { anywhere: ['etcd-no-fault-tolerance'] } },
  'etcd-no-fault-tolerance': { rule: quorum, impact: 'risk', explainedBy: { anywhere: outages } },
  'etcd-even-members': { rule: quorum, impact: 'risk' },
  'etcd-member-down': { rule: memberDown, impact: 'outage', restsOn: ['etcd-status'], explainedBy: { here: ['master-disk-full'] } },
  'etcd-member-isolated': { rule: memberIsolated, impact: 'outage', restsOn: ['etcd-status'], explainedBy: { here: ['peer-network-loss'] } },
  'etcd-member-defragmenting': { rule: defragmenting, impact: 'outage', implicates: ['database'], restsOn: ['etcd-metrics'] },
  'etcd-restarting': {
    rule: restarting, impact: 'outage', looksBackOn: 'restart', restsOn: ['etcd-metrics'],
    explains: {
      here: ['etcd-member-down', 'etcd-member-lagging', 'etcd-slow-disk', 'peer-network-loss', 'apiserver-down', 'apiserver-slow', 'apiserver-restarting', 'apiserver-requests-slow', 'apiserver-requests-failing'],
      anywhere: ['etcd-slow-requests', 'etcd-leader-flapping'],
    },
  },
  'etcd-member-lagging': { rule: lagging, impact: 'latency', restsOn: ['etcd-status'], explainedBy: { here: stalls } },
  'etcd-leader-flapping': { rule: leaderFlapping, impact: 'outage', looksBackOn: 'election', restsOn: ['etcd-log'], explainedBy: { anywhere: stalls } },
  'etcd-unreachable': { rule: unreachable, impact: 'outage', restsOn: ['etcd-status'] },

  'etcd-alarm': { rule: alarm, impact: 'outage', restsOn: ['etcd-status'], implicates: ['database'] },
  'etcd-members-diverged': { rule: diverged, impact: 'outage', implicates: ['database'], restsOn: ['etcd-status'] },
  'etcd-quota-near': { rule: quotaNear, impact: 'risk', restsOn: ['etcd-status', 'etcd-metrics'], explainedBy: { anywhere: ['etcd-alarm'] } },
  'etcd-not-compacting': { rule: notCompacting, impact: 'risk', implicates: ['database'], restsOn: ['etcd-metrics'] },
  'etcd-fragmented': { rule: fragmented, impact: 'risk', restsOn: ['etcd-status'] },

  'etcd-large-requests': { rule: largeRequests, impact: 'latency', implicates: ['requests'], restsOn: ['etcd-log', 'etcd-metrics'] },
  'etcd-slow-disk': {
    rule: slowDisk, impact: 'latency', implicates: ['disk'], restsOn: ['etcd-metrics'],
    // etcd times a sync by the wall clock, so whatever holds the process up shows as a slow disk.
    explainedBy: { here: ['master-cpu-starved', 'master-memory-low', 'etcd-member-defragmenting'] },
  },
  'etcd-slow-requests': {
    rule: slowRequests, impact: 'latency', restsOn: ['etcd-reads', 'etcd-metrics'],
    explainedBy: { anywhere: [...stalls, ...outages, 'etcd-no-quorum', 'etcd-alarm', 'master-disk-full', 'apiserver-oom-killed'] },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}
