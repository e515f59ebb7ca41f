import type { Feature } from '../feature.ts';
import { nodeMetrics } from './metrics.ts';
import { nodeKinds } from './observations.ts';
import { nodesProbe } from './probes/nodes.ts';
import { workloadsProbe } from './probes/workloads.ts';
import { kubectlNodesReader } from './readers/kubectl-nodes.ts';
import { nodeLogReader } from './readers/node-logs.ts';
import { bootState } from './rules/boot-state.ts';
import { nodeFacts } from './rules/facts.ts';
import type { NodeFacts } from './rules/facts.ts';
import { slowFailover } from './rules/failover.ts';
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
const fault = { ...node, explains: { here: ['node-not-ready'] } } as const;

const findings = {
  'node-many-not-ready': node,
  'node-not-ready': { ...node, explains: { here: ['workload-slow-failover'] } },
  'node-network-lost': fault,
  'node-swap-on': fault,
  'node-certificate-mismatch': fault,
  'node-certificate-expired': fault,
  'node-cni-missing': fault,
  'node-inotify-exhausted': fault,
  'node-runtime-config-invalid': fault,
  'node-cri-unavailable': fault,
  'node-pleg-stuck': fault,
  'node-cgroup-mismatch': fault,
  'node-api-unreachable': fault,
  'node-disk-pressure': { ...node, impact: 'load' },
  'node-fix-not-persistent': { rule: bootState, area: 'nodes', impact: 'risk' },
  'workload-slow-failover': { rule: slowFailover, area: 'nodes', impact: 'risk' },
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
  probes: [nodesProbe, workloadsProbe],
  readers: [nodeLogReader, kubectlNodesReader],
  thresholds,
  outcomes: ({ evidence, partial, topology }) => {
    const { total = 0, notReady = 0 } = evidence.value('nodes', 'cluster') ?? {};
    const detail = 'every node is Ready';
    const ready = { part: 'nodes', subject: topology.cluster, state: 'ok', ms: null, detail } as const;
    return partial && total > 0 && notReady === 0 ? [ready] : [];
  },
  uncovered: ({ evidence }) => (evidence.value('nodes', 'cluster') ? [] : ['nodes']),
  findings,
  summarize: ({ evidence, limits }) => ({ nodes: nodeFacts(evidence, limits) }),
  sections: [nodesSection],
  metrics: nodeMetrics,
};
