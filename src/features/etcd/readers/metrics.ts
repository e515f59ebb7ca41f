import type { Value } from '../../../core/observation.ts';
import { MetricsPage } from '../../../parse/prometheus.ts';

const prefixes = [
  'etcd_server_(?:id|slow_apply|leader_changes|quota|has_leader)',
  'etcd_disk_(?:wal_fsync|backend_commit|backend_defrag|defrag)',
  'etcd_(?:debugging_)?mvcc_(?:db_total|current_revision|compact_revision|db_compaction_keys)',
  'etcd_network_(?:client_grpc_sent|peer_round_trip|peer_received_bytes)',
  'process_(?:start_time|resident)',
];

export interface EtcdPage {
  /** Whose page it is, if it says so. */
  memberId: string | null;
  metrics: Value<'etcd-metrics'>;
  /** Bytes of raft messages, by the sender's ID. */
  receivedBytes: Record<string, number>;
}

/** etcd's /metrics, whole or in part. */
export function readEtcdMetrics(text: string): EtcdPage {
  const page = new MetricsPage(text, prefixes);
  const byLabel = (name: string, label: string): Record<string, number> =>
    Object.fromEntries(page.all(name).map(({ labels, value }) => [labels[label] ?? '', value]));
  const defrag = page.histogram('etcd_disk_backend_defrag_duration_seconds');
  const inflight = page.value('etcd_disk_defrag_inflight');
  const rttSeconds = byLabel('etcd_network_peer_round_trip_time_seconds_sum', 'To');
  const rttCounts = Object.entries(byLabel('etcd_network_peer_round_trip_time_seconds_count', 'To'));
  return {
    memberId: page.all('etcd_server_id')[0]?.labels.server_id ?? null,
    receivedBytes: byLabel('etcd_network_peer_received_bytes_total', 'From'),
    metrics: {
      startedAt: page.processStartedAt,
      slowRequests: page.value('etcd_server_slow_apply_total'),
      leaderChanges: page.value('etcd_server_leader_changes_seen_total'),
      fsync: page.histogram('etcd_disk_wal_fsync_duration_seconds'),
      commit: page.histogram('etcd_disk_backend_commit_duration_seconds'),
      defrag: defrag && { count: defrag.count, seconds: defrag.sum },
      defragmenting: inflight === null ? null : inflight > 0,
      quotaBytes: page.value('etcd_server_quota_backend_bytes'),
      dbSizeBytes:
        page.value('etcd_mvcc_db_total_size_in_bytes') ??
        page.value('etcd_debugging_mvcc_db_total_size_in_bytes'),
      dbSizeInUseBytes: page.value('etcd_mvcc_db_total_size_in_use_in_bytes'),
      revision: page.value('etcd_debugging_mvcc_current_revision'),
      compactRevision: page.value('etcd_debugging_mvcc_compact_revision'),
      compactedKeys: page.value('etcd_debugging_mvcc_db_compaction_keys_total'),
      clientSentBytes: page.value('etcd_network_client_grpc_sent_bytes_total'),
      residentBytes: page.value('process_resident_memory_bytes'),
      peerRtt: Object.fromEntries(
        rttCounts.flatMap(([id, count]) => {
          const seconds = rttSeconds[id];
          return seconds === undefined ? [] : [[id, { count, seconds }]];
        }),
      ),
    },
  };
}
