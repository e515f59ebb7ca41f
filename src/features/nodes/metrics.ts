import { countPods } from './rules/eviction.ts';
import { each, reported, epochSeconds } from '../../core/metric.ts';
import type { Metric, MetricSample } from '../../core/metric.ts';

const node = each((report) => report.nodes?.listed ?? [], { node: ({ name }) => name });
const audit = each((report) => (report.nodes?.workloads ? [report.nodes.workloads] : []), {});
const fates = ['due', 'evicted', 'stays', 'waits'] as const;

export const nodeMetrics: Metric[] = [
  reported('nodes', 'Nodes that are ready, not-ready or starting', ['state'], ({ nodes }) => [
    [{ state: 'ready' }, nodes?.ready],
    [{ state: 'not-ready' }, nodes?.notReady],
    [{ state: 'starting' }, nodes?.starting],
  ]),
  reported(
    'node_state',
    "1 for a listed node's state: silent, not-ready, starting, disk-pressure or recovered",
    ['node', 'state'],
    ({ nodes }) => (nodes?.listed ?? []).map(({ name, state }) => [{ node: name, state }, 1]),
  ),
  node('node_state_since_timestamp_seconds', 'When that state began', (n) => epochSeconds(n.since)),
  node('node_lease_renewed_timestamp_seconds', 'When its kubelet last renewed its lease', (n) =>
    epochSeconds(n.leaseRenewedAt),
  ),
  node(
    'node_eviction_clock_running',
    'Whether pods are waiting to be evicted from a lost node',
    ({ eviction }) => (eviction && eviction.clock !== 'unknown' ? eviction.clock === 'running' : null),
  ),
  node('node_next_eviction_timestamp_seconds', 'When its next pod will be evicted', (n) =>
    epochSeconds(n.eviction?.nextAt ?? null),
  ),
  reported(
    'node_pods',
    "A lost node's pods by their fate: due, evicted, stays or waits",
    ['node', 'fate'],
    ({ nodes }) =>
      (nodes?.listed ?? []).flatMap(({ name, eviction }) =>
        fates.map((fate): MetricSample => [
          { node: name, fate },
          eviction?.pods && countPods(eviction.pods, fate),
        ]),
      ),
  ),
  audit('workloads', 'Running workloads at the latest audit', (w) => w.total),
  audit('workloads_on_one_node', 'Workloads whose ready replicas all sit on one node', (w) => w.onOneNode),
  audit('workload_audit_timestamp_seconds', 'When the latest audit ended', (w) => epochSeconds(w.auditedAt)),
];
