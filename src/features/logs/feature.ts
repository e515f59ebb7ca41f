import { howOften } from '../../core/format.ts';
import type { Hop, Outcome } from '../../core/health.ts';
import { logSummary } from '../../core/log-signs.ts';
import type { Sign } from '../../core/log-signs.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import { bystander } from '../../parse/log/speaker.ts';
import { standingOf } from '../../parse/log/standing.ts';
import { logPatterns } from '../patterns.ts';
import type { Feature } from '../feature.ts';
import { logClues, logErrors } from './errors.ts';
import { recentErrors } from './probes.ts';
import { logReader } from './reader.ts';

const kinds = {
  /** The subject is a host, a member or a file. The diagnosis raises the findings that its signs' patterns report. */
  log: logSummary,
  /** The subject is a host's address. Read only while something is wrong. */
  'log-errors': logErrors,
};

const unplaced = { at: ['apiserver', 'process'], spreads: false } as const;
const stopsEtcd = {
  impact: 'outage',
  explains: { anywhere: ['etcd-no-quorum', 'etcd-member-down', 'service-failing'] },
} as const;

/** What only logs tell of. They have no rule: the patterns are all that raises them. */
const findings = {
  'etcd-data-corrupt': {
    ...stopsEtcd,
    at: ['etcd', 'data'],
    explains: { ...stopsEtcd.explains, here: ['log-fatal-error'] },
  },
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
  'kube-scheduler': 'controllers',
  talos: 'hosts',
  kubectl: 'client',
};

const patterns = new Map(logPatterns.map((pattern) => [pattern.name, pattern]));

function isServer({ log }: Sign): boolean {
  return log === 'etcd' || log === 'kube-apiserver';
}

/** It stands at the end of its log, which therefore does not speak for health. */
function isOpen(sign: Sign): boolean {
  const { weight, shows } = patterns.get(sign.name) ?? {};
  if (sign.ended || sign.log === bystander || sign.periods?.at(-1)?.isRestart) return false;
  // Every kubelet logs some errors that planeprobe does not know.
  if (sign.name === 'error') return isServer(sign) || sign.count > 2;
  return weight !== 'note' || shows !== undefined;
}

/** It raises a finding, which says more than any doubt. */
function isFault(sign: Sign): boolean {
  const pattern = patterns.get(sign.name);
  if (!pattern?.weight || pattern.alongside) return false;
  return ['trouble', 'over'].includes(standingOf(sign, pattern, true));
}

/** Why no other log can speak for etcd or an API server either. */
function doubtOf(sign: Sign): string | undefined {
  if (!isServer(sign) || !isOpen(sign)) return undefined;
  if (patterns.get(sign.name)?.shows)
    return `${sign.log} is not seen to serve after ${sign.cite}. Add the log of its next run`;
  if (sign.name !== 'error' || sign.count < 10) return undefined;
  const error = sign.captures?.message ?? sign.line;
  return `${sign.log} repeats an error that planeprobe does not know, ${howOften(sign.count)} up to its last line: ${error}`;
}

/** A log speaks for health only by a line that shows it, and only if no error stands at its end. */
function outcomes({ evidence, topology }: Measurements): Outcome[] {
  const logs = evidence
    .each('log')
    .flatMap(({ subject, value }) => (value ? [{ subject: labelOf(topology, subject), ...value }] : []));
  const showsFault = logs.some(({ signs }) => signs.some(isFault));
  const all = logs.flatMap(({ subject, healthy, signs }): Outcome[] => {
    const doubtful = showsFault ? undefined : signs.find(doubtOf);
    const part = parts[doubtful?.log ?? healthy?.program ?? ''] ?? 'apiserver';
    if (doubtful) return [{ part, subject, state: 'unknown', ms: null, detail: doubtOf(doubtful) ?? '' }];
    if (!healthy || signs.some(isOpen)) return [];
    return [
      {
        part,
        subject,
        state: 'ok',
        ms: null,
        detail: `the log shows ${healthy.program} at work (${healthy.cite})`,
      },
    ];
  });
  return [...new Map(all.map((it) => [`${it.part} ${it.subject} ${it.state}`, it])).values()];
}

export const logs: Feature = {
  kinds,
  probes: [recentErrors],
  readers: [logReader],
  outcomes,
  clues: logClues,
  findings,
};
