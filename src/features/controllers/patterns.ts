import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const leaseName = /(?:renew lease |lock=")(?<group>[\w./-]+)/;
const leaseAdvice =
  'A lease is lost when the API server or etcd is slow for ten seconds. Add their logs of the same minutes.';

export const controllerPatterns: LogPattern[] = loggedBy(
  ['kube-controller-manager', 'kube-scheduler'],
  [
    {
      name: 'lease-not-renewed',
      says: ['failed to renew lease'],
      captures: [leaseName, /(?<program>kube-controller-manager|kube-scheduler)/],
      finding: 'controller-lease-lost',
      weight: 'symptom',
      endedBy: ['lease-acquired', 'lease-sought'],
      summary: '{who} could not renew its lease[ {group}] in time, and so lost it.',
      next: leaseAdvice,
    },
    {
      name: 'lease-lost',
      says: ['leader election lost', 'lost master'],
      finding: 'controller-lease-lost',
      weight: 'symptom',
      endedBy: ['lease-acquired', 'lease-sought'],
      summary: '{who} lost its leader election, and exited.',
      next: leaseAdvice,
    },
    { name: 'controller-starts', says: ['Generated self-signed cert in-memory'], shows: 'start' },
    // The scheduler ends every requested stop with an error.
    {
      name: 'controller-stops',
      says: ['finished without leader elect', 'Requested to terminate', 'Stopped listening on'],
      shows: 'stop',
    },
    { name: 'lease-sought', says: ['attempting to acquire leader lease'] },
    { name: 'lease-acquired', says: ['successfully acquired lease'], shows: 'health' },
  ],
);
