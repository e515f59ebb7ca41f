import type { Feature } from '../feature.ts';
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

// prettier-ignore
const findings = {
  'client-overload': {
    rule: overload, impact: 'latency', implicates: ['requests'], restsOn,
    explains: {
      here: [
        'apiserver-throttling', 'apiserver-slow', 'apiserver-requests-slow', 'apiserver-requests-failing',
        'etcd-large-requests', 'etcd-slow-requests', 'master-cpu-starved',
      ],
    },
  },
  'apiserver-throttling': {
    rule: throttling, impact: 'latency', implicates: ['apiserver'], restsOn,
    // Requests that take longer hold their seats for longer.
    explainedBy: {
      here: ['master-cpu-starved', 'master-memory-low', 'etcd-large-requests', 'etcd-member-defragmenting'],
      anywhere: ['etcd-slow-disk', 'etcd-no-quorum', 'peer-network-loss', 'peer-network-slow', 'webhook-slow', 'webhook-failing'],
    },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof clientKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
}

/** Who loads the API servers, and who waits for it. */
export const clients: Feature = {
  hop: 'apiserver',
  kinds: clientKinds,
  probes: [apiServerClients],
  readers: [auditReader, dumpReader],
  mappings: [loadMapping],
  thresholds,
  measure: measureClients,
  outcomes: clientOutcomes,
  findings,
  summarize: (measurements) => ({ clientRemedies: remedies(measurements) }),
  sections: [clientsSection],
  metrics: clientSeries,
  signals: clientSignals,
};
