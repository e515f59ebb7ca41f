import type { Feature } from '../feature.ts';
import { aggregatedFigures } from './figures.ts';
import { aggregatorMapping } from './mapping.ts';
import { measureApiServices } from './measure.ts';
import type { ApiServiceFacts } from './measure.ts';
import { aggregatedKinds } from './observations.ts';
import { apiServices } from './probes.ts';
import { apiServicesReader } from './readers.ts';
import { aggregatedOutcomes, apiServiceUnavailable } from './rules.ts';
import { aggregatedMetrics, aggregatedSection } from './view.ts';

const thresholds = {
  slowDiscoveryMs: [1000, "A client's wait for the discovery of an aggregated API that is down"],
} as const;

const findings = {
  'apiservice-unavailable': {
    rule: apiServiceUnavailable,
    at: ['service', 'process'],
    impact: 'latency',
    // Many clusters live with one, and only calls to its own API pass it.
    spreads: false,
    restsOn: ['apiservices', 'apiservices-unavailable', 'apiservice-discovery'],
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof aggregatedKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** The aggregated ones, unavailable first. */
    apiServices: ApiServiceFacts[];
  }
}

export const aggregated: Feature = {
  kinds: aggregatedKinds,
  probes: [apiServices],
  readers: [apiServicesReader],
  mappings: [aggregatorMapping],
  thresholds,
  outcomes: aggregatedOutcomes,
  figures: aggregatedFigures,
  findings,
  summarize: (measurements) => ({ apiServices: measureApiServices(measurements) }),
  sections: [aggregatedSection],
  metrics: aggregatedMetrics,
};
