import { configSchema } from '../../../src/app/config/schema.ts';
import type { ClusterReport } from '../../../src/core/report.ts';
import { approvalOf } from '../../../src/outputs/plans/approvals.ts';
import { planDefrag } from '../../../src/outputs/plans/defrag/plan.ts';
import type { PlanView, Progress } from '../../../src/outputs/plans/types.ts';
import type { Live } from '../../../src/outputs/report/html/pages.ts';
import { address, events, id, minute, now, server, writtenCluster } from '../../support/cluster.ts';

export const live: Live = { now, stale: false, intervalMs: 15_000, fleet: false, historyProblem: null };

export function fragmented(masters = 3) {
  const cluster = writtenCluster({ masters });
  for (let n = 1; n <= masters; n++) {
    cluster.set('etcd-status', id(n), { dbSizeBytes: 210e6, dbSizeInUseBytes: 100e6 });
  }
  return cluster;
}

/** Slow through master-02, which is short of memory. It has something to show in every section. */
export function incident(masters = 3): ClusterReport {
  const groups = [{ verb: 'LIST', resource: 'pods', count: 41, maxMs: 203, bytes: 4e6, maxBytes: 1e5 }];
  return fragmented(masters)
    .set('host-memory', address(2), { totalBytes: 7.5e9, availableBytes: 420e6 })
    .set('etcd-reads', id(2), { ms: Array(10).fill(180) })
    .set('etcd-metrics', id(2), { slowRequests: 41 })
    .set('etcd-log', id(2), { slowRequests: events(41, 203), groups })
    .set('apiserver-pod', server(2), { restarts: 40, lastRestartAt: now - 25 * minute, lastReason: 'Error' })
    .add('throughput', address(1), { bitsPerSecond: 9.4e9, retransmits: 0 }, { peer: address(2) })
    .fail(['host-disk'], address(3), 'absent', 'df is not installed')
    .report();
}

const [config] = configSchema.parse({
  clusters: [{ name: 'prod', distribution: 'kubeadm', etcd: { endpoints: [`https://${address(1)}:2379`] } }],
}).clusters;

export function planOf(report: ClusterReport, state?: Progress['state']): PlanView {
  const current = planDefrag(report, config!, { all: false, moveLeader: false }, null);
  if (!state) return { current, approved: null, problem: null };
  const predicted = { gainBytes: 110e6, pauseSeconds: 2 };
  const actual = { gainBytes: 108e6, pauseSeconds: null, seenAt: report.observedAt };
  const members: Progress['members'] = [
    { id: id(2), name: 'etcd2', state: 'done', predicted, actual },
    { id: id(3), name: 'etcd3', state: 'waiting', predicted, actual: null },
  ];
  const progress = {
    state,
    summary: '1 of 2 members is done.',
    members,
    steps: [{ kind: 'defrag' as const, member: 'etcd2', memberId: id(2), state: 'done' as const }],
    changedAt: report.observedAt,
    script: null,
    blockers: [],
  };
  return { current, approved: { approval: approvalOf(current, 'alice', now), progress }, problem: null };
}

/** Values that planeprobe chooses from a fixed set, or formats itself. */
const fixed =
  /^(status|severity|role|state|area|origin|suspects|range|signal|kind|process|since|at|component|resource|question|\w+At)$/;

/** A copy with `text` added to every string that could have come from a cluster, a file or a user. */
export function tainted<T>(value: T, text: string): T {
  return JSON.parse(JSON.stringify(value), function (key, item) {
    const isSuspect = key === 'id' && 'because' in this;
    return typeof item === 'string' && !fixed.test(key) && !isSuspect ? item + text : item;
  });
}

export const markup = `"'><img src=x onerror=alert(1)></title><script>alert(2)</script>`;
