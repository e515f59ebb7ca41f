import { whoStopped } from './apiserver.ts';
import type { LogPattern } from './pattern.ts';

/** The names are fields of the `etcd-log` observation. */
// prettier-ignore
export const etcdWarnings = [
  { name: 'slowSyncs', log: 'etcd', finding: 'etcd-slow-disk', says: ['slow fdatasync', 'sync duration of'],
    captures: [/(?:"took":"?|duration of )(?<took>[^\s",]+)[",]/] },
  { name: 'lateHeartbeats', log: 'etcd', finding: 'etcd-slow-requests', says: ['failed to send out heartbeat on time'],
    captures: [/(?:"exceeded-duration":"?|timeout for )(?<took>[^\s",)}]+)[",)}]/, /(?:"to":"|, to )(?<peer>[\da-f]{1,16})[") ]/] },
  { name: 'readIndexWaits', log: 'etcd', finding: 'etcd-slow-requests',
    says: ['waiting for ReadIndex response took', 'timed out waiting for read index'] },
  { name: 'clockDrift', log: 'etcd', finding: 'etcd-clock-drift', says: ['prober found high clock drift', 'the clock difference against peer'],
    captures: [/(?:"clock-drift":"?|too high \[)(?<took>[^\s",]+)[", ]/] },
  // From 3.6 an alarm is not logged when it is raised, so a refused write may be the only sign of it.
  { name: 'quotaExceeded', log: 'etcd', finding: 'etcd-alarm',
    says: ['exceeded backend quota', 'database space exceeded', '"etcdserver: no space"', 'alarm:NOSPACE', 'alarm NOSPACE raised', 'raised","alarm":"NOSPACE'] },
] as const satisfies readonly LogPattern[];

const member = /(?:"local-member-id":"|local member |raft\.node: |INFO: |"msg":")(?<member>[\da-f]{12,16})\b/;
const unhealthyMember = /(?:^member|connection to peer) (?<subject>[\da-f]{12,16}) is (?<state>un\w+)/;
const unhealthyComponent = /^(?<subject>etcd-\d+) +Unhealthy /;
const serving = ['etcd-serving'];
const replace =
  'Copy its data folder first. If the other members have quorum, remove this member and add it again with an empty folder; if not, restore a snapshot.';

// prettier-ignore
export const etcdPatterns: readonly LogPattern[] = [
  { name: 'etcd-cluster-id', log: 'etcd', finding: 'etcd-cluster-id-mismatch', says: ['cluster ID mismatch'], quietSeconds: 300,
    captures: [member, /(?:"local-member-cluster-id":"|local=)(?<own>[\da-f]{12,16})/, /(?:"remote-peer-cluster-id":"|\]=)(?<theirs>[\da-f]{12,16})/],
    report: { proof: 'confirmed', summary: 'etcd member[ {member}][ on {host}] has another cluster ID[ ({own})] than its peers[ ({theirs})], so they ignore each other.',
      next: 'Find the member that was started as a new cluster, or restored alone. Remove it from the others, and add it again with an empty data folder.' } },
  { name: 'etcd-snapshot-missing', log: 'etcd', finding: 'etcd-data-corrupt', endedBy: serving,
    says: ['failed to recover v3 backend from snapshot', 'recovering backend from snapshot error', 'does not match with snapshot (index', 'failed to find database snapshot file'],
    report: { proof: 'confirmed', severity: 'critical', summary: 'etcd[ on {host}] cannot start: its database is older than its last snapshot, or is missing.', next: replace } },
  { name: 'etcd-files-damaged', log: 'etcd', finding: 'etcd-data-corrupt', endedBy: serving,
    says: ['wal: crc mismatch', 'walpb: crc mismatch', 'snap: crc mismatch', 'wal: file not found', 'wal: max entry size limit exceeded', 'wal: slice bounds out of range',
      'wal: snapshot not found', 'freepages: failed to get all reachable pages', 'invalid freelist page', 'already freed', 'invalid page type', 'page expected to be',
      'was the raft log corrupted', 'failed to open database', 'cannot open database at', 'read wal error', 'failed to read WAL', 'cannot unmarshal event', 'failed to unmarshal mvccpb'],
    unless: ['timeout', 'permission denied', 'no space left', 'read-only file system'],
    report: { proof: 'confirmed', severity: 'critical', summary: 'etcd[ on {host}] cannot start: its WAL or database file is damaged, or has lost entries.', next: replace } },
  { name: 'etcd-hashes-differ', log: 'etcd', finding: 'etcd-data-corrupt',
    says: ['found data inconsistency with peers', 'found different hash', 'etcdserver: corrupt cluster', 'alarm:CORRUPT', 'alarm CORRUPT raised', 'raised","alarm":"CORRUPT'],
    report: { proof: 'confirmed', severity: 'critical', summary: "etcd's members hold different data, as its own check for corruption found[ on {host}].",
      next: 'Do not defragment or disarm. Find the member that differs with `etcdctl endpoint hashkv --cluster`, and replace it.' } },
  { name: 'etcd-not-listed', log: 'etcd', finding: 'etcd-membership-wrong', endedBy: serving,
    says: ['member has been permanently removed from the cluster', 'has already been bootstrapped', 'member count is unequal', 'unmatched member while checking PeerURLs',
      'error validating peerURLs', 'rejected stream from remote peer because it was removed', 'rejected the stream from peer', "couldn't find local name", 'but missing from --initial-advertise-peer-urls', 'but missing from --initial-cluster'],
    captures: [/(?<why>permanently removed from the cluster|already been bootstrapped|member count is unequal|unmatched member|missing from --[a-z-]+)/],
    report: { proof: 'confirmed', summary: "etcd[ on {host}] cannot join: its data or flags do not agree with the cluster's member list[ ({why})].",
      next: 'Compare `etcdctl member list` with its --name and --initial-cluster. A member that lost its data, or was removed, must be added again, with --initial-cluster-state=existing.' } },
  { name: 'etcd-not-published', log: 'etcd', finding: 'etcd-member-not-serving', endedBy: serving, quietSeconds: 60,
    says: ['failed to publish local member to cluster through raft', 'publish error: etcdserver'], captures: [member, /\{Name:(?<name>[\w.-]+) /],
    report: { proof: 'indirect', atLeast: 2, summary: 'etcd member[ {name}] fails to publish itself through raft, so it serves no client: it reaches no quorum.',
      next: 'See whether the other members run, and whether this one reaches their peer port. Add their logs.' } },
  { name: 'etcd-campaigns', log: 'etcd', finding: 'etcd-no-quorum', says: ['is starting a new election at term'], endedBy: ['etcd-has-leader', ...serving], quietSeconds: 60, captures: [member],
    report: { proof: 'unconfirmed', atLeast: 2, always: true, summary: 'etcd member[ {member}][ on {host}] started an election {times} and found no leader: quorum is lost, or it is cut off.',
      next: 'Add the output of `etcdctl endpoint status` from every master. Do not remove members or force a new cluster before you have copied a data folder.' } },
  { name: 'etcd-peer-unreachable', log: 'etcd', finding: 'etcd-member-down', endedBy: ['etcd-peer-back'], quietSeconds: 60,
    says: ['prober detected unhealthy status', 'health check for peer', 'failed to reach the peer', 'failed to get cluster response', 'could not get cluster response'],
    and: ['connection refused', 'i/o timeout', 'no route to host', 'no such host', 'network is unreachable'],
    captures: [/(?:"remote-(?:peer|member)-id":"|for peer |of member )(?<subject>[\da-f]{12,16})/, /dial tcp (?<address>\S+:\d+): (?:\w+: )?(?<why>[a-z/ ]+[a-z])/],
    report: { proof: 'unconfirmed', atLeast: 3, summary: 'etcd[ on {host}] cannot reach its peer[ {subject}][ at {address}][: {why}].',
      next: "See whether that member runs, and whether its peer port is open from here. Add that member's log." } },
  { name: 'etcd-member-unhealthy', log: 'etcd', finding: 'etcd-member-down', says: [' is unhealthy', ' is unreachable'], confirm: (text) => unhealthyMember.test(text), captures: [unhealthyMember], endedBy: ['etcd-peer-back'], quietSeconds: 120,
    report: { proof: 'indirect', summary: 'etcd member {subject} is {state}.', next: "See whether that member runs, and add its log." } },
  { name: 'etcd-unhealthy', log: 'etcd', finding: 'etcd-member-not-serving', says: ['{"health": "false"', '/health error', 'serving /health false'], unless: ['NOSPACE', 'ALARM'], endedBy: ['etcd-working', ...serving], quietSeconds: 120,
    captures: [/(?:"reason":"|due to |error; )(?<why>[\w :]+)/],
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: 'etcd[ on {host}] fails its health check[: {why}].', next: 'Add `etcdctl endpoint status --cluster`, and the logs of the other members.' } },
  // A row of `kubectl get componentstatuses`.
  { name: 'etcd-component-unhealthy', log: 'kubectl', finding: 'etcd-member-down', says: [' Unhealthy '], confirm: (text) => unhealthyComponent.test(text), captures: [unhealthyComponent, /https?:\/\/(?<address>[\w.:-]+)/],
    report: { proof: 'indirect', summary: 'The API server finds {subject}[ at {address}] unhealthy.', next: 'Add `etcdctl endpoint status --cluster`, and the log of that member.' } },
  { name: 'etcd-buffer-full', log: 'etcd', finding: 'etcd-member-down', says: ['sending buffer is full'], endedBy: ['etcd-peer-back'], quietSeconds: 60, captures: [/(?:"remote-peer-id":"|message to )(?<subject>[\da-f]{12,16})/],
    report: { proof: 'indirect', atLeast: 3, summary: 'etcd[ on {host}] drops messages that its peer[ {subject}] does not take: that member is down or stalled, or the way to it is.', next: "Add that member's log, and a `ping` to it." } },
  { name: 'etcd-starts', log: 'etcd', finding: 'etcd-restarting', says: ['"starting an etcd server"', 'etcdmain: etcd Version: '], endedBy: serving,
    report: { proof: 'indirect', atLeast: 3, always: true, summary: 'etcd[ on {host}] started {times}.', next: 'Read the lines before each start. If they show no error, something killed it: a liveness probe, or the OOM killer.' } },
  { name: 'etcd-stops', log: 'etcd', finding: 'etcd-restarting', says: ['received signal; shutting down', 'signal, shutting down'], endedBy: serving,
    report: { proof: 'no-effect', severity: 'info', summary: 'etcd[ on {host}] was told to stop.', next: whoStopped } },
  { name: 'etcd-peer-campaigns', log: 'etcd', finding: 'etcd-member-isolated', says: ['lease is not expired (remaining ticks'], quietSeconds: 60, captures: [/Vote from (?<subject>[\da-f]{12,16})/],
    report: { proof: 'unconfirmed', atLeast: 3, always: true, summary: 'etcd member[ {subject}] keeps asking for votes while the others have a leader, so it does not hear that leader.',
      next: "Check the way from the leader to that member's peer port, and add its log." } },
  { name: 'etcd-serving', log: 'etcd', says: ['ready to serve client requests', 'published local member to cluster', 'published {Name:'], healthy: true },
  { name: 'etcd-has-leader', log: 'etcd', says: ['elected leader', 'changed leader from'] },
  { name: 'etcd-peer-back', log: 'etcd', says: ['became active'] },
  { name: 'etcd-working', log: 'etcd', says: ['finished scheduled compaction', 'saved snapshot', '/health OK', 'serving /health true'], healthy: true },
  // Clients and port checks that hang up, and a member that is being stopped.
  { name: 'etcd-noise', log: 'etcd', says: ['rejected connection', 'failed to receive watch request', 'failed to send watch', 'failed to receive lease keepalive', 'lost TCP streaming connection', 'lost the TCP streaming connection'],
    and: ['EOF', 'context canceled', 'CANCEL', 'client disconnected', 'transport is closing', 'connection reset by peer'] },
];
