import { apiClients, loggedBy, whoStopped, type LogPattern } from '../../../parse/log/pattern.ts';

const serving = ['apiserver-serving', 'k3s-running', 'checks-passed'];
const starting = ['[-]poststarthook/', '[-]informer-sync', '[-]autoregister-completion'];
const failedCheck = /\[-\](?<check>[\w/.-]{1,80}) failed/;
const toEtcd = [':2379: ', ':4001: '];

/** `/readyz?verbose`, which an API server also logs when a check fails. */
export const checkPatterns: LogPattern[] = loggedBy(
  ['kube-apiserver', 'kubectl'],
  [
    {
      name: 'etcd-check-failed',
      says: ['[-]etcd failed', '[-]etcd-readiness failed'],
      finding: 'apiserver-down',
      weight: 'symptom',
      atLeast: 3,
      quietSeconds: 120,
      endedBy: serving,
      summary: 'The API server[ on {host}] is not ready: its check of etcd fails.',
      next: "Add etcd's log, and `etcdctl endpoint status --cluster`.",
    },
    // Every start logs these for some seconds.
    {
      name: 'start-check-failed',
      says: starting,
      captures: [failedCheck],
      finding: 'apiserver-down',
      weight: 'symptom',
      atLeast: 500,
      quietSeconds: 5,
      endedBy: serving,
      summary: 'The API server[ on {host}] is not ready: it has not finished its start[ ({check})].',
      next: "If that lasts over a minute, add its log and etcd's.",
    },
    {
      name: 'check-failed',
      says: ['[-]kms-provider', '[-]shutdown failed'],
      captures: [failedCheck],
      finding: 'apiserver-down',
      weight: 'symptom',
      atLeast: 3,
      quietSeconds: 120,
      endedBy: serving,
      summary: 'The API server[ on {host}] is not ready: its check {check} fails.',
      next: 'Add its log, which gives the reason that the page withholds.',
    },
    { name: 'checks-passed', says: ['readyz check passed', 'healthz check passed'], shows: 'health' },
    {
      name: 'check-listed',
      says: ['[+]', 'z check failed', 'livez check passed'],
      matches: /^\s*(?:\[\+\]\S+ (?:ok|excluded: ok)|\w+z check \w+)$/,
    },
  ],
);

