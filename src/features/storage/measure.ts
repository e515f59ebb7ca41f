import { highest, lowest } from '../../core/numbers.ts';
import type { Measurements } from '../../core/rule.ts';
import type { Stored } from './mapping.ts';

export interface ResourceFacts extends Stored {
  bytesPerHour: number | null;
  countPerHour: number | null;
}

export interface StorageFacts {
  /** Largest first, then those of unknown size by their count. */
  resources: ResourceFacts[];
  count: number;
  /** Of all resources whose size is known. Null before Kubernetes 1.34. */
  bytes: number | null;
  /** What etcd has in use beyond that: old revisions, its own overhead, and resources of unknown size. */
  otherBytes: number | null;
}

const hour = 3_600_000;
/** An API server renews its figures every minute or two, so a shorter span gives no rate. */
const leastSpanMs = 5 * 60_000;

export function measureStorage({ evidence, window }: Measurements): StorageFacts | null {
  const samples = evidence.recent('stored-resources', 'cluster', hour);
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last || !evidence.value('stored-resources', 'cluster')) return null;
  const spanMs = last.to - first.to;
  const rate = (now: Stored, field: 'bytes' | 'count'): number | null => {
    const { resources } = first.value;
    const listed = resources.find(({ resource }) => resource === now.resource);
    // One that was not among the largest then had no more than the least of them.
    const then = listed ? listed[field] : lowest(resources.map((it) => it[field]));
    const value = now[field];
    return spanMs < leastSpanMs || then === null || value === null
      ? null
      : Math.round(((value - then) / spanMs) * hour);
  };
  const { resources, count, bytes } = last.value;
  const inUse = highest(window.members.map(({ dbSizeInUseBytes }) => dbSizeInUseBytes));
  return {
    resources: resources
      .map((it) => ({ ...it, bytesPerHour: rate(it, 'bytes'), countPerHour: rate(it, 'count') }))
      .sort((a, b) => (b.bytes ?? -1) - (a.bytes ?? -1) || (b.count ?? 0) - (a.count ?? 0)),
    count,
    bytes,
    otherBytes: bytes === null || inUse === null ? null : Math.max(0, inUse - bytes),
  };
}
