import { loggedBy, type LogPattern } from '../../../parse/log/pattern.ts';

export const agent = String.raw`(?:userAgent="|user-agent:|\) \d{3} \[)`;
export const address = /(?:srcIP="|client:)(?<address>[\d.]{7,15})/;

/** A request's status in the API server's own log, as it is written now and as before 1.19. */
export const answered = (...codes: number[]): string[] =>
  codes.flatMap((code) => [`resp=${code}`, `) ${code} [`]);
const status = /(?:resp=|\) )(?<status>\d{3})(?: |$)/;
const healthCheck = /[" ](?<path>\/(?:ready|live|health)z)[?":/]/;
const component = new RegExp(`${agent}(?<group>kubelet|kube-controller-manager|kube-scheduler)/`);
/** These are never denied to a component that is set up right. A deleted pod's Secrets are. */
const basicNeeds = /[" ]\/api\/v1\/(?:nodes|pods|services)[?":/]|\/leases\//;

/** What the API server answered, by its request log (`-v=3` and up). */
export const statusPatterns: LogPattern[] = loggedBy(
  ['kube-apiserver'],
  [
    {
      name: 'check-answered-500',
      says: answered(500, 503),
      matches: healthCheck,
      finding: 'apiserver-down',
      weight: 'symptom',
      atLeast: 10,
      quietSeconds: 120,
      endedBy: ['check-answered-200'],
      summary: 'The API server[ on {host}] is not ready: it fails its check {path}.',
      next: "Add etcd's log, and the output of `kubectl get --raw '/readyz?verbose'`.",
    },
    { name: 'check-answered-200', says: answered(200), and: ['/readyz', '/healthz'], shows: 'health' },
    {
      name: 'component-denied',
      says: answered(401, 403),
      matches: (text) => component.test(text) && basicNeeds.test(text),
      captures: [component, status, address],
      finding: 'apiserver-requests-failing',
      weight: 'suspect',
      atLeast: 60,
      routine: true,
      quietSeconds: 120,
      summary:
        'The API server[ on {host}] refuses the requests of {group}[ at {address}] with {status} ({times}).',
      next: "Read that program's log, which names its user. After 401 check its certificate, and after 403 the roles of that user.",
    },
    {
      name: 'requests-denied',
      says: answered(401, 403),
      and: ['/api'],
      captures: [status],
      finding: 'apiserver-requests-failing',
      weight: 'symptom',
      atLeast: 20,
      routine: true,
      share: { of: 'request-served', least: 0.5 },
      quietSeconds: 120,
      summary: 'The API server[ on {host}] refuses most requests with {status} ({times}).',
      next: 'After 401, check the CA, the service account keys and the token webhook. After 403, check the authorizers and the roles.',
    },
    {
      name: 'requests-failed',
      says: answered(500, 503),
      // An aggregated API that is down answers 503, and has a finding of its own.
      matches: (text) => text.includes('/api/v1/') || (text.includes('/apis/') && !/\b503\b/.test(text)),
      unless: ['CONNECT"', '/exec?', '/log?', '/attach?', '/portforward', '/proxy', '/eviction'],
      captures: [status],
      finding: 'apiserver-requests-failing',
      weight: 'symptom',
      atLeast: 10,
      share: { of: 'request-served', least: 0.05 },
      quietSeconds: 120,
      summary: 'The API server[ on {host}] fails requests with {status} ({times}).',
      next: "Add the audit log of the same minutes, and etcd's log.",
    },
  ],
);
