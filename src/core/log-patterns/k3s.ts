import type { LogPattern } from './pattern.ts';

/** Each sign alone has a harmless cause: a defrag, a restart of another node, a DNS server. Together they do not. */
const lostNetwork = {
  summary: '{source} lost its network: several unrelated connections failed together.',
  next: "Read the kernel's and the network manager's journal of that host for the same minutes: link, DHCP lease, routes.",
  proof: 'unconfirmed',
} as const;

const sqlAdvice =
  'Check the size of the kine table and the disk under it. SQLite on an SD card or a network disk cannot keep up.';

// prettier-ignore
export const k3sPatterns: readonly LogPattern[] = [
  { name: 'sql-slow', log: 'k3s', finding: 'sql-datastore-slow', says: ['Slow SQL'], and: ['kine', 'started', 'duration='], captures: [/(?:total time: |duration="?)(?<took>[\dm.]+s)/], quietSeconds: 300,
    report: { proof: 'confirmed', atLeast: 5, summary: "k3s's SQL datastore[ on {host}] is slow[: a statement took up to {took}].", next: sqlAdvice } },
  { name: 'sql-locked', log: 'k3s', finding: 'sql-datastore-slow', says: ['database is locked'], quietSeconds: 300,
    report: { proof: 'unconfirmed', atLeast: 3, summary: "k3s's SQL datastore[ on {host}] stays locked for so long that statements fail.", next: sqlAdvice } },
  { name: 'sql-not-compacted', log: 'k3s', finding: 'sql-datastore-slow', says: ['Compact failed: ', 'failed to compact to revision'], endedBy: ['sql-compacted'],
    report: { proof: 'unconfirmed', summary: "Compaction of k3s's SQL datastore[ on {host}] fails, so its table grows and gets slower.", next: sqlAdvice } },
  { name: 'sql-damaged', log: 'k3s', finding: 'etcd-data-corrupt', says: ['database disk image is malformed'], endedBy: ['k3s-running'],
    report: { proof: 'confirmed', severity: 'critical', summary: "k3s's SQLite file[ on {host}] is damaged.", next: 'Stop k3s, copy its db folder, and restore state.db from a backup.' } },
  { name: 'server-not-listed', log: 'k3s', finding: 'etcd-membership-wrong', says: ['not a member of the etcd cluster'], and: ['expect: '], endedBy: ['k3s-running'],
    captures: [/expect: (?<name>[\w.-]+)=(?:https:\/\/)?(?<address>[\w.-]+|\[[\da-f:]+\])/, /[[ ](?<name>[\w.-]+)=(?<listed>https:[^\s\]]+)[^\]]*\], expect: \k<name>=/],
    report: { proof: 'confirmed', severity: 'critical', summary: "The server[ {name}] has the address {address}, which is not in etcd's member list[: it is listed at {listed}].",
      next: 'Give it its old address back. If you cannot: with other servers, delete the node and join it again; alone, take a snapshot and use --cluster-reset.' } },
  { name: 'k3s-starts', log: 'k3s', finding: 'apiserver-restarting', says: ['msg="Starting k3s v', 'msg="Starting rke2 v'], endedBy: ['k3s-running'],
    report: { proof: 'indirect', fallback: true, atLeast: 3, always: true, summary: '{program}[ on {host}] started {times}.', next: 'Read the lines before each start.' } },
  // Every start logs these for a while.
  { name: 'k3s-waits', log: 'k3s', finding: 'apiserver-down', says: ['Waiting for API server to become', 'Waiting for etcd server to become', 'configuration; server is not ready'], unless: ['dial tcp'], endedBy: ['k3s-running'], quietSeconds: 120,
    captures: [/Waiting for (?<part>API server|etcd)/],
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: '{program}[ on {host}] has not finished its start[: it waits for its {part}].', next: "Add the logs of its etcd and API server. RKE2 keeps them under /var/log/pods." } },
  { name: 'k3s-running', log: 'k3s', says: ['k3s is up and running', 'rke2 is up and running', 'agent is up and running'], healthy: true },
  { name: 'sql-compacted', log: 'k3s', says: ['COMPACT compacted from'], healthy: true },
  { name: 'alarm-disarmed', log: 'k3s', says: ['alarms disarmed', 'disarmed successfully', 'alarm disarmed'] },
  { name: 'tunnel-lost', log: 'k3s', finding: 'node-network-lost', says: ['remotedialer', 'failed to connect to proxy', 'error writing ping'],
    and: ['websocket: close 1006', 'i/o timeout', 'no route to host', 'network is unreachable'],
    report: { ...lostNetwork, alongside: ['local-etcd-timeout', 'lookup-failed'] } },
  { name: 'lookup-failed', log: 'host', finding: 'node-network-lost',
    says: ['temporary failure in name resolution', 'temporary failure resolving', 'could not resolve host', 'lookup '],
    confirm: (text) => /temporary failure|could not resolve|lookup \S{1,253}(?: on \S+)?: .{0,200}(?:i\/o timeout|server misbehaving|try again|network is unreachable)/i.test(text),
    report: { ...lostNetwork, alongside: ['local-etcd-timeout', 'tunnel-lost'] } },
  { name: 'local-etcd-timeout', log: 'k3s', finding: 'etcd-unreachable',
    says: ['failed to check local etcd status for learner management'], and: ['context deadline exceeded'],
    report: { proof: 'indirect', atLeast: 2, summary: 'On {source}, the local etcd did not answer in time. A long defrag does this, and so does a lost network.',
      next: "Add etcd's log and the host's whole journal for the same minutes." } },
];
