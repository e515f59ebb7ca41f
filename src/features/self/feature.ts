import { z } from 'zod';
import type { Feature } from '../feature.ts';
import { accessOutcomes, unreachableOutcomes, clusterUnreachable, probeFailing } from './rules.ts';

const at = ['planeprobe', 'calls'] as const;

const findings = {
  'probe-failing': { rule: probeFailing, at, impact: 'risk' },
  'cluster-unreachable': { rule: clusterUnreachable, at, impact: 'outage' },
} as const;

const kinds = {
  /** Missing when a whole probe, named by `peer`, broke down or overran its deadline. */
  probe: z.object({}),
  /** Subject `cluster`. Missing when the Prometheus gave nothing of this cluster for that time. */
  prometheus: z.object({}),
};

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof kinds> {}
  interface Findings extends Readonly<typeof findings> {}
}

/** What planeprobe says of its own limits. */
export const self: Feature = {
  kinds,
  outcomes: (measurements) => [...unreachableOutcomes(measurements), ...accessOutcomes(measurements)],
  findings,
};
