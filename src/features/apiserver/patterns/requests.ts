import { apiClients, loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';
import { address, agent, answered, statusPatterns } from './statuses.ts';

/** Go prints less than a second in ms, and so do traces of any length. */
const overASecond = String.raw`(?<took>(?:\d+m)?\d+(?:\.\d+)?s|\d{4,}ms)`;
const slow = new RegExp(String.raw`(?:latency="|total time: |: \()${overASecond}[")]`);
const request = [
  slow,
  new RegExp(String.raw`${agent}(?<client>[\w.-]{1,80})`),
  /(?:URI="|url:|"\w+ |\] [A-Z]+ )(?<path>\/(?:api|apis)\/[\w./-]{1,200})/,
  address,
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

export const requestPatterns: LogPattern[] = [
  ...statusPatterns,
  ...loggedBy(
    ['kube-apiserver'],
    [
      {
        name: 'storage-slow',
        says: ['etcd3" '],
        and: ['trace['],
        matches: slow,
        finding: 'etcd-slow-requests',
        weight: 'symptom',
        atLeast: 5,
        quietSeconds: 120,
        summary: 'Calls from the API server[ on {host}] to its datastore took up to {took}.',
        next: "Add etcd's log of the same minutes, or on k3s the whole journal.",
      },
    ],
  ),
  ...loggedBy(apiClients, [
    {
      name: 'request-shed',
      says: [
        ...answered(429),
        '429 Too Many Requests',
        'server has received too many requests',
        'too many requests, please try again',
      ],
      unless: ['/eviction', 'pull', 'storage is (re)initializing'],
      captures: [...request.slice(1), /apf_pl="(?<level>[\w-]+)/],
      finding: 'apiserver-throttling',
      weight: 'symptom',
      atLeast: 5,
      quietSeconds: 120,
      summary:
        'The API server[ on {host}] sheds load: it answers 429[ to {client}][ at the priority level {level}].',
      next: 'The client that is refused need not be the one that fills the queue. Add the audit log of the same minutes.',
    },
  ]),
  ...loggedBy(
    ['kube-apiserver'],
    [
      // The control plane's own lists are slow whenever anything else is.
      {
        name: 'list-slow',
        says: ['verb="LIST"', '"List" '],
        unless: ['/namespaces/', 'limit=', ...longRunning],
        matches: (text) => slow.test(text) && lister.test(text),
        captures: [lister, ...request],
        finding: 'client-overload',
        weight: 'suspect',
        atLeast: 5,
        quietSeconds: 300,
        summary: '{subject} lists all of {path}, which took up to {took} ({times}).',
        next: 'Find its pods by the address in the line. Make it list by page, by node or from an informer.',
      },
      {
        name: 'request-slow',
        says: ['latency="', 'total time: ', 'wrap.go:', 'httplog.go:'],
        and: ['/api'],
        unless: longRunning,
        matches: slow,
        captures: request,
        finding: 'apiserver-requests-slow',
        weight: 'symptom',
        atLeast: 5,
        quietSeconds: 120,
        summary:
          'Requests to the API server[ on {host}] took up to {took}[, the slowest for {path}][ from {client}].',
        next: "Add etcd's log and the audit log of the same minutes, which show where the time went.",
      },
    ],
  ),
  ...loggedBy(apiClients, [
    {
      name: 'request-timed-out',
      says: [
        'request did not complete within',
        'unable to return a response in the time allotted',
        'metav1.Status: context.deadlineExceededError',
      ],
      finding: 'apiserver-requests-slow',
      weight: 'symptom',
      quietSeconds: 120,
      atLeast: 5,
      summary: 'Requests to the API server timed out, by the log of {who}.',
      next: "Add etcd's log and the audit log of the same minutes, which show where the time went.",
    },
  ]),
  ...loggedBy(
    ['kube-apiserver'],
    [
      // An API server logs the same lines for a client that hangs up as for its own time-out.
      {
        name: 'request-abandoned',
        says: ['http: Handler timeout', 'timeout or abort while handling', 'post-timeout activity'],
        finding: 'apiserver-requests-slow',
        weight: 'note',
        atLeast: 10,
        quietSeconds: 120,
        summary:
          'Requests to the API server[ on {host}] ended before their answer: their clients hung up, or they timed out.',
        next: "If users see time-outs, add etcd's log and the audit log of the same minutes.",
      },
      { name: 'request-served', says: answered(200, 201), unless: longRunning, shows: 'health' },
      // A client that hung up, two writers at once, and what every start and stop logs.
      {
        name: 'apiserver-noise',
        says: [
          'operation was canceled',
          'handshake failed: context canceled',
          'the object has been modified',
          'required revision has been compacted',
          'too old resource version',
          'http2: stream closed',
          'unable to remove old endpoints from kubernetes service',
          'found stale data, removed previous endpoints',
          'errorString{s:"context canceled"}',
          'trace[',
          'code = Canceled',
          'client disconnected',
          'use of closed network connection',
          'no master IPs were listed',
          'no API server IP addresses were listed',
        ],
      },
    ],
  ),
];
