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
const lister = new RegExp(
  String.raw`${agent}(?!kube-|kubectl|kubelet|k3s|rke2|hyperkube)(?<subject>[\w.-]{1,80})`,
);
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
const toEtcd = [':2379: ', ':4001: '];
export const whoStopped =
  "If nobody meant to stop it, add the kubelet's log: a failed probe does this, and so does a cgroup driver that differs from the runtime's.";
const serving = ['apiserver-serving', 'k3s-running', 'checks-passed'];

const webhook =
  /(?:calling (?:admission )?webhook "|failing (?:open|closed) |,webhook:)(?<subject>[\w.-]{1,253})/;
const why =
  /(?<why>context deadline exceeded|Client.Timeout exceeded|i\/o timeout|connection refused|no endpoints available|service "[\w.-]+" not found|no route to host|x509: [\w ]+\w|response code: 503|ResponseCode: 503)/;
const apiService = /(?<subject>v\d\w*\.[\w.-]*\w)"? failed with/;
const apiAdvice =
  'Run `kubectl get apiservices`. Repair the pods behind that API, or delete its APIService if it was uninstalled.';

const starting = ['[-]poststarthook/', '[-]informer-sync', '[-]autoregister-completion'];
const failedCheck = /\[-\](?<check>[\w/.-]{1,80}) failed/;

/** These quote an error of the network or of TLS, so they come before the patterns for such errors. */
// prettier-ignore
export const extensionPatterns: readonly LogPattern[] = [
  { name: 'etcd-check-failed', log: 'kube-apiserver', finding: 'apiserver-down', says: ['[-]etcd failed', '[-]etcd-readiness failed'], endedBy: serving, quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 3, summary: 'The API server[ on {host}] is not ready: its check of etcd fails.', next: "Add etcd's log, and `etcdctl endpoint status --cluster`." } },
  // Every start logs these for some seconds.
  { name: 'start-check-failed', log: 'kube-apiserver', finding: 'apiserver-down', says: starting, captures: [failedCheck], endedBy: serving, quietSeconds: 5,
    report: { proof: 'indirect', atLeast: 500, summary: 'The API server[ on {host}] is not ready: it has not finished its start[ ({check})].', next: "If that lasts over a minute, add its log and etcd's." } },
  { name: 'check-failed', log: 'kube-apiserver', finding: 'apiserver-down', says: ['[-]kms-provider', '[-]shutdown failed'], captures: [failedCheck], endedBy: serving, quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 3, summary: 'The API server[ on {host}] is not ready: its check {check} fails.', next: 'Add its log, which gives the reason that the page withholds.' } },
  { name: 'webhook-failed', log: 'kube-apiserver', finding: 'webhook-failing', says: ['failed calling webhook', 'failed calling admission webhook', 'conversion webhook for'], and: ['failed'],
    unless: ['context canceled'], captures: [webhook, /conversion webhook for (?<subject>[\w./-]+)/, why, /failing (?<open>open)/, /\?timeout=(?<limit>\d+s)": (?:context deadline|net\/http|dial tcp \S+ i\/o)/], quietSeconds: 600,
    report: { proof: 'confirmed', atLeast: 3, summary: 'Calls to the webhook[ {subject}] fail[: {why}].[ Each write that it matches waits {limit}.][ It fails open, so they then go through.{open:}]',
      next: "Check the pods behind the webhook's Service, and the way to them from the masters." } },
  { name: 'webhook-traced', log: 'kube-apiserver', finding: 'webhook-slow', says: ['Call mutating webhook', 'Call validating webhook'], confirm: (text) => /\d{4,}ms/.test(text),
    captures: [webhook, /(?<took>\d{4,}ms)/], quietSeconds: 600,
    report: { proof: 'confirmed', atLeast: 3, summary: 'The webhook[ {subject}] took up to {took} to answer.', next: "Check the load on the webhook's pods, and narrow its rules." } },
  // Whatever else is wrong takes an aggregated API down with it, so a log makes that only a symptom.
  { name: 'apiservice-failed', log: 'kube-apiserver', finding: 'apiservice-unavailable', captures: [apiService, why], quietSeconds: 300,
    says: ['failing or missing response from', 'failed with: no response from', 'loading OpenAPI spec for'], and: ['failed with'], unless: ['the object has been modified'],
    report: { proof: 'indirect', atLeast: 5, summary: 'The aggregated API[ {subject}] does not answer[: {why}].', next: apiAdvice } },
  { name: 'discovery-failed', log: 'kubectl', finding: 'apiservice-unavailable', quietSeconds: 300,
    says: ["couldn't get resource list for", 'unable to retrieve the complete list of server APIs', 'failed to discover some groups', 'skipped caching discovery info'],
    and: ['currently unable to handle', 'stale GroupVersion', 'got empty response', 'received empty response'],
    captures: [/(?<subject>[\w-]+\.[\w.-]+\/v\d\w*)"?: ?(?:the server|stale|got empty|received empty)/i],
    report: { proof: 'indirect', atLeast: 3, summary: 'The aggregated API[ {subject}] does not answer, which breaks or slows discovery.', next: apiAdvice } },
];

// prettier-ignore
export const apiServerPatterns: readonly LogPattern[] = [
  { name: 'etcd-full', log: 'kube-apiserver', finding: 'etcd-alarm', says: ['database space exceeded', 'alarm:NOSPACE', 'NOSPACE alarm'], endedBy: ['alarm-disarmed'],
    report: { proof: 'confirmed', severity: 'critical', summary: 'etcd has a NOSPACE alarm: its database is over the quota, and it refuses writes.',
      next: 'Run `planeprobe plan`. If a defrag gains nothing, the file is all in use: delete what fills it, or raise --quota-backend-bytes.' } },
  { name: 'etcd-refuses', log: 'kube-apiserver', finding: 'etcd-member-down', says: toEtcd, endedBy: [...serving, 'etcd-serving'], quietSeconds: 120,
    confirm: (text) => /connection refused|i\/o timeout|no route to host|no such host/.test(text),
    captures: [/dial tcp (?<subject>\S+:\d+): (?:connect: |getsockopt: )?(?<why>[a-z/ ]+[a-z])/],
    report: { proof: 'unconfirmed', atLeast: 3, summary: '{program}[ on {host}] cannot connect to etcd[ at {subject}][: {why}].',
      next: "See whether that etcd runs and listens on that address, and add its log." } },
  { name: 'etcd-unavailable', log: 'kube-apiserver', finding: 'etcd-unreachable', says: ['etcd cluster is unavailable'], endedBy: serving, quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 3, summary: 'No etcd member answered {program}[ on {host}].', next: "Add etcd's logs, and `etcdctl endpoint status` from every master." } },
  { name: 'etcd-leaderless', log: 'kube-apiserver', finding: 'etcd-no-quorum', says: ['etcdserver: no leader'], endedBy: ['etcd-has-leader'], quietSeconds: 120,
    report: { proof: 'unconfirmed', atLeast: 3, summary: 'etcd told {program}[ on {host}] that it has no leader.', next: "Add etcd's logs, and `etcdctl endpoint status` from every master." } },
  { name: 'etcd-new-leader', log: 'kube-apiserver', finding: 'etcd-leader-flapping', says: ['etcdserver: leader changed'], quietSeconds: 600,
    report: { proof: 'indirect', atLeast: 5, summary: "Requests of {program}[ on {host}] failed because etcd's leader changed.", next: "Add etcd's logs, which tell a slow disk from a bad network." } },
  { name: 'etcd-times-out', log: 'kube-apiserver', finding: 'etcd-slow-requests', says: ['etcdserver: request timed out', 'etcdserver: too many requests', 'retrying of unary invoker failed'],
    unless: ['code = Canceled', 'x509', 'tls:'], endedBy: [...serving, 'etcd-serving'], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 3, summary: 'etcd did not answer {program}[ on {host}] in time.', next: "Add etcd's log of the same minutes." } },
  { name: 'storage-slow', log: 'kube-apiserver', finding: 'etcd-slow-requests', says: ['etcd3" '], and: ['trace['], confirm: isSlow, captures: [slow], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: 'Calls from the API server[ on {host}] to its datastore took up to {took}.', next: "Add etcd's log of the same minutes, or on k3s the whole journal." } },
  { name: 'request-shed', log: 'kube-apiserver', finding: 'apiserver-throttling', says: ['resp=429', ') 429 [', '429 Too Many Requests', 'server has received too many requests', 'too many requests, please try again'],
    unless: ['/eviction', 'pull', 'storage is (re)initializing'], captures: [...request.slice(1), /apf_pl="(?<level>[\w-]+)/], quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: 'The API server[ on {host}] sheds load: it answers 429[ to {client}][ at the priority level {level}].',
      next: 'The client that is refused need not be the one that fills the queue. Add the audit log of the same minutes.' } },
  // The control plane's own lists are slow whenever anything else is.
  { name: 'list-slow', log: 'kube-apiserver', finding: 'client-overload', says: ['verb="LIST"', '"List" '], unless: ['/namespaces/', 'limit=', ...longRunning], quietSeconds: 300,
    confirm: (text) => isSlow(text) && lister.test(text), captures: [lister, ...request],
    report: { proof: 'unconfirmed', atLeast: 5, provenAt: 5, summary: '{subject} lists all of {path}, which took up to {took} ({times}).',
      next: 'Find its pods by the address in the line. Make it list by page, by node or from an informer.' } },
  { name: 'request-slow', log: 'kube-apiserver', finding: 'apiserver-requests-slow', says: ['latency="', 'total time: ', 'wrap.go:', 'httplog.go:'], and: ['/api'], unless: longRunning, confirm: isSlow, captures: request, quietSeconds: 120,
    report: { proof: 'indirect', atLeast: 5, summary: 'Requests to the API server[ on {host}] took up to {took}[, the slowest for {path}][ from {client}].',
      next: "Add etcd's log and the audit log of the same minutes, which show where the time went." } },
  { name: 'request-timed-out', log: 'kube-apiserver', finding: 'apiserver-requests-slow', quietSeconds: 120,
    says: ['http: Handler timeout', 'request did not complete within', 'timeout or abort while handling', 'post-timeout activity', 'unable to return a response in the time allotted'],
    report: { proof: 'indirect', atLeast: 10, summary: 'Requests to the API server timed out, by the log of {program}[ on {host}].',
      next: "Add etcd's log and the audit log of the same minutes, which show where the time went." } },
  { name: 'hook-failed', log: 'kube-apiserver', finding: 'component-start-failed', says: ['PostStartHook "', 'error creating leases', 'unable to create storage backend'], and: ['" failed', 'creating leases', 'storage backend'], endedBy: serving,
    captures: [/PostStartHook "(?<hook>[\w/-]+)"/],
    report: { proof: 'indirect', summary: 'The API server[ on {host}] exited while it started[, as its step {hook} did not finish]. Most often etcd is slow or cannot be reached.', next: "Add etcd's log of the same minutes." } },
  { name: 'apiserver-stops', log: 'kube-apiserver', finding: 'apiserver-restarting', says: ['shutting down kubernetes service endpoint reconciler'], endedBy: serving,
    report: { proof: 'no-effect', severity: 'info', summary: 'The API server[ on {host}] was told to stop.', next: whoStopped } },
  { name: 'apiserver-serving', log: 'kube-apiserver', says: ['all system priority classes are created', 'quota admission added evaluator', 'caches are synced for autoregister'], healthy: true },
  { name: 'checks-passed', log: 'kube-apiserver', says: ['readyz check passed', 'healthz check passed'], healthy: true },
  { name: 'check-listed', log: 'kube-apiserver', says: ['[+]', 'z check failed', 'livez check passed'], confirm: (text) => /^\s*(?:\[\+\]\S+ (?:ok|excluded: ok)|\w+z check \w+)$/.test(text) },
  { name: 'request-served', log: 'kube-apiserver', says: ['resp=200', 'resp=201'], unless: longRunning, healthy: true },
  // A client that hung up, two writers at once, and what every start and stop logs.
  { name: 'apiserver-noise', log: 'kube-apiserver',
    says: ['operation was canceled', 'handshake failed: context canceled', 'the object has been modified', 'required revision has been compacted', 'too old resource version', 'http2: stream closed',
      'unable to remove old endpoints from kubernetes service', 'found stale data, removed previous endpoints', 'errorString{s:"context canceled"}', 'trace['] },
];
