import { namesCause } from '../../core/causes.ts';
import { readingsOf } from '../../core/figure.ts';
import type { FactSource, FigureTypes, Known } from '../../core/figure.ts';
import { duration } from '../../core/format.ts';
import type { Feature } from '../feature.ts';
import { measureStalls, stallKinds } from './measure.ts';
import type { Lane, StallFacts } from './measure.ts';
import { pulseProbe } from './probes.ts';

const thresholds = {
  stallMs: [700, 'A small call that takes this long is a stall; three of them in two minutes are a fault'],
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof stallKinds> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** Only where there were any in the last two minutes. */
    stalls: StallFacts[];
  }
}

function stalling({ stalls }: Known, lane: Lane): StallFacts[] {
  return stalls.filter((it) => it.lane === lane && it.goesOn);
}

function sourceOf(items: (facts: Known) => StallFacts[]): FactSource {
  const ofStalls = readingsOf(items, ['subject'], ({ subject, everyMs }) => ({
    subject,
    labels: { subject },
    note: duration(everyMs ?? 0),
  }));
  return ofStalls(
    ({ lengthMs }) => lengthMs,
    // The other lanes are called only after the first stall of a read.
    ({ count, lane }) => (lane === 'read' ? count : count + 1),
  );
}

/** Two programs that share only the host stop in the same rhythm. */
function ofWholeHosts(facts: Known): StallFacts[] {
  // With one master, nothing tells that from the way to it.
  const members = facts.masters.length > 1 ? stalling(facts, 'etcd') : [];
  return stalling(facts, 'apiserver').filter((server) =>
    members.some(({ subject, count }) => subject === server.subject && Math.abs(count - server.count) <= 1),
  );
}

const common = { kind: 'latency', unit: 'ms', floor: 700, limit: 'stallMs', uneven: true } as const;
const pauses = { ...common, says: 'it stops for {value} about every {note}' } as const;

const figures: FigureTypes = {
  apiserver_read_stall_seconds: {
    ...common,
    title: 'Stalls of reads through an API server',
    says: 'reads stall for {value} about every {note}',
    at: ['apiserver', 'calls'],
    from: sourceOf((facts) => stalling(facts, 'read')),
    harm: 'slow',
  },
  apiserver_pause_seconds: {
    ...pauses,
    title: 'Pauses of an API server',
    at: ['apiserver', 'process'],
    from: sourceOf((facts) => stalling(facts, 'apiserver')),
  },
  etcd_pause_seconds: {
    ...pauses,
    title: 'Pauses of an etcd member',
    at: ['etcd', 'process'],
    from: sourceOf((facts) => stalling(facts, 'etcd')),
  },
  master_pause_seconds: {
    ...pauses,
    title: 'Pauses of a whole master',
    at: ['host', 'process'],
    from: sourceOf(ofWholeHosts),
    decisive: true,
  },
};

/** Trouble that comes and goes. */
export const stalls: Feature = {
  kinds: stallKinds,
  probes: [pulseProbe],
  thresholds,
  figures,
  summarize: (measurements) => ({ stalls: measureStalls(measurements) }),
  // Long enough for three stalls of a rhythm that the usual window catches more often than not.
  needsWindowMs: (report) => {
    // One pause also looks like a bad backend or a busy host.
    const causes = report.findings.filter((it) => namesCause(it) && it.id !== 'fault-located');
    const isNamed = causes.some(({ component, resource }) => component !== 'balancer' && resource !== 'cpu');
    return report.stalls.length > 0 && !isNamed ? 30_000 : 0;
  },
};
