import type { Feature } from '../feature.ts';
import { trafficFigures } from './figures.ts';
import { trafficMapping } from './mapping.ts';
import { trafficFacts } from './measure.ts';
import type { TrafficFacts } from './measure.ts';
import { trafficKinds } from './observations.ts';
import { badRequests, trafficOutcomes, unjudgedTraffic } from './rules.ts';
import { outcomesSinceStart } from './since-start.ts';
import { trafficMetrics, trafficSection, trafficSignals } from './view.ts';

const thresholds = {
  apiSlowPercent: [
    1,
    'Share of one verb and resource that may be slow: the objectives of Kubernetes are at p99',
  ],
  apiFailedPercent: [5, 'Share of one verb and resource that may end in 5xx or 429'],
  apiPooledBadPercent: [
    5,
    'Share of all requests to one API server that may take over 1 s, fail or be cut off',
  ],
  apiRefusedPercent: [
    50,
    'Share of all requests that may end in 401 or 403, where no baseline tells what is usual',
  ],
  slowGetMeanMs: [150, 'Mean read of one object, over all clients: some ten times that of a busy cluster'],
  slowWriteMeanMs: [500, 'Mean write, over all clients: half of the 1 s objective of Kubernetes'],
  slowListMeanMs: [5000, "Mean list in a namespace, over all clients: kubernetes-mixin's limit"],
  apiBadRequests: [10, 'Slow or failed requests in the window, below which they are no sample'],
} as const;

const symptom = {
  rule: badRequests,
  at: ['apiserver', 'calls'],
  implicates: ['apiserver'],
  restsOn: ['apiserver-requests'],
} as const;

const findings = {
  'apiserver-requests-slow': { ...symptom, impact: 'latency' },
  'apiserver-requests-failing': { ...symptom, impact: 'outage' },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof trafficKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** Of each API server whose counters were read twice. */
    traffic: TrafficFacts[];
  }
}

/** The requests of real clients, as each API server counts them. */
export const traffic: Feature = {
  kinds: trafficKinds,
  mappings: [trafficMapping],
  thresholds,
  outcomes: (measurements) => [...trafficOutcomes(measurements), ...outcomesSinceStart(measurements)],
  uncovered: unjudgedTraffic,
  figures: trafficFigures,
  findings,
  summarize: (measurements) => ({
    traffic: trafficFacts(measurements).map((it) => ({ ...it, groups: it.groups.slice(0, 10) })),
  }),
  sections: [trafficSection],
  metrics: trafficMetrics,
  signals: trafficSignals,
};
