import { apiBlindSpot } from '../../core/gaps.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Feature } from '../feature.ts';
import { controllerFigures } from './figures.ts';
import { controllerFacts } from './measure.ts';
import type { ControllerFacts } from './measure.ts';
import { components } from '../../core/controllers.ts';
import { controllerKinds } from './observations.ts';
import { controllerPodsReader } from './pods.ts';
import { leasesProbe, podsProbe } from './probes.ts';
import { controllerDown, controllerOutcomes, controllerRestarting, leaseLost } from './rules.ts';
import { controllerMetrics, controllersSection } from './view.ts';

const thresholds = {
  leaseChanges: [
    4,
    "Changes of a lease's hands in 30 minutes: a rolling restart of three masters makes up to three",
  ],
  controllerRestarts: [
    5,
    'Restarts of a controller manager or scheduler, below which it is not said to keep restarting',
  ],
} as const;

const lease = { impact: 'outage', restsOn: ['controller-lease'] } as const;

const findings = {
  'controller-down': { ...lease, rule: controllerDown, at: ['controller', 'process'] },
  'controller-lease-lost': { ...lease, rule: leaseLost, at: ['controller', 'calls'], looksBackOn: 'restart' },
  'controller-restarting': {
    rule: controllerRestarting,
    at: ['controller', 'process'],
    impact: 'risk',
    restsOn: ['controller-pods'],
  },
} as const;

const uncovered: Feature['uncovered'] = (measurements) => {
  if (controllerFacts(measurements.evidence).filter(({ lease }) => lease).length === components.length)
    return [];
  const read = { what: 'controllers', kind: 'controller-lease', grant: 'get leases in kube-system' } as const;
  const why = 'The controller manager or the scheduler has no lease in kube-system.';
  return [
    apiBlindSpot(measurements, read, { why, step: 'Check that both run, with `--leader-elect=true`.' }),
  ];
};

/** A lease that is late must be seen to stand still for some seconds, and to outlast its usual 15 s by a third. */
function needsWindowMs({ controllers: all, observedAt }: ClusterReport, windowMs: number): number {
  const waits = all.flatMap(({ lease }) =>
    lease?.state === 'late'
      ? Math.max(5000, Date.parse(lease.renewedAt) + 21_000 - Date.parse(observedAt))
      : [],
  );
  return waits.length > 0 ? windowMs + Math.max(...waits) : 0;
}

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof controllerKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    controllers: ControllerFacts[];
  }
}

/** The controller manager and the scheduler. */
export const controllers: Feature = {
  kinds: controllerKinds,
  probes: [leasesProbe, podsProbe],
  readers: [controllerPodsReader],
  thresholds,
  outcomes: controllerOutcomes,
  uncovered,
  figures: controllerFigures,
  findings,
  summarize: ({ evidence }) => ({ controllers: controllerFacts(evidence) }),
  needsWindowMs,
  sections: [controllersSection],
  metrics: controllerMetrics,
};
