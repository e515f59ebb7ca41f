import type { Feature } from '../feature.ts';
import { clientFigures } from './figures.ts';
import { measureClients } from './measure.ts';
import { clientKinds } from './observations.ts';
import { clientOutcomes } from './outcomes.ts';
import { apiServerClients } from './probes.ts';
import { auditReader } from './readers/audit.ts';
import { dumpReader } from './readers/dump.ts';
import { loadMapping } from './readers/metrics.ts';
import { overload, remedies } from './rules/overload.ts';
import { throttling } from './rules/throttling.ts';
import { thresholds } from './thresholds.ts';
import { clientSeries, clientSignals, clientsSection } from './view.ts';

const restsOn = ['apiserver-clients', 'apiserver-load'] as const;

const common = { impact: 'latency', restsOn } as const;

const findings = {
  'client-access-wrong': { at: ['client', 'config'], impact: 'outage', spreads: false },
  'client-overload': { ...common, rule: overload, at: ['client', 'load'], implicates: ['requests'] },
  'apiserver-throttling': {
    ...common,
    rule: throttling,
    at: ['apiserver', 'queue'],
    implicates: ['apiserver'],
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof clientKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

/** Who loads the API servers, and who waits for it. */
export const clients: Feature = {
  kinds: clientKinds,
  probes: [apiServerClients],
  readers: [auditReader, dumpReader],
  mappings: [loadMapping],
  thresholds,
  measure: measureClients,
  outcomes: clientOutcomes,
  figures: clientFigures,
  findings,
  summarize: (measurements) => ({ clientRemedies: remedies(measurements) }),
  sections: [clientsSection],
  metrics: clientSeries,
  signals: clientSignals,
};
