import type { Feature } from '../feature.ts';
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

/** A leader that cannot write its lease gives it up and exits. */
const explainedBy = {
  here: ['apiserver-down', 'master-cpu-starved', 'master-memory-low', 'master-disk-full'],
  anywhere: ['etcd-no-quorum', 'etcd-alarm', 'etcd-slow-requests', 'etcd-leader-flapping'],
} as const;

// prettier-ignore
const findings = {
  'controller-down': { rule: controllerDown, impact: 'outage', restsOn: ['controller-lease'], explainedBy },
  'controller-lease-lost': {
    rule: leaseLost, impact: 'outage', restsOn: ['controller-lease'],
    explainedBy: { anywhere: [...explainedBy.anywhere, 'apiserver-slow', 'apiserver-requests-slow'] },
  },
  'controller-restarting': { rule: controllerRestarting, impact: 'risk', restsOn: ['controller-pods'], explainedBy },
} as const;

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
  hop: 'controllers',
  kinds: controllerKinds,
  probes: [leasesProbe, podsProbe],
  readers: [controllerPodsReader],
  thresholds,
  outcomes: controllerOutcomes,
  uncovered: ({ evidence }) =>
    controllerFacts(evidence).filter(({ lease }) => lease).length < components.length ? ['controllers'] : [],
  findings,
  summarize: ({ evidence }) => ({ controllers: controllerFacts(evidence) }),
  sections: [controllersSection],
  metrics: controllerMetrics,
};
