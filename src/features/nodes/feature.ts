import { apiBlindSpot } from '../../core/gaps.ts';
import type { Feature } from '../feature.ts';
import { nodeMetrics } from './metrics.ts';
import { nodeKinds } from './observations.ts';
import { kubeletPathsProbe } from './probes/kubelet-paths.ts';
import { nodesProbe } from './probes/nodes.ts';
import { workloadsProbe } from './probes/workloads.ts';
import { kubectlNodesReader } from './readers/kubectl-nodes.ts';
import { nodeLogReader } from './readers/node-logs.ts';
import { bootState } from './rules/boot-state.ts';
import { nodeFacts } from './rules/facts.ts';
import type { NodeFacts } from './rules/facts.ts';
import { slowFailover } from './rules/failover.ts';
import { kubeletUnreachable, untestedKubeletPaths } from './rules/kubelet-paths.ts';
import { unhealthyNodes } from './rules/unhealthy.ts';
import { nodesSection } from './view.ts';

const thresholds = {
  nodeStartSeconds: [
    300,
    'How long a node may take from joining or booting to Ready, with its CNI image to pull',
  ],
  nodeRecentMinutes: [30, 'How long a node that recovered is still listed and inspected'],
} as const;

const node = { rule: unhealthyNodes, area: 'nodes', impact: 'outage', restsOn: ['nodes'] } as const;
const cause = { ...node, explains: { here: ['node-many-not-ready'] } } as const;
const risk = { area: 'nodes', at: ['kubelet', 'config'], impact: 'risk', spreads: false } as const;

const findings = {
  'node-many-not-ready': { ...node, at: ['kubelet', 'load'], spreads: false },
  'node-not-ready': { ...node, at: ['kubelet', 'calls'], explains: { here: ['workload-slow-failover'] } },
  'node-network-lost': { ...cause, at: ['kubelet', 'network'] },
  'node-kubelet-stopped': { ...cause, at: ['kubelet', 'process'] },
  'node-kubelet-unreachable': {
    ...node,
    rule: kubeletUnreachable,
    at: ['kubelet', 'network'],
    restsOn: ['kubelet-paths'],
    spreads: false,
  },
  'node-swap-on': { ...cause, at: ['kubelet', 'config'] },
  'node-certificate-mismatch': { ...cause, at: ['kubelet', 'certificate'] },
  'node-certificate-expired': { ...cause, at: ['kubelet', 'certificate'] },
  'node-cni-missing': { ...cause, at: ['kubelet', 'config'] },
  'node-inotify-exhausted': { ...cause, at: ['kubelet', 'files'] },
  'node-runtime-config-invalid': { ...cause, at: ['kubelet', 'config'] },
  'node-cri-unavailable': { ...cause, at: ['kubelet', 'queue'] },
  'node-pleg-stuck': { ...cause, at: ['kubelet', 'queue'] },
  'node-cgroup-mismatch': { ...cause, at: ['kubelet', 'config'] },
  'node-api-unreachable': { ...node, at: ['kubelet', 'network'] },
  'node-disk-pressure': { ...node, at: ['kubelet', 'disk'], impact: 'load', spreads: false },
  'node-fix-not-persistent': { ...risk, rule: bootState },
  'workload-slow-failover': { ...risk, rule: slowFailover },
} as const;

declare module '../../core/registry.ts' {
  interface Kinds extends Readonly<typeof nodeKinds> {}
  interface Findings extends Readonly<typeof findings> {}
  interface Limits extends Readonly<typeof thresholds> {}
  interface Summaries {
    /** Null when they were not measured. */
    nodes: NodeFacts | null;
  }
}

export const nodes: Feature = {
  kinds: nodeKinds,
  probes: [nodesProbe, kubeletPathsProbe, workloadsProbe],
  readers: [nodeLogReader, kubectlNodesReader],
  thresholds,
  outcomes: ({ evidence, partial, topology }) => {
    const { total = 0, notReady = 0 } = evidence.value('nodes', 'cluster') ?? {};
    const detail = 'every node is Ready';
    const ready = { part: 'nodes', subject: topology.cluster, state: 'ok', ms: null, detail } as const;
    return partial && total > 0 && notReady === 0 ? [ready] : [];
  },
  uncovered: (measurements) => [
    ...(measurements.evidence.value('nodes', 'cluster')
      ? []
      : [apiBlindSpot(measurements, { what: 'nodes', kind: 'nodes', grant: 'list nodes' })]),
    ...untestedKubeletPaths(measurements),
  ],
  findings,
  summarize: ({ evidence, limits }) => ({ nodes: nodeFacts(evidence, limits) }),
  sections: [nodesSection],
  metrics: nodeMetrics,
};
