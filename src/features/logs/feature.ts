import type { Hop, Outcome } from '../../core/health.ts';
import { logSummary } from '../../core/log-signs.ts';
import type { Sign } from '../../core/log-signs.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Feature } from '../feature.ts';
import { logReader } from './reader.ts';

const kinds = {
  /** The subject is a host, a member or a file. The diagnosis raises the findings that its signs' patterns report. */
  log: logSummary,
};

const stopsEtcd = [
  'etcd-member-down',
  'etcd-member-not-serving',
  'etcd-no-quorum',
  'etcd-slow-requests',
  'etcd-unreachable',
  'apiserver-down',
  'service-failing',
] as const;

/** What only logs tell of. They have no rule: the table of patterns is all that raises them. */
// prettier-ignore
const findings = {
  'etcd-data-corrupt': { impact: 'outage', explains: { anywhere: stopsEtcd, here: ['log-fatal-error'] } },
  'etcd-cluster-id-mismatch': { impact: 'outage', explains: { anywhere: stopsEtcd } },
  'etcd-membership-wrong': { impact: 'outage', explains: { anywhere: stopsEtcd } },
  'etcd-member-not-serving': { impact: 'outage', explainedBy: { anywhere: ['etcd-no-quorum', 'etcd-member-down'] } },
  'certificate-rejected': { impact: 'outage', explains: { here: ['etcd-no-quorum', 'etcd-member-not-serving'] } },
  'sql-datastore-slow': { impact: 'latency', explains: { anywhere: ['apiserver-slow', 'apiserver-requests-slow', 'etcd-slow-requests'] } },
  'client-side-throttling': { impact: 'load' },
  'client-connection-slow': { impact: 'latency', explains: { here: ['apiserver-slow'] } },
  'service-failing': { impact: 'outage' },
  'log-fatal-error': { impact: 'outage' },
  'log-repeated-error': { impact: 'risk' },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
  interface Findings extends Readonly<typeof findings> {}
}

const parts: Record<string, Hop> = {
  etcd: 'etcd',
  kubelet: 'nodes',
  'kube-controller-manager': 'controllers',
  kubectl: 'client',
};

/** An unknown error that repeated is not over by falling silent, since nothing is known of it. */
const isOpen = ({ ended, recovered, name, count }: Sign): boolean =>
  !ended || (name === 'error' && count > 2 && !recovered);

/** A log speaks for health only by a line that shows it, and only if no error stands at its end. */
function outcomes({ evidence }: Measurements): Outcome[] {
  return evidence.each('log').flatMap(({ subject, value }): Outcome[] => {
    if (!value?.healthy || value.signs.some(isOpen)) return [];
    const { program, cite } = value.healthy;
    const detail = `the log shows ${program} at work (${cite})`;
    return [{ part: parts[program] ?? 'apiserver', subject, state: 'ok', ms: null, detail }];
  });
}

export const logs: Feature = { kinds, readers: [logReader], outcomes, findings };
