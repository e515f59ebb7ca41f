import { loggedBy, type LogPattern } from '../../parse/log/pattern.ts';

const noNode = /(?:kubelet\.go:\d+\] |"Error getting node" err=")node "(?<group>[\w.-]+)" not found/;

/** What the rules of this feature do not weigh, and no probe reads. */
export const kubeletPatterns: LogPattern[] = loggedBy(
  ['kubelet'],
  [
    // Every kubelet says so until it has registered.
    {
      name: 'node-not-found',
      says: ['" not found'],
      matches: noNode,
      finding: 'node-not-ready',
      weight: 'hint',
      atLeast: 3,
      quietSeconds: 30,
      endedBy: ['registered', 'ready'],
      summary:
        'The kubelet does not find its node {group}: it has not reached the API server, or is registered under another name.',
      next: 'Add its lines about "register node", which say why.',
    },
    {
      name: 'runtime-times-out',
      says: ['from runtime service failed'],
      and: ['DeadlineExceeded'],
      unless: ['ExecSync'],
      finding: 'node-cri-unavailable',
      weight: 'hint',
      atLeast: 3,
      quietSeconds: 300,
      endedBy: ['ready'],
      summary: 'The container runtime[ on {host}] does not answer the kubelet in time.',
      next: "Add the runtime's log, and check the load on its disk.",
    },
  ],
);
