import type { LogPattern } from './pattern.ts';

const waited = /(?:waited for |request took |delay=")(?<took>[\dm.]+s)/i;
const call = [
  /(?:url="|[A-Z]{3,6}[ :])https?:\/\/(?<server>[^/\s"]+)(?<path>[\w./-]{0,200})/,
  /(?:in |milliseconds=)(?<ms>\d+)(?: milliseconds|$)/,
];
const serverError = /[ "](?<status>50[0-4] [A-Z][A-Za-z ]+?)(?: in \d|")/;
const answered = ['round_trippers.go'];

/** kubectl at `-v=6` and up, and whatever else is built on client-go. */
// prettier-ignore
export const clientPatterns: readonly LogPattern[] = [
  { name: 'client-throttled', log: 'kubectl', finding: 'client-side-throttling', says: ['client-side throttling', 'throttling request took'], quietSeconds: 120,
    confirm: (text) => /^(?:\d+m)?[\d.]+s$/.test(waited.exec(text)?.groups?.took ?? ''),
    captures: [waited, /\/apis\/[\w.-]+\/\w+\?(?<discovery>timeout)=32s/],
    report: { proof: 'indirect', atLeast: 5, summary: '{program} held its own requests back for up to {took}: client-side throttling[ in its discovery of API groups{discovery:}]. That wait is not the server\'s.',
      next: "For kubectl, use 1.25 or later and keep ~/.kube/cache writable. For a controller, raise its QPS and burst, or make it ask less." } },
  { name: 'lookup-slow', log: 'kubectl', finding: 'client-connection-slow', says: ['HTTP Statistics: '],
    confirm: (text) => /(?:DNSLookup|Dial) \d{4,} ms/.test(text), captures: [/(?<step>DNSLookup|Dial) (?<ms>\d{4,}) ms/],
    report: { proof: 'confirmed', summary: '{program} spent {took} on {step}, before the API server had the request.', next: "Check this machine's DNS servers, proxy settings and route to the API's address." } },
  { name: 'call-slow', log: 'kubectl', finding: 'apiserver-slow', says: answered, unless: ['watch=true'], captures: call,
    confirm: (text) => /in \d{4,} milliseconds|milliseconds=\d{4,}/.test(text),
    report: { proof: 'indirect', summary: 'A call of {program}[ to {server}] took {took}[: {path}].',
      next: 'Run it with -v=9, which splits the time into DNS, connection and server. If only the first call is slow, suspect DNS, a proxy or a credential plugin.' } },
  { name: 'call-quick', log: 'kubectl', says: answered, and: ['200 OK', '201 Created'], healthy: true },
  { name: 'call-timed-out', log: 'kubectl', finding: 'apiserver-slow', says: ['Client.Timeout exceeded', 'context deadline exceeded'], and: ['/api/v1/', '/apis/'], unless: ['dial tcp'], quietSeconds: 120,
    captures: [/lock kube-system\/(?<program>kube-controller-manager|kube-scheduler)/],
    report: { proof: 'indirect', fallback: true, atLeast: 5, summary: 'The API server did not answer {program}[ on {host}] in time.', next: "Add the API server's log and etcd's, of the same minutes." } },
  { name: 'call-failed', log: 'kubectl', finding: 'apiserver-requests-failing', says: ['Error from server (ServiceUnavailable)', 'Error from server (InternalError)'], unless: ['.k8s.io)'], quietSeconds: 120,
    captures: [/server \((?<reason>\w+)\)/],
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: 'The API server, or what stands before it, failed a call of kubectl[ with {reason}].', next: "Add the API server's log of the same minutes." } },
  { name: 'call-answered-5xx', log: 'kubectl', finding: 'apiserver-requests-failing', says: answered, confirm: (text) => serverError.test(text), captures: [serverError], unless: ['.k8s.io/'], quietSeconds: 120,
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: 'The API server, or what stands before it, answered {program} with {status}.', next: "Add the API server's log of the same minutes." } },
  { name: 'apiserver-unreachable', log: 'kubectl', finding: 'apiserver-down', endedBy: ['apiserver-serving', 'lease-acquired', 'k3s-running', 'registered', 'ready', 'call-quick'], quietSeconds: 120,
    says: ['the connection to the server', 'unable to connect to the server', 'dial tcp '], unless: ['localhost:8080', 'x509', 'getting credentials'],
    confirm: (text) => /to the server|6443: |https:\/\/[^/\s]+\/(?:api\/v1\/(?!nodes\/\S+\/proxy)|apis\/|(?:api|version)\?timeout)/.test(text),
    captures: [/(?:to the server|dial tcp) (?<address>\S+:\d+)/, /(?<why>refused|i\/o timeout|no route to host|TLS handshake timeout|no such host)/],
    report: { proof: 'indirect', fallback: true, atLeast: 3, summary: '{program}[ on {host}] cannot reach the API server[ at {address}][ ({why})].',
      next: "Add the API server's log and etcd's: on a master, `crictl ps -a` and `crictl logs`." } },
];
