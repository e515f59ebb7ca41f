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

const unplaced = { at: ['apiserver', 'process'], spreads: false } as const;
const stopsEtcd = {
  impact: 'outage',
  explains: { anywhere: ['etcd-member-down', 'service-failing'] },
} as const;

/** What only logs tell of. They have no rule: the patterns are all that raises them. */
const findings = {
  'etcd-data-corrupt': {
    ...stopsEtcd,
    at: ['etcd', 'data'],
    explains: { ...stopsEtcd.explains, here: ['log-fatal-error'] },
  },
  'etcd-cluster-id-mismatch': { ...stopsEtcd, at: ['etcd', 'config'] },
  'etcd-membership-wrong': { ...stopsEtcd, at: ['etcd', 'config'] },
  'etcd-member-not-serving': { at: ['etcd', 'calls'], impact: 'outage' },
  'certificate-rejected': { at: ['etcd', 'certificate'], impact: 'outage' },
  'sql-datastore-slow': { at: ['etcd', 'queue'], impact: 'latency' },
  'client-side-throttling': { at: ['client', 'config'], impact: 'load' },
  'client-connection-slow': {
    at: ['client', 'network'],
    impact: 'latency',
    explains: { here: ['apiserver-slow'] },
  },
  'service-failing': { ...unplaced, impact: 'outage' },
  'log-fatal-error': { ...unplaced, impact: 'outage' },
  'log-repeated-error': { at: ['apiserver', 'calls'], impact: 'risk' },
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
