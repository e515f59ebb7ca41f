import type { MemberFacts } from '../../core/facts.ts';
import { flag, ofMembers, shareOf } from '../../core/figure.ts';
import type { FigureType, FigureTypes, Known } from '../../core/figure.ts';
import type { Resource } from '../../core/graph.ts';
import { openFiles } from '../../core/process-figures.ts';
import { seriesOf } from '../../core/series.ts';
import { ofAnotherCluster } from './observations.ts';

const { busy, gauge, rate } = seriesOf('etcd');

function memberFlag(
  resource: Resource,
  says: string,
  holds: (member: MemberFacts, facts: Known) => boolean,
): FigureType {
  const from = ofMembers((member, facts) => Number(holds(member, facts)));
  return {
    ...flag,
    title: says,
    says,
    at: ['etcd', resource],
    from,
    decisive: true,
  };
}

/** Every new member begins as a learner. That matters only while the API server beside it does not serve. */
function isUsedLearner({ learner, subject }: MemberFacts, { apiServers }: Known): boolean {
  return learner && apiServers.some((it) => it.subject === subject && it.state !== 'up');
}

const disk = { at: ['etcd', 'disk'], kind: 'latency', unit: 'ms' } as const;
const queue = { at: ['etcd', 'queue'], kind: 'saturation', unit: 'number' } as const;
const demand = { at: ['etcd', 'load'], kind: 'demand' } as const;

export const etcdFigures: FigureTypes = {
  etcd_down: memberFlag('process', 'it is down', ({ state }) => state === 'down'),
  etcd_defragmenting: memberFlag(
    'data',
    'it is being defragmented',
    ({ state }) => state === 'defragmenting',
  ),
  etcd_alarmed: {
    ...memberFlag('data', 'it has an alarm', ({ alarms }) => alarms.length > 0),
    warns: 'fault',
  },
  etcd_diverged: {
    ...memberFlag('data', "its revision differs from its peers'", ({ revisionGap }) => Boolean(revisionGap)),
    warns: 'fault',
  },
  etcd_learner_in_use: memberFlag(
    'config',
    'it is a learner, which serves no API server until it is promoted',
    isUsedLearner,
  ),
  etcd_of_another_cluster: memberFlag('config', ofAnotherCluster, ({ problem }) =>
    Boolean(problem?.startsWith(ofAnotherCluster)),
  ),
  etcd_cut_off: memberFlag(
    'network',
    'it has no leader, while others have one',
    ({ hasLeader }, { quorum }) => hasLeader === false && quorum.held === true,
  ),
  etcd_fsync_mean_seconds: {
    ...disk,
    title: 'WAL fsync, mean',
    says: 'a WAL sync takes {value}',
    from: ofMembers(
      ({ fsync }) => fsync?.meanMs,
      ({ fsync }) => fsync?.count,
    ),
    floor: 20,
    limit: 'fsyncSlowMs',
    signal: 'fsyncMs',
    prominent: true,
  },
  etcd_commit_mean_seconds: {
    ...disk,
    title: 'Backend commit, mean',
    says: 'a backend commit takes {value}',
    from: ofMembers(
      ({ commit }) => commit?.meanMs,
      ({ commit }) => commit?.count,
    ),
    floor: 80,
    limit: 'commitSlowMs',
    signal: 'commitMs',
  },
  etcd_member_lag_entries: {
    ...queue,
    title: 'Committed entries that it has yet to apply',
    says: 'it is {value} entries behind',
    from: ofMembers(({ lagEntries }) => lagEntries),
    floor: 500,
    limit: 'lagEntries',
  },
  etcd_pending_proposals: {
    ...queue,
    title: 'Proposals that wait',
    says: '{value} proposals wait',
    from: gauge('etcd_server_proposals_pending'),
    floor: 20,
  },
  etcd_slow_watchers: {
    ...queue,
    title: 'Watchers that fall behind',
    says: '{value} watchers fall behind',
    from: gauge('etcd_debugging_mvcc_slow_watcher_total'),
    floor: 20,
  },
  etcd_quota_used_ratio: {
    title: 'Database, of its quota',
    says: 'the database fills {value} of its quota',
    at: ['etcd', 'data'],
    kind: 'use',
    unit: 'percent',
    from: ofMembers(({ dbSizeBytes, quotaBytes }) => shareOf(dbSizeBytes, quotaBytes)),
    floor: 75,
    limit: 'quotaWarningPercent',
    warns: 'risk',
  },
  etcd_compactions_per_second: {
    title: 'Compactions a second',
    says: 'it compacts {value} times a second',
    at: ['etcd', 'data'],
    kind: 'errors',
    unit: 'number',
    from: rate('etcd_debugging_mvcc_index_compaction_pause_duration_milliseconds_count'),
    floor: 0.2,
    limit: 0.2,
    decisive: true,
  },
  etcd_snapshots_per_second: {
    title: 'Raft snapshots a second',
    says: 'it saves {value} Raft snapshots a second',
    at: ['etcd', 'disk'],
    kind: 'errors',
    unit: 'number',
    from: rate('etcd_snap_fsync_duration_seconds_count'),
    floor: 0.5,
  },
  etcd_open_streams: {
    ...demand,
    unit: 'number',
    title: 'Watch streams',
    says: 'its clients hold {value} watch streams',
    from: gauge('etcd_debugging_mvcc_watch_stream_total'),
    floor: 1000,
  },
  etcd_cpu_ratio: {
    title: 'etcd CPU, of one core',
    says: 'it uses {value} of a core',
    at: ['etcd', 'cpu'],
    kind: 'use',
    unit: 'percent',
    from: busy('process_cpu_seconds_total'),
    floor: 80,
  },
  etcd_open_files_ratio: openFiles('etcd', 'etcd'),
  etcd_client_sent_bytes_per_second: {
    ...demand,
    unit: 'bytes',
    title: 'Sent to its clients, a second',
    says: 'it sends {value} a second to its clients',
    from: ofMembers(({ clientSentBytesPerSecond }) => clientSentBytesPerSecond),
    floor: 5e6,
    limit: 'clientSentBytesPerSecond',
  },
  etcd_client_received_bytes_per_second: {
    ...demand,
    unit: 'bytes',
    title: 'Received from its clients, a second',
    says: 'its clients send {value} a second',
    from: rate('etcd_network_client_grpc_received_bytes_total'),
    floor: 2e6,
  },
  etcd_client_requests_per_second: {
    ...demand,
    unit: 'number',
    title: 'Requests of its clients, a second',
    says: 'its clients send {value} requests a second',
    from: rate('etcd_server_client_requests_total'),
    floor: 300,
  },
  etcd_watchers: {
    ...demand,
    unit: 'number',
    title: 'Watchers',
    says: 'its clients hold {value} watchers',
    from: gauge('etcd_debugging_mvcc_watcher_total'),
    floor: 2000,
  },
};
