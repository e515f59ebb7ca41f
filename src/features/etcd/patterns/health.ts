import { loggedBy, whoStopped, type LogPattern } from '../../../parse/log/pattern.ts';
import { member } from './data.ts';

const unhealthyMember = /(?:^member|connection to peer) (?<subject>[\da-f]{12,16}) is (?<state>un\w+)/;
const unhealthyComponent = /^(?<subject>etcd-\d+) +Unhealthy /;
const peer = /(?:peer-id":"|peer )(?<subject>[\da-f]{12,16})\b/;
const serving = ['etcd-serving'];

export const etcdHealthPatterns: LogPattern[] = [
  ...loggedBy(
    ['etcd'],
    [
      {
        name: 'etcd-not-published',
        says: ['failed to publish local member to cluster through raft', 'publish error: etcdserver'],
        captures: [member, /\{Name:(?<name>[\w.-]+) /],
        finding: 'etcd-member-not-serving',
        weight: 'symptom',
        atLeast: 2,
        quietSeconds: 60,
        endedBy: serving,
        summary:
          'etcd member[ {name}] fails to publish itself through raft, so it serves no client: it reaches no quorum.',
        next: 'See whether the other members run, and whether this one reaches their peer port. Add their logs.',
      },
      {
        name: 'etcd-campaigns',
        says: ['is starting a new election at term'],
        captures: [member],
        finding: 'etcd-no-quorum',
        weight: 'suspect',
        atLeast: 2,
        routine: true,
        quietSeconds: 60,
        endedBy: ['etcd-has-leader', ...serving],
        summary:
          'etcd member[ {member}][ on {host}] started an election {times} and found no leader: quorum is lost, or it is cut off.',
        next: 'Add the output of `etcdctl endpoint status` from every master. Do not remove members or force a new cluster before you have copied a data folder.',
      },
      {
        name: 'etcd-peer-unreachable',
        says: [
          'prober detected unhealthy status',
          'health check for peer',
          'failed to reach the peer',
          'failed to get cluster response',
          'could not get cluster response',
        ],
        and: [
          'connection refused',
          'i/o timeout',
          'no route to host',
          'no such host',
          'network is unreachable',
        ],
        captures: [
          /(?:"remote-(?:peer|member)-id":"|for peer |of member )(?<subject>[\da-f]{12,16})/,
          /dial tcp (?<address>\S+:\d+): (?:\w+: )?(?<why>[a-z/ ]+[a-z])/,
        ],
        finding: 'etcd-member-down',
        weight: 'suspect',
        atLeast: 3,
        quietSeconds: 60,
        endedBy: ['etcd-peer-back'],
        summary: 'etcd[ on {host}] cannot reach its peer[ {subject}][ at {address}][: {why}].',
        next: "See whether that member runs, and whether its peer port is open from here. Add that member's log.",
      },
      {
        name: 'etcd-peer-lost',
        says: ['became inactive'],
        matches: peer,
        finding: 'etcd-member-down',
        weight: 'suspect',
        routine: true,
        endedBy: ['etcd-peer-back'],
        summary: 'etcd[ on {host}] lost its peer {subject}, and did not hear from it again.',
        next: "Add that member's log, and the output of `etcdctl endpoint status --cluster`.",
      },
      {
        name: 'etcd-leader-lost',
        says: [' lost leader '],
        finding: 'etcd-no-quorum',
        endedBy: ['etcd-has-leader', 'etcd-serving'],
      },
      {
        name: 'etcd-member-unhealthy',
        says: [' is unhealthy', ' is unreachable'],
        matches: unhealthyMember,
        finding: 'etcd-member-down',
        weight: 'symptom',
        quietSeconds: 120,
        endedBy: ['etcd-peer-back'],
        summary: 'etcd member {subject} is {state}.',
        next: 'See whether that member runs, and add its log.',
      },
      {
        name: 'etcd-unhealthy',
        says: ['{"health": "false"', '/health error', 'serving /health false'],
        unless: ['NOSPACE', 'ALARM'],
        captures: [/(?:"reason":"|due to |error; )(?<why>[\w :]+)/],
        finding: 'etcd-member-not-serving',
        weight: 'hint',
        atLeast: 3,
        quietSeconds: 120,
        endedBy: ['etcd-working', ...serving],
        summary: 'etcd[ on {host}] fails its health check[: {why}].',
        next: 'Add `etcdctl endpoint status --cluster`, and the logs of the other members.',
      },
      {
        name: 'etcd-buffer-full',
        says: ['sending buffer is full'],
        captures: [/(?:"remote-peer-id":"|message to )(?<subject>[\da-f]{12,16})/],
        finding: 'etcd-member-down',
        weight: 'symptom',
        atLeast: 3,
        quietSeconds: 60,
        endedBy: ['etcd-peer-back'],
        summary:
          'etcd[ on {host}] drops messages that its peer[ {subject}] does not take: that member is down or stalled, or the way to it is.',
        next: "Add that member's log, and a `ping` to it.",
      },
      {
        name: 'etcd-starts',
        says: ['"starting an etcd server"', 'etcdmain: etcd Version: '],
        finding: 'etcd-restarting',
        weight: 'symptom',
        atLeast: 3,
        routine: true,
        endedBy: ['etcd-serving', 'etcd-working'],
        shows: 'start',
        summary: 'etcd[ on {host}] started {times}.',
        next: 'Read the lines before each start. If they show no error, something killed it: a liveness probe, or the OOM killer.',
      },
      {
        name: 'etcd-stops',
        says: ['received signal; shutting down', 'signal, shutting down'],
        finding: 'etcd-restarting',
        weight: 'note',
        shows: 'stop',
        summary: 'etcd[ on {host}] was told to stop.',
        next: whoStopped,
      },
      {
        name: 'etcd-peer-campaigns',
        says: ['lease is not expired (remaining ticks'],
        captures: [/Vote from (?<subject>[\da-f]{12,16})/],
        finding: 'etcd-member-isolated',
        weight: 'suspect',
        atLeast: 3,
        routine: true,
        quietSeconds: 60,
        summary:
          'etcd member[ {subject}] keeps asking for votes while the others have a leader, so it does not hear that leader.',
        next: "Check the way from the leader to that member's peer port, and add its log.",
      },
      {
        name: 'etcd-serving',
        says: ['ready to serve client requests', 'published local member to cluster', 'published {Name:'],
        shows: 'health',
      },
      { name: 'etcd-has-leader', says: ['elected leader', 'changed leader from'] },
      {
        name: 'etcd-peer-back',
        says: ['became active', 'removed remote peer', 'removed peer '],
        captures: [peer],
      },
      {
        name: 'etcd-working',
        says: ['finished scheduled compaction', 'saved snapshot', '/health OK', 'serving /health true'],
        shows: 'health',
      },
      {
        name: 'etcd-peer-removed',
        says: ['rejected stream from remote peer because it was removed', 'rejected the stream from peer'],
      },
      // Clients and port checks that hang up, and a member that is being stopped.
      {
        name: 'etcd-noise',
        says: [
          'rejected connection',
          'failed to receive watch request',
          'failed to send watch',
          'failed to receive lease keepalive',
          'lost TCP streaming connection',
          'lost the TCP streaming connection',
        ],
        and: [
          'EOF',
          'context canceled',
          'CANCEL',
          'client disconnected',
          'transport is closing',
          'connection reset by peer',
        ],
      },
    ],
  ),
  ...loggedBy(
    ['kubectl'],
    [
      // A row of `kubectl get componentstatuses`.
      {
        name: 'etcd-component-unhealthy',
        says: [' Unhealthy '],
        matches: unhealthyComponent,
        captures: [/https?:\/\/(?<address>[\w.:-]+)/],
        finding: 'etcd-member-down',
        weight: 'symptom',
        summary: 'The API server finds {subject}[ at {address}] unhealthy.',
        next: 'Add `etcdctl endpoint status --cluster`, and the log of that member.',
      },
    ],
  ),
];