/** What an API server says of etcd. Its clients repeat some of it. */
export const storagePatterns: LogPattern[] = [
  ...loggedBy(apiClients, [
    {
      name: 'etcd-full',
      says: ['database space exceeded', 'alarm:NOSPACE', '"alarm":1}', 'NOSPACE alarm'],
      finding: 'etcd-alarm',
      weight: 'critical',
      endedBy: ['alarm-disarmed'],
      summary: 'etcd has a NOSPACE alarm: its database is over the quota, and it refuses writes.',
      next: 'Run `planeprobe plan`. If a defrag gains nothing, the file is all in use: delete what fills it, or raise --quota-backend-bytes.',
    },
    {
      name: 'etcd-leaderless',
      says: ['etcdserver: no leader'],
      finding: 'etcd-no-quorum',
      weight: 'suspect',
      atLeast: 3,
      quietSeconds: 120,
      endedBy: ['etcd-has-leader'],
      summary: 'etcd told {who} that it has no leader.',
      next: "Add etcd's logs, and `etcdctl endpoint status` from every master.",
    },
    {
      name: 'etcd-new-leader',
      says: ['etcdserver: leader changed'],
      finding: 'etcd-leader-flapping',
      weight: 'symptom',
      atLeast: 5,
      quietSeconds: 600,
      summary: "Requests of {who} failed because etcd's leader changed.",
      next: "Add etcd's logs, which tell a slow disk from a bad network.",
    },
    {
      name: 'etcd-times-out',
      says: [
        'etcdserver: request timed out',
        'etcdserver: too many requests',
        'retrying of unary invoker failed',
      ],
      unless: [
        'code = Canceled',
        'code = OutOfRange',
        'code = NotFound',
        'code = InvalidArgument',
        'x509',
        'tls:',
      ],
      finding: 'etcd-slow-requests',
      weight: 'symptom',
      atLeast: 3,
      quietSeconds: 120,
      endedBy: [...serving, 'etcd-serving'],
      summary: 'etcd did not answer {who} in time.',
      next: "Add etcd's log of the same minutes.",
    },
  ]),
  ...loggedBy(
    ['kube-apiserver'],
    [
      {
        name: 'not-decrypted',
        says: ['unable to transform key', 'failed to decrypt data'],
        captures: [/\/registry\/(?<resource>[\w.-]+)\//],
        finding: 'apiserver-requests-failing',
        weight: 'cause',
        atLeast: 3,
        quietSeconds: 120,
        summary:
          'The API server[ on {host}] cannot decrypt stored objects[ ({resource})]: its encryption config lacks the key that they were written with.',
        next: 'Put the old key back into --encryption-provider-config on every master. Delete no object and no key meanwhile.',
      },
      {
        name: 'etcd-refuses',
        says: toEtcd,
        matches: /connection refused|i\/o timeout|no route to host|no such host/,
        captures: [/dial tcp (?<subject>\S+:\d+): (?:connect: |getsockopt: )?(?<why>[a-z/ ]+[a-z])/],
        finding: 'etcd-member-down',
        weight: 'suspect',
        atLeast: 3,
        quietSeconds: 120,
        endedBy: [...serving, 'etcd-serving'],
        summary: '{who} cannot connect to etcd[ at {subject}][: {why}].',
        next: 'See whether that etcd runs and listens on that address, and add its log.',
      },
      {
        name: 'etcd-unavailable',
        says: ['etcd cluster is unavailable'],
        finding: 'etcd-unreachable',
        weight: 'symptom',
        atLeast: 3,
        quietSeconds: 120,
        endedBy: serving,
        summary: 'No etcd member answered {who}.',
        next: "Add etcd's logs, and `etcdctl endpoint status` from every master.",
      },
    ],
  ),
];

export const lifePatterns: LogPattern[] = loggedBy(
  ['kube-apiserver'],
  [
    {
      name: 'hook-failed',
      says: ['PostStartHook "', 'error creating leases', 'unable to create storage backend'],
      and: ['" failed', 'creating leases', 'storage backend'],
      captures: [/PostStartHook "(?<hook>[\w/-]+)"/],
      finding: 'component-start-failed',
      weight: 'symptom',
      summary:
        'The API server[ on {host}] exited while it started[, as its step {hook} did not finish]. Most often etcd is slow or cannot be reached.',
      next: "Add etcd's log of the same minutes.",
    },
    {
      name: 'apiserver-starts',
      says: ['external host was not specified'],
      shows: 'start',
      finding: 'apiserver-restarting',
      weight: 'hint',
      atLeast: 3,
      routine: true,
      endedBy: ['apiserver-serving', 'apiserver-working', 'request-served'],
      summary: 'The API server[ on {host}] started {times}.',
      next: 'Read the lines before each start.',
    },
    // These go on for as long as it can read etcd.
    {
      name: 'apiserver-working',
      says: ['updated ClusterIP allocator', 'Resetting endpoints for master service'],
      shows: 'health',
    },
    {
      name: 'apiserver-stops',
      says: ['shutting down kubernetes service endpoint reconciler'],
      finding: 'apiserver-restarting',
      weight: 'note',
      shows: 'stop',
      summary: 'The API server[ on {host}] was told to stop.',
      next: whoStopped,
    },
    {
      name: 'apiserver-serving',
      says: [
        'all system priority classes are created',
        'quota admission added evaluator',
        'allocated clusterIPs',
        'caches are synced for autoregister',
      ],
      shows: 'health',
    },
  ],
);
