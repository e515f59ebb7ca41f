import type { LogPattern } from './pattern.ts';

/** Go prints less than a second in ms, and so do traces of any length. */
const overASecond = String.raw`(?<took>(?:\d+m)?\d+(?:\.\d+)?s|\d{4,}ms)`;
const slow = new RegExp(String.raw`(?:latency="|total time: |: \()${overASecond}[")]`);
const isSlow = (text: string): boolean => slow.test(text);
const agent = String.raw`(?:userAgent="|user-agent:|\) \d{3} \[)`;
const request = [
  slow,
  new RegExp(String.raw`${agent}(?<client>[\w.-]{1,80})`),
  /(?:URI="|url:|"\w+ |\] [A-Z]+ )(?<path>\/(?:api|apis)\/[\w./-]{1,200})/,
  /(?:srcIP="|client:)(?<address>[\d.]{7,15})/,
];
const longRunning = [
  'watch=true',
  'watch=1',
  'verb="WATCH"',
  'verb:WATCH',
  '/watch/',
  'CONNECT"',
  '/exec?',
  '/log?',
  '/attach?',
  '/portforward',
  '/proxy',
];
const toEtcd = [':2379', ':4001', 'etcd-endpoints:'];
const serving = ['apiserver-serving', 'k3s-running'];

// prettier-ignore
export const apiServerPatterns: readonly LogPattern[] = [
  { name: 'etcd-full', log: 'kube-apiserver', finding: 'etcd-alarm', says: ['database space exceeded', 'alarm:NOSPACE', 'NOSPACE alarm'], endedBy: ['alarm-disarmed'],
    report: { proof: 'confirmed', severity: 'critical', summary: 'etcd has a NOSPACE alarm: its database is over the quota, and it refuses writes.',
      next: 'Run `planeprobe plan`. If a defrag gains nothing, the file is all in use: delete what fills it, or raise --quota-backend-bytes.' } },
  { name: 'etcd-refuses', log: 'kube-apiserver', finding: 'etcd-member-down', says: ['error while dialing', 'createTransport failed'], and: toEtcd, endedBy: [...serving, 'etcd-serving'], quietSeconds: 120,
    confirm: (text) => /connection refused|i\/o timeout|no route to host|no such host/.test(text),
    captures: [/dial tcp (?<subject>\S+:\d+): (?:connect: )?(?<why>[a-z/ ]+[a-z])/],
    report: { proof: 'unconfirmed', atLeast: 3, summary: '{program}[ on {host}] cannot connect to etcd[ at {subject}][: {why}].',
      next: "See whether that etcd runs and listens on that address, and add its log." } },
  { name: 'etcd-leaderless', log: 'kube-apiserver', finding: 'etcd-no-quorum', says: ['etcdserver: no leader'], endedBy: ['etcd-has-leader'], quietSeconds: 120,
    report: { proof: 'unconfirmed', atLeast: 3, summary: 'etcd told {program}[ on {host}] that it has no leader.', next: "Add etcd's logs, and `etcdctl endpoint status` from every master." } },
  { name: 'etcd-new-leader', log: 'kube-apiserver', finding: 'etcd-leader-flapping', says: ['etcdserver: leader changed'], quietSeconds: 600,
    report: { proof: 'indirect', atLeast: 5, summary: "Requests of {program}[ on {host}] failed because etcd's leader changed.", next: "Add etcd's logs, which tell a slow disk from a bad network." } },
  { name: 'etcd-times-out', log: 'kube-apiserver', finding: 'etcd-slow-requests', says: ['etcdserver: request timed out', 'etcdserver: too many requests', 'retrying of unary invoker failed'],
    unless: ['code = Canceled', 'x509', 'tls:'], endedBy: [...serving, 'etcd-serving'], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 3, summary: 'etcd did not answer {program}[ on {host}] in time.', next: "Add etcd's log of the same minutes." } },
  { name: 'storage-slow', log: 'kube-apiserver', finding: 'etcd-slow-requests', says: ['etcd3" '], and: ['trace['], confirm: isSlow, captures: [slow], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: 'Calls from the API server[ on {host}] to its datastore took up to {took}.', next: "Add etcd's log of the same minutes, or on k3s the whole journal." } },
  { name: 'request-slow', log: 'kube-apiserver', finding: 'apiserver-slow', says: ['latency="', 'total time: ', 'wrap.go:', 'httplog.go:'], and: ['/api'], unless: longRunning, confirm: isSlow, captures: request, quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: 'Requests to the API server[ on {host}] took up to {took}[, the slowest for {path}][ from {client}].',
      next: "Add etcd's log and the audit log of the same minutes, which show where the time went." } },
  { name: 'request-timed-out', log: 'kube-apiserver', finding: 'apiserver-slow', quietSeconds: 120,
    says: ['http: Handler timeout', 'request did not complete within', 'timeout or abort while handling', 'post-timeout activity', 'unable to return a response in the time allotted'],
    report: { proof: 'indirect', atLeast: 10, summary: 'Requests to the API server timed out, by the log of {program}[ on {host}].',
      next: "Add etcd's log and the audit log of the same minutes, which show where the time went." } },
  { name: 'apiserver-serving', log: 'kube-apiserver', says: ['all system priority classes are created', 'quota admission added evaluator', 'caches are synced for autoregister'], healthy: true },
  { name: 'request-served', log: 'kube-apiserver', says: ['resp=200', 'resp=201'], unless: longRunning, healthy: true },
  // A client that hung up, two writers at once, and what every start and stop logs.
  { name: 'apiserver-noise', log: 'kube-apiserver',
    says: ['operation was canceled', 'handshake failed: context canceled', 'the object has been modified', 'required revision has been compacted', 'too old resource version', 'http2: stream closed',
      'unable to remove old endpoints from kubernetes service', 'found stale data, removed previous endpoints', 'errorString{s:"context canceled"}', 'trace['] },
];
