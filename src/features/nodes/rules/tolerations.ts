import type { Taint, Toleration } from '../observations.ts';

export const unreachable = { key: 'node.kubernetes.io/unreachable', value: '' };

/** The two that the node controller sets on a lost node, and that pods tolerate for 300 s by default. */
export function isOutageTaint({ key }: Taint): boolean {
  return key === unreachable.key || key === 'node.kubernetes.io/not-ready';
}

/** How long a pod may stay under one taint: 0 if nothing tolerates it, null for ever. The first match counts. */
export function toleratedSeconds(
  tolerations: readonly Toleration[],
  taint: Omit<Taint, 'addedAt'>,
): number | null {
  const match = tolerations.find(
    ({ key, value }) => (key === '' || key === taint.key) && (value === null || value === taint.value),
  );
  if (!match) return 0;
  return match.seconds === null ? null : Math.max(0, match.seconds);
}
