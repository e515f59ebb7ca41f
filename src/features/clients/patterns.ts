import { apiClients, loggedBy, type LogPattern } from '../../parse/log/pattern.ts';
import { kubectlPatterns } from './kubectl-patterns.ts';

const waited = /(?:waited for |request took |delay=")(?<took>[\dm.]+s)/i;
const call = [
  /(?:url="|[A-Z]{3,6}[ :])https?:\/\/(?<server>[^/\s"]+)(?<path>[\w./-]{0,200})/,
  /(?:in |milliseconds=)(?<ms>\d+)(?: milliseconds| \w+Milliseconds=|$)/,
];
const serverError = /[ "](?<status>50[0-4] [A-Z][A-Za-z ]+?)(?: in \d|")/;
const answered = ['round_trippers.go'];
const checkOwnMachine = "Check this machine's DNS servers, proxy settings and route to the API's address.";

/** kubectl at `-v=6` and up, and whatever else is built on client-go. */
const callPatterns: LogPattern[] = loggedBy(apiClients, [
  {
    name: 'client-throttled',
    says: ['client-side throttling', 'throttling request took'],
    matches: (text) => /^(?:\d+m)?[\d.]+s$/.test(waited.exec(text)?.groups?.took ?? ''),
    captures: [waited, /\/apis\/[\w.-]+\/\w+\?(?<discovery>timeout)=32s/],
    finding: 'client-side-throttling',
    weight: 'symptom',
    atLeast: 5,
    quietSeconds: 120,
    summary:
      "{program} held its own requests back for up to {took}: client-side throttling[ in its discovery of API groups{discovery:}]. That wait is not the server's.",
    next: 'For kubectl, use 1.25 or later and keep ~/.kube/cache writable. For a controller, raise its QPS and burst, or make it ask less.',
  },
  {
    name: 'lookup-slow',
    says: ['HTTP Statistics: '],
    matches: /(?:DNSLookup|Dial) \d{4,} ms/,
    captures: [/(?<step>DNSLookup|Dial) (?<ms>\d{4,}) ms/],
    finding: 'client-connection-slow',
    weight: 'cause',
    summary: '{program} spent {took} on {step}, before the API server had the request.',
    next: checkOwnMachine,
  },
  {
    // From 1.33 on. The times follow the answer's headers, on a line of their own.
    name: 'lookup-slow-in-fields',
    says: ['dnsLookupMilliseconds='],
    matches: /dnsLookupMilliseconds=(?<ms>\d{4,})/,
    finding: 'client-connection-slow',
    weight: 'cause',
    summary: 'kubectl spent {took} on the DNS look-up, before the API server had the request.',
    next: checkOwnMachine,
  },
  {
    name: 'dial-slow-in-fields',
    says: ['dialMilliseconds='],
    matches: /dialMilliseconds=(?<ms>\d{4,})/,
    finding: 'client-connection-slow',
    weight: 'cause',
    summary: 'kubectl spent {took} on opening the connection, before the API server had the request.',
    next: checkOwnMachine,
  },
  {
    name: 'server-slow',
    says: ['HTTP Statistics: ', 'serverProcessingMilliseconds='],
    matches: /(?:ServerProcessing |serverProcessingMilliseconds=)(?<ms>\d{4,})/,
    finding: 'apiserver-slow',
    weight: 'cause',
    summary:
      'The API server took {took} to answer {program}. The time went in the server, not in DNS or in connecting.',
    next: "Add the API server's log and etcd's, of the same minutes.",
  },
  {
    name: 'call-slow',
    says: [...answered, 'dnsLookupMilliseconds=', 'getConnectionMilliseconds='],
    unless: ['watch=true'],
    matches: /in \d{4,} milliseconds|milliseconds=\d{4,}/,
    captures: call,
    finding: 'apiserver-slow',
    weight: 'symptom',
    summary: 'A call of {program}[ to {server}] took {took}[: {path}].',
    next: 'Run it with -v=9, which splits the time into DNS, connection and server. If only the first call is slow, suspect DNS, a proxy or a credential plugin.',
  },
  { name: 'call-quick', says: answered, and: ['200 OK', '201 Created'], shows: 'health' },
  {
    name: 'call-timed-out',
    says: ['Client.Timeout exceeded', 'context deadline exceeded'],
    and: ['/api/v1/', '/apis/'],
    unless: ['dial tcp'],
    captures: [/lock kube-system\/(?<program>kube-controller-manager|kube-scheduler)/],
    finding: 'apiserver-slow',
    weight: 'hint',
    atLeast: 5,
    quietSeconds: 120,
    summary: 'The API server did not answer {who} in time.',
    next: "Add the API server's log and etcd's, of the same minutes.",
  },
  {
    name: 'call-failed',
    says: ['Error from server (ServiceUnavailable)', 'Error from server (InternalError)'],
    unless: ['.k8s.io)'],
    captures: [/server \((?<reason>\w+)\)/],
    finding: 'apiserver-requests-failing',
    weight: 'hint',
    atLeast: 3,
    quietSeconds: 120,
    summary: 'The API server, or what stands before it, failed a call of kubectl[ with {reason}].',
    next: "Add the API server's log of the same minutes.",
  },
  {
    name: 'call-answered-5xx',
    says: answered,
    unless: ['.k8s.io/'],
    matches: serverError,
    finding: 'apiserver-requests-failing',
    weight: 'hint',
    atLeast: 3,
    quietSeconds: 120,
    summary: 'The API server, or what stands before it, answered {program} with {status}.',
    next: "Add the API server's log of the same minutes.",
  },
  {
    name: 'apiserver-unreachable',
    untilAnswered: true,
    says: ['the connection to the server', 'unable to connect to the server', 'dial tcp '],
    unless: ['localhost:8080', 'x509', 'getting credentials'],
    matches:
      /to the server|6443: |https?:\/\/[^/\s]+\/(?:api\/v1\/(?!nodes\/\S+\/proxy)|apis\/|(?:api|version)\?timeout)/,
    captures: [
      /(?:to the server|dial tcp) (?<address>\S+:\d+)/,
      /(?<why>refused|i\/o timeout|no route to host|TLS handshake timeout|no such host)/,
    ],
    finding: 'apiserver-down',
    weight: 'hint',
    atLeast: 3,
    quietSeconds: 120,
    endedBy: ['apiserver-serving', 'lease-acquired', 'k3s-running', 'registered', 'ready', 'call-quick'],
    summary: '{who} cannot reach the API server[ at {address}][ ({why})].',
    next: "Add the API server's log and etcd's: on a master, `crictl ps -a` and `crictl logs`.",
  },
]);

export const clientPatterns = [...kubectlPatterns, ...callPatterns];
