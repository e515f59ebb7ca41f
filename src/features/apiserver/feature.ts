import { hasJustRestarted } from '../../core/facts.ts';
import type { KnownDistribution } from '../../core/config/distributions.ts';
import type { Feature } from '../feature.ts';
import { outOfFilesClues } from './out-of-files.ts';
import { apiServerFigures } from './figures.ts';
import { distributionOf, measureApiServer } from './measure.ts';
import { apiServerSeries } from './metrics.ts';
import { apiServerKinds } from './observations.ts';
import { measureWaits, waitClues } from './goroutines.ts';
import type { WaitFacts } from './goroutines.ts';
import { apiServerGoroutines } from './probes/goroutines.ts';
import { apiServerHealth } from './probes/health.ts';
import { apiServerMetrics } from './probes/metrics.ts';
import { apiServerPods } from './probes/pods.ts';
import { objectsMapping, processMapping } from './readers/metrics.ts';
import { podsReader } from './readers/pods.ts';
import { apiServerRestarts } from './rules/restarts.ts';
import { apiServerDown, apiServerOutcomes, apiServerSlow } from './rules/serving.ts';
import { assessApiServers } from './suspects.ts';
import { apiServerSignals, restartsSection } from './view.ts';

const thresholds = {
  slowApiReadMs: [300, 'A slow small API read: well inside the 1 s objective of Kubernetes, and noticeable'],
} as const;

const restart = { rule: apiServerRestarts, looksBackOn: 'restart', restsOn: ['apiserver-pod'] } as const;

const findings = {
  'apiserver-down': {
    rule: apiServerDown,
    at: ['apiserver', 'process'],
    impact: 'outage',
    whenCritical: 'unserved',
    implicates: ['apiserver'],
    restsOn: ['apiserver-ready'],
  },
  'apiserver-slow': {
    rule: apiServerSlow,
    at: ['apiserver', 'calls'],
    impact: 'latency',
    implicates: ['apiserver'],
    restsOn: ['apiserver-reads'],
  },
  'apiserver-oom-killed': {
    ...restart,
    at: ['apiserver', 'memory'],
    impact: 'outage',
    implicates: ['memory', 'apiserver'],
    // It fills its caches again from etcd.
    explains: { anywhere: ['etcd-slow-requests'] },
  },
  'apiserver-restarting': { ...restart, at: ['apiserver', 'process'], impact: 'risk' },
} as const;

const suspects = {
  apiserver: {
    name: 'API server',
    covers: { component: 'apiserver' },
    assess: assessApiServers,
    needs: { access: 'a kubeconfig', paste: 'the output of `kubectl -n kube-system get pods -o wide`' },
  },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof apiServerKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Suspects extends Readonly<typeof suspects> {}
  interface Summaries {
    distribution: KnownDistribution | null;
    /** From the goroutine dumps, while something is wrong. */
    waits: WaitFacts[];
  }
  interface Limits extends Readonly<typeof thresholds> {}
}

export const apiserver: Feature = {
  kinds: apiServerKinds,
  probes: [apiServerHealth, apiServerPods, apiServerMetrics, apiServerGoroutines],
  readers: [podsReader],
  mappings: [processMapping, objectsMapping],
  thresholds,
  measure: (scope) => ({ apiServers: scope.topology.apiServers.map((it) => measureApiServer(scope, it)) }),
  summarize: (measurements) => ({
    distribution: distributionOf(measurements),
    waits: measureWaits(measurements),
  }),
  clues: (measurements) => [...waitClues(measurements), ...outOfFilesClues(measurements)],
  // Long enough to tell one restart from a loop.
  needsWindowMs: ({ apiServers, observedAt }) =>
    apiServers.some((server) => hasJustRestarted(server, observedAt)) ? 30_000 : 0,
  outcomes: apiServerOutcomes,
  figures: apiServerFigures,
  findings,
  suspects,
  sections: [restartsSection],
  metrics: apiServerSeries,
  signals: apiServerSignals,
};
