import { isBad } from '../../core/health.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Feature } from '../feature.ts';

// The diagnosis raises these, once every rule has had its say. Each detection gives its own place.
const findings = {
  'fault-located': { at: ['apiserver', 'calls'], impact: 'latency' },
  'cause-not-found': { at: ['apiserver', 'calls'], impact: 'outage', spreads: false },
} as const;

declare module '../../core/registry.ts' {
  interface Findings extends Readonly<typeof findings> {}
}

/** A sign of harm that is too thin to judge needs a second stretch, and harm with no sure cause the deeper probes. */
function needsWindowMs({ findings: found, outcomes, figures }: ClusterReport, windowMs: number): number {
  const isNamed = found.some((it) => it.role === 'cause' && it.resource !== 'cpu');
  const isOpen = outcomes.some(isBad) || figures.some(({ mayHurt }) => mayHurt);
  return isOpen && !isNamed ? windowMs + 7000 : 0;
}

export const locate: Feature = { findings, needsWindowMs };
