import type { Mapping, Sample } from '../../../core/mapping.ts';
import type { Value } from '../../../core/observation.ts';
import { Metrics } from '../../../parse/prometheus.ts';

export const etcdFamilies = [
  'etcd_server_id',
  'etcd_server_has_leader',
  'etcd_server_slow_apply_total',
  'etcd_server_leader_changes_seen_total',
  'etcd_server_quota_backend_bytes',
  'etcd_disk_wal_fsync_duration_seconds',
  'etcd_disk_backend_commit_duration_seconds',
  'etcd_disk_backend_defrag_duration_seconds',
  'etcd_disk_defrag_inflight',
  'etcd_mvcc_db_total_size_in_bytes',
  'etcd_mvcc_db_total_size_in_use_in_bytes',
  'etcd_debugging_mvcc_db_total_size_in_bytes',
  'etcd_debugging_mvcc_current_revision',
  'etcd_debugging_mvcc_compact_revision',
  'etcd_debugging_mvcc_db_compaction_keys_total',
  'etcd_debugging_mvcc_db_compaction_last',
  'etcd_network_client_grpc_sent_bytes_total',
  'etcd_network_peer_round_trip_time_seconds',
  'etcd_network_disconnected_peers_total',
  'process_start_time_seconds',
  'process_resident_memory_bytes',
] as const;

/** One member's samples, all or some of them. */
export function mapEtcdMetrics(samples: readonly Sample[]): Value<'etcd-metrics'> {
  const page = new Metrics<(typeof etcdFamilies)[number]>(samples);
  const defrag = page.histogram('etcd_disk_backend_defrag_duration_seconds');
  const inflight = page.sum('etcd_disk_defrag_inflight');
  const leader = page.sum('etcd_server_has_leader');
  const compactedSecond = page.sum('etcd_debugging_mvcc_db_compaction_last');
  const rttSeconds = page.sumBy('etcd_network_peer_round_trip_time_seconds_sum', 'To');
  const rttCounts = Object.entries(page.sumBy('etcd_network_peer_round_trip_time_seconds_count', 'To'));
  return {
    startedAt: page.time('process_start_time_seconds'),
    ...(leader !== null && { hasLeader: leader > 0 }),
    slowRequests: page.sum('etcd_server_slow_apply_total'),
    leaderChanges: page.sum('etcd_server_leader_changes_seen_total'),
    fsync: page.histogram('etcd_disk_wal_fsync_duration_seconds'),
    commit: page.histogram('etcd_disk_backend_commit_duration_seconds'),
    defrag: defrag && { count: defrag.count, seconds: defrag.sum },
    defragmenting: inflight === null ? null : inflight > 0,
    quotaBytes: page.sum('etcd_server_quota_backend_bytes'),
    dbSizeBytes:
      page.sum('etcd_mvcc_db_total_size_in_bytes') ?? page.sum('etcd_debugging_mvcc_db_total_size_in_bytes'),
    dbSizeInUseBytes: page.sum('etcd_mvcc_db_total_size_in_use_in_bytes'),
    revision: page.sum('etcd_debugging_mvcc_current_revision'),
    compactRevision: page.sum('etcd_debugging_mvcc_compact_revision'),
    compactedKeys: page.sum('etcd_debugging_mvcc_db_compaction_keys_total'),
    compactedAt: compactedSecond === null ? null : compactedSecond * 1000,
    clientSentBytes: page.sum('etcd_network_client_grpc_sent_bytes_total'),
    residentBytes: page.sum('process_resident_memory_bytes'),
    peersLost: page.sumBy('etcd_network_disconnected_peers_total', 'Remote'),
    peerRtt: Object.fromEntries(
      rttCounts.flatMap(([id, count]) => {
        const seconds = rttSeconds[id];
        return seconds === undefined ? [] : [[id, { count, seconds }]];
      }),
    ),
  };
}

export const etcdMapping: Mapping = {
  server: 'etcd',
  families: etcdFamilies,
  map: (samples) => ({ 'etcd-metrics': mapEtcdMetrics(samples) }),
};
