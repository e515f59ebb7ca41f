import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

export const member =
  /(?:"local-member-id":"|local member |raft\.node: |INFO: |"msg":")(?<member>[\da-f]{12,16})\b/;
const replace =
  'Copy its data folder first. ' +
  'If the other members have quorum, remove this member and add it again with an empty folder; if not, restore a snapshot.';

/** What keeps a member from starting, or from joining the others. */
export const etcdDataPatterns: LogPattern[] = loggedBy(
  ['etcd'],
  [
    {
      name: 'etcd-cluster-id',
      says: ['cluster ID mismatch'],
      captures: [
        member,
        /(?:"local-member-cluster-id":"|local=)(?<own>[\da-f]{12,16})/,
        /(?:"remote-peer-cluster-id":"|\]=)(?<theirs>[\da-f]{12,16})/,
      ],
      finding: 'etcd-cluster-id-mismatch',
      weight: 'cause',
      quietSeconds: 300,
      summary:
        'etcd member[ {member}][ on {host}] has another cluster ID[ ({own})] than its peers[ ({theirs})], so they ignore each other.',
      next: 'Find the member that was started as a new cluster, or restored alone. Remove it from the others, and add it again with an empty data folder.',
    },
    {
      name: 'etcd-snapshot-missing',
      says: [
        'failed to recover v3 backend from snapshot',
        'recovering backend from snapshot error',
        'does not match with snapshot (index',
        'failed to find database snapshot file',
      ],
      finding: 'etcd-data-corrupt',
      weight: 'critical',
      summary: 'etcd[ on {host}] cannot start: its database is older than its last snapshot, or is missing.',
      next: replace,
    },
    {
      name: 'etcd-files-damaged',
      says: [
        'wal: crc mismatch',
        'walpb: crc mismatch',
        'snap: crc mismatch',
        'wal: file not found',
        'wal: max entry size limit exceeded',
        'wal: slice bounds out of range',
        'wal: snapshot not found',
        'freepages: failed to get all reachable pages',
        'invalid freelist page',
        'already freed',
        'invalid page type',
        'page expected to be',
        'was the raft log corrupted',
        'failed to open database',
        'cannot open database at',
        'read wal error',
        'failed to read WAL',
        'cannot unmarshal event',
        'failed to unmarshal mvccpb',
      ],
      unless: ['timeout', 'permission denied', 'no space left', 'read-only file system'],
      finding: 'etcd-data-corrupt',
      weight: 'critical',
      summary: 'etcd[ on {host}] cannot start: its WAL or database file is damaged, or has lost entries.',
      next: replace,
    },
    {
      name: 'etcd-hashes-differ',
      says: [
        'found data inconsistency with peers',
        'found different hash',
        'etcdserver: corrupt cluster',
        'alarm:CORRUPT',
        '"alarm":2}',
        'alarm CORRUPT raised',
        'raised","alarm":"CORRUPT',
      ],
      finding: 'etcd-data-corrupt',
      weight: 'critical',
      endedBy: ['alarm-disarmed'],
      summary: "etcd's members hold different data, as its own check for corruption found[ on {host}].",
      next: 'Do not defragment or disarm. Find the member that differs with `etcdctl endpoint hashkv --cluster`, and replace it.',
    },
    {
      name: 'etcd-not-listed',
      says: [
        'member has been permanently removed from the cluster',
        'has already been bootstrapped',
        'member count is unequal',
        'unmatched member while checking PeerURLs',
        'error validating peerURLs',
        "couldn't find local name",
        'but missing from --initial-advertise-peer-urls',
        'but missing from --initial-cluster',
      ],
      captures: [
        /(?<why>permanently removed from the cluster|already been bootstrapped|member count is unequal|unmatched member|missing from --[a-z-]+)/,
      ],
      finding: 'etcd-membership-wrong',
      weight: 'cause',
      summary:
        "etcd[ on {host}] cannot join: its data or flags do not agree with the cluster's member list[ ({why})].",
      next:
        'Compare `etcdctl member list` with its --name and --initial-cluster. ' +
        'A member that lost its data, or was removed, must be added again, with --initial-cluster-state=existing.',
    },
  ],
);
