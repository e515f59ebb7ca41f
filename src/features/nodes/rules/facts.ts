import type { Evidence } from '../../../core/evidence.ts';
import { iso, isoOrNull } from '../../../core/format.ts';
import type { Measured } from '../../../core/observation.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import { nodeCases } from './cases.ts';
import { evictionOf } from './eviction.ts';
import type { Eviction } from './eviction.ts';
import { isLost, stateOf } from './state.ts';
import type { NodeState } from './state.ts';

export interface ListedNode {
  name: string;
  address: string | null;
  state: NodeState;
  /** When Ready last changed, or disk pressure began. */
  since: string | null;
  message: string | null;
  leaseRenewedAt: string | null;
  /** Of a recovered node, if planeprobe saw the outage. */
  outageSeconds: number | null;
  /** Of a lost node. */
  eviction: Eviction | null;
}

interface WorkloadFacts {
  auditedAt: string;
  total: number;
  /** Workloads whose ready replicas all sit on one node. */
  onOneNode: number;
  graceSeconds: number;
  /** The first hundred of them. */
  listed: {
    kind: string;
    namespace: string;
    name: string;
    node: string;
    replicas: number;
    /** From the loss of the node until a replacement is created. Null if none ever is. */
    downSeconds: number | null;
  }[];
}

export interface NodeFacts {
  total: number;
  ready: number;
  /** Without those that are starting. */
  notReady: number;
  starting: number;
  /** Ready, but some API server cannot reach their kubelet. */
  unreachable: number;
  /** How many nodes have been checked for disk pressure. A large cluster takes many rounds. */
  conditionsRead: number;
  /** Up to twenty nodes that are or lately were unhealthy, or are starting. */
  listed: ListedNode[];
  workloads: WorkloadFacts | null;
}

/** Null when the nodes were not measured. */
export function nodeFacts(evidence: Evidence, limits: Thresholds): NodeFacts | null {
  const census = evidence.value('nodes', 'cluster');
  if (!census) return null;
  const { total, conditionsRead } = census;
  const starting =
    census.joining + census.listed.filter((it) => stateOf(it, evidence.now, limits) === 'starting').length;
  const listed = nodeCases(evidence, limits).flatMap((node): ListedNode[] => {
    const { name, status, state } = node;
    if (!status || !state || state === 'ready') return [];
    const { address, since, downSince, diskPressure } = status;
    return [
      {
        name,
        address,
        state,
        since: isoOrNull(state === 'disk-pressure' ? diskPressure?.since : since),
        message: status.ready === 'True' ? null : status.message,
        leaseRenewedAt: isoOrNull(status.leaseRenewedAt),
        outageSeconds:
          since !== null && downSince !== null ? Math.max(0, Math.round((since - downSince) / 1000)) : null,
        eviction: isLost(state) ? evictionOf(status, node.pods, census, evidence.now) : null,
      },
    ];
  });
  const counts = { total, ready: total - census.notReady, notReady: census.notReady - starting, starting };
  const unreachable = evidence.value('kubelet-paths', 'cluster')?.broken.length ?? 0;
  return { ...counts, unreachable, conditionsRead, listed, workloads: workloadFacts(evidence) };
}

/** An audit does not run during an outage, when it is needed most, so the last one that worked counts. */
export function latestAudit(evidence: Evidence): Measured<'workloads'> | undefined {
  const audits = evidence.recent('workloads', 'cluster', Infinity);
  return audits.findLast(({ expiresAt = Infinity }) => expiresAt >= evidence.now);
}

function workloadFacts(evidence: Evidence): WorkloadFacts | null {
  const audit = latestAudit(evidence);
  if (!audit) return null;
  const { total, lonely, graceSeconds, listed } = audit.value;
  return {
    auditedAt: iso(audit.to),
    total,
    onOneNode: lonely,
    graceSeconds,
    listed: listed.slice(0, 100).map(({ tolerationSeconds, ...workload }) => ({
      ...workload,
      downSeconds:
        tolerationSeconds === null || workload.kind === 'StatefulSet'
          ? null
          : graceSeconds + tolerationSeconds,
    })),
  };
}
