import { anyProgram, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const sqlAdvice =
  'Check the size of the kine table and the disk under it. SQLite on an SD card or a network disk cannot keep up.';
/** Each sign alone has a harmless cause: a defrag, a restart of another node, a DNS server. Together they do not. */
const lostNetwork = '{source} lost its network: several unrelated connections failed together.';
const networkAdvice =
  "Read the kernel's and the network manager's journal of that host for the same minutes: link, DHCP lease, routes.";

export const k3sPatterns: LogPattern[] = loggedBy(
  ['k3s'],
  [
    {
      name: 'sql-slow',
      says: ['Slow SQL'],
      and: ['kine', 'started', 'duration='],
      captures: [/(?:total time: |duration="?)(?<took>[\dm.]+s)/],
      finding: 'sql-datastore-slow',
      weight: 'cause',
      atLeast: 5,
      quietSeconds: 300,
      summary: "k3s's SQL datastore[ on {host}] is slow[: a statement took up to {took}].",
      next: sqlAdvice,
    },
    {
      name: 'sql-locked',
      says: ['database is locked'],
      finding: 'sql-datastore-slow',
      weight: 'suspect',
      atLeast: 3,
      quietSeconds: 300,
      summary: "k3s's SQL datastore[ on {host}] stays locked for so long that statements fail.",
      next: sqlAdvice,
    },
    {
      name: 'sql-not-compacted',
      says: ['Compact failed: ', 'failed to compact to revision'],
      finding: 'sql-datastore-slow',
      weight: 'suspect',
      endedBy: ['sql-compacted'],
      unless: ['etcd: endpoint'],
      summary: "Compaction of k3s's SQL datastore[ on {host}] fails, so its table grows and gets slower.",
      next: sqlAdvice,
    },
    {
      name: 'sql-damaged',
      says: ['database disk image is malformed'],
      finding: 'etcd-data-corrupt',
      weight: 'critical',
      endedBy: ['k3s-running'],
      summary: "k3s's SQLite file[ on {host}] is damaged.",
      next: 'Stop k3s, copy its db folder, and restore state.db from a backup.',
    },
    {
      name: 'server-not-listed',
      says: ['not a member of the etcd cluster'],
      and: ['expect: '],
      captures: [
        /expect: (?<name>[\w.-]+)=(?:https:\/\/)?(?<address>[\w.-]+|\[[\da-f:]+\])/,
        /[[ ](?<name>[\w.-]+)=(?<listed>https:[^\s\]]+)[^\]]*\], expect: \k<name>=/,
      ],
      finding: 'etcd-membership-wrong',
      weight: 'critical',
      endedBy: ['k3s-running'],
      summary:
        "The server[ {name}] has the address {address}, which is not in etcd's member list[: it is listed at {listed}].",
      next:
        'Give it its old address back. If you cannot: ' +
        'with other servers, delete the node and join it again; alone, take a snapshot and use --cluster-reset.',
    },
    {
      name: 'k3s-starts',
      says: ['msg="Starting k3s v', 'msg="Starting rke2 v'],
      finding: 'apiserver-restarting',
      weight: 'hint',
      atLeast: 3,
      routine: true,
      endedBy: ['k3s-running'],
      shows: 'start',
      summary: '{who} started {times}.',
      next: 'Read the lines before each start.',
    },
    // Every start logs these for a while.
    {
      name: 'k3s-waits',
      says: [
        'Waiting for API server to become',
        'Waiting for etcd server to become',
        'configuration; server is not ready',
      ],
      unless: ['dial tcp'],
      captures: [/Waiting for (?<part>API server|etcd)/],
      finding: 'apiserver-down',
      weight: 'hint',
      atLeast: 3,
      quietSeconds: 120,
      endedBy: ['k3s-running'],
      summary: '{who} has not finished its start[: it waits for its {part}].',
      next: 'Add the logs of its etcd and API server. RKE2 keeps them under /var/log/pods.',
    },
    {
      name: 'k3s-running',
      says: ['k3s is up and running', 'rke2 is up and running', 'agent is up and running'],
      shows: 'health',
    },
    { name: 'sql-compacted', says: ['COMPACT compacted from'], shows: 'health' },
    {
      name: 'alarm-disarmed',
      from: ['k3s', 'etcd'],
      says: ['alarms disarmed', 'disarmed successfully', 'alarm disarmed'],
    },
    {
      name: 'tunnel-lost',
      says: ['remotedialer', 'failed to connect to proxy', 'error writing ping'],
      and: ['websocket: close 1006', 'i/o timeout', 'no route to host', 'network is unreachable'],
      finding: 'node-network-lost',
      weight: 'suspect',
      alongside: ['local-etcd-timeout', 'lookup-failed'],
      summary: lostNetwork,
      next: networkAdvice,
    },
    {
      name: 'lookup-failed',
      from: anyProgram,
      says: [
        'temporary failure in name resolution',
        'temporary failure resolving',
        'could not resolve host',
        'lookup ',
      ],
      matches:
        /temporary failure|could not resolve|lookup \S{1,253}(?: on \S+)?: .{0,200}(?:i\/o timeout|server misbehaving|try again|network is unreachable)/i,
      finding: 'node-network-lost',
      weight: 'suspect',
      alongside: ['local-etcd-timeout', 'tunnel-lost'],
      summary: lostNetwork,
      next: networkAdvice,
    },
    {
      name: 'local-etcd-timeout',
      says: ['failed to check local etcd status for learner management'],
      and: ['context deadline exceeded'],
      finding: 'etcd-unreachable',
      weight: 'symptom',
      atLeast: 2,
      summary:
        'On {source}, the local etcd did not answer in time. A long defrag does this, and so does a lost network.',
      next: "Add etcd's log and the host's whole journal for the same minutes.",
    },
  ],
);
