import { createHash } from 'node:crypto';
import type { ClusterReport } from '../../core/report.ts';
import type { Step } from './types.ts';

/** An ID of etcd's, as etcdctl prints it in its JSON and in alarms. */
export function decimal(hex: string): string {
  return BigInt(`0x${hex}`).toString();
}

/** Covers what an approval is about, and nothing that ordinary writes change or that differs by viewer. */
export function planId(report: ClusterReport, premise: unknown, steps: Step[]): string {
  const covered = [
    report.clusterId,
    report.members.map(({ id, learner }) => `${id} ${learner ? 'learner' : 'voter'}`).sort(),
    premise,
    steps.map(({ kind, memberId }) => [kind, memberId]),
  ];
  return createHash('sha256').update(JSON.stringify(covered)).digest('hex').slice(0, 8);
}
