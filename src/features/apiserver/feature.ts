import type { KnownDistribution } from '../../core/config/distributions.ts';
import type { Feature } from '../feature.ts';
import { distributionOf, measureApiServer } from './measure.ts';
import { apiServerSeries } from './metrics.ts';
import { apiServerKinds } from './observations.ts';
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

/** A stacked API server uses only its local member. */
const localEtcd = [
  'etcd-member-down',
  'etcd-member-isolated',
  'etcd-member-defragmenting',
  'etcd-member-lagging',
  'etcd-slow-requests',
  'etcd-slow-disk',
  'etcd-large-requests',
] as const;
const allOfEtcd = ['etcd-no-quorum', 'etcd-alarm'] as const;
const host = ['master-cpu-starved', 'master-memory-low'] as const;

// prettier-ignore
const findings = {
  'apiserver-down': {
    rule: apiServerDown, impact: 'outage', implicates: ['apiserver'], restsOn: ['apiserver-ready'],
    explainedBy: { here: [...localEtcd, 'apiserver-oom-killed', 'master-cpu-starved'], anywhere: allOfEtcd },
  },
  'apiserver-slow': {
    rule: apiServerSlow, impact: 'latency', implicates: ['apiserver'], restsOn: ['apiserver-reads'],
    explainedBy: { here: [...localEtcd, ...host, 'apiserver-down', 'apiserver-oom-killed', 'peer-network-loss', 'peer-network-slow'], anywhere: allOfEtcd },
  },
  'apiserver-oom-killed': {
    rule: apiServerRestarts, impact: 'outage', looksBackOn: 'restart', implicates: ['memory', 'apiserver'], restsOn: ['apiserver-pod'],
    explainedBy: { here: ['master-memory-low'] },
  },
  'apiserver-restarting': { rule: apiServerRestarts, impact: 'risk', looksBackOn: 'restart', restsOn: ['apiserver-pod'], explainedBy: { here: host } },
} as const;

const suspects = {
  apiserver: {
    name: 'API server',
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
  }
  interface Limits extends Readonly<typeof thresholds> {}
}

export const apiserver: Feature = {
  kinds: apiServerKinds,
  probes: [apiServerHealth, apiServerPods, apiServerMetrics],
  readers: [podsReader],
  mappings: [processMapping, objectsMapping],
  thresholds,
  measure: (scope) => ({ apiServers: scope.topology.apiServers.map((it) => measureApiServer(scope, it)) }),
  summarize: (measurements) => ({ distribution: distributionOf(measurements) }),
  outcomes: apiServerOutcomes,
  findings,
  hop: 'apiserver',
  suspects,
  sections: [restartsSection],
  metrics: apiServerSeries,
  signals: apiServerSignals,
};
