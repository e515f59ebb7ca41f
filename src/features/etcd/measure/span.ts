import { highest } from '../../../core/numbers.ts';
import type { Scope } from '../../../core/scope.ts';

export function secondsCovered({ evidence, topology, spanMs }: Scope): number | null {
  const spans = topology.members.flatMap(({ id }) => {
    const samples = evidence.samples('etcd-metrics', id, spanMs);
    const logs = samples.length > 1 ? [] : evidence.recent('etcd-log', id, spanMs);
    return [(samples.at(-1)?.to ?? 0) - (samples[0]?.to ?? 0), (logs.at(-1)?.to ?? 0) - (logs[0]?.from ?? 0)];
  });
  return Math.round((highest(spans) ?? 0) / 100) / 10 || null;
}
