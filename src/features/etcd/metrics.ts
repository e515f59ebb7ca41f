import type { MemberFacts } from '../../core/facts.ts';
import { each, oneOf, reported, seconds, epochSeconds } from '../../core/metric.ts';
import type { Metric, MetricSample } from '../../core/metric.ts';

const memberStates: MemberFacts['state'][] = ['up', 'defragmenting', 'down', 'unknown'];

const cluster = each((report) => [report], {});
const member = each((report) => report.members, { member: (m) => m.name });
const stored = each((report) => report.database.objects, { resource: (o) => o.resource });
const group = each((report) => report.slowRequests.groups, {
  verb: (g) => g.verb,
  resource: (g) => g.resource,
});

function perSecond(count: number | null, per: number): number | null {
  return count === null ? null : count / per;
}

export const exportedMetrics: Metric[] = [
  cluster('etcd_quorum', 'Whether the cluster has quorum', (r) => r.quorum.held),
  cluster('etcd_voters', 'Voting members', (r) => r.quorum.voters),
  cluster('etcd_fault_tolerance', 'How many more voters may fail', (r) => r.quorum.mayFail),
  cluster('etcd_recent_elections', 'Elections in the last ten minutes', (r) => r.quorum.elections),
  cluster('etcd_compacting', 'Whether compaction advances', (r) => r.database.compacting),
  cluster('etcd_db_growth_bytes_per_second', 'Growth of the database', (r) =>
    perSecond(r.database.growthBytesPerHour, 3600),
  ),
  cluster(
    'etcd_quota_reached_timestamp_seconds',
    'When the database will reach its quota at this rate',
    (r) => epochSeconds(r.database.quotaReachedAt),
  ),
  stored('etcd_objects', 'Stored objects of the largest resources', (o) => o.count),

  member(
    'etcd_member_up',
    '1 if it is up or defragmenting, 0 if down; absent if it could not be asked',
    (m) => (m.state === 'unknown' ? null : m.state !== 'down'),
  ),
  reported(
    'etcd_member_state',
    "1 for the member's state: up, defragmenting, down or unknown",
    ['member', 'state'],
    (r) => r.members.flatMap((m) => oneOf('state', memberStates, m.state, { member: m.name })),
  ),
  reported(
    'etcd_member_info',
    "The member's ID, its version, and the subject of its findings",
    ['member', 'id', 'subject', 'version'],
    (r) =>
      r.members.map(({ name, id, subject, version }) => [
        { member: name, id, subject, version: version ?? '' },
        1,
      ]),
  ),
  reported('etcd_alarm', '1 for each alarm that the member reports', ['member', 'alarm'], (r) =>
    r.members.flatMap((m) => m.alarms.map((alarm): MetricSample => [{ member: m.name, alarm }, 1])),
  ),
  member('etcd_member_leader', 'Whether it is the leader', (m) => m.role && m.role === 'leader'),
  member('etcd_member_learner', 'Whether it is a learner', (m) => m.learner),
  member('etcd_member_has_leader', 'Whether it knows a leader', (m) => m.hasLeader),
  member('etcd_start_timestamp_seconds', 'When its process started', (m) => epochSeconds(m.startedAt)),
  member('etcd_raft_term', 'Its raft term', (m) => m.term),
  member('etcd_raft_index', 'Its raft index', (m) => m.raftIndex),
  member('etcd_revision', 'Its revision', (m) => m.revision),
  member(
    'etcd_revision_gap',
    "Its revision minus the others' at the same applied index",
    (m) => m.revisionGap,
  ),

  member('etcd_db_size_bytes', 'Size of the database file', (m) => m.dbSizeBytes),
  member('etcd_db_size_in_use_bytes', 'The part of the file that is in use', (m) => m.dbSizeInUseBytes),
  member(
    'etcd_db_size_in_use_peak_bytes',
    'The most in use in the last ten minutes',
    (m) => m.dbSizeInUsePeakBytes,
  ),
  member('etcd_quota_bytes', 'The backend quota', (m) => m.quotaBytes),
  member('etcd_defrags_total', 'Defrags since it started', (m) => m.defragsTotal),
  member('etcd_defrag_seconds_total', 'Time spent in defrags since it started', (m) => m.defragSecondsTotal),

  member('etcd_reads', 'Linearizable reads tried in the window', (m) => m.reads?.count),
  member('etcd_reads_failed', 'Reads in the window that failed', (m) => m.reads?.failed),
  member('etcd_reads_slow', 'Reads in the window that failed or were slow', (m) => m.reads?.slow),
  member('etcd_read_p50_seconds', 'Median of the answered reads in the window', (m) =>
    seconds(m.reads?.p50Ms),
  ),
  member('etcd_read_max_seconds', 'Longest answered read in the window', (m) => seconds(m.reads?.maxMs)),
  member('etcd_slow_requests_total', '"Took too long" warnings since it started', (m) => m.slowRequestsTotal),
  member('etcd_slow_requests_per_second', 'Rate of slow requests in the window', (m) =>
    perSecond(m.slowRequestsPerMinute, 60),
  ),
  cluster('etcd_slow_request_max_seconds', "The longest slow request in the window, from etcd's log", (r) =>
    seconds(r.slowRequests.maxMs),
  ),
  reported(
    'etcd_slow_requests_by_wait',
    'Slow requests in the window by where the time went: disk, raft or range',
    ['wait'],
    (r) => Object.entries(r.slowRequests.by ?? {}).map(([wait, count]) => [{ wait }, count]),
  ),
  group(
    'etcd_slow_requests_by_resource',
    'Slow requests in the window by Kubernetes resource',
    (g) => g.count,
  ),
  group(
    'etcd_slow_response_max_bytes',
    'Largest response to a slow request in the window',
    (g) => g.maxBytes,
  ),
  member('etcd_fsyncs', 'WAL fsyncs in the window', (m) => m.fsync?.count),
  member('etcd_fsync_p99_seconds', 'WAL fsync p99 in the window', (m) => seconds(m.fsync?.p99Ms)),
  member('etcd_commits', 'Backend commits in the window', (m) => m.commit?.count),
  member('etcd_commit_p99_seconds', 'Backend commit p99 in the window', (m) => seconds(m.commit?.p99Ms)),
];
