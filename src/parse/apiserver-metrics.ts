import type { Value } from '../core/observation.ts';
import { Metrics } from './prometheus.ts';
import type { Sample } from './prometheus.ts';

export const apiServerFamilies = [
  'apiserver_resource_objects',
  'apiserver_storage_objects',
  'process_start_time_seconds',
  'process_resident_memory_bytes',
] as const;

export interface ApiServerPage {
  started: Value<'apiserver-started'> | null;
  /** The ten most numerous resources. */
  objectCounts: Value<'object-counts'> | null;
}

/** One API server's samples, all or some of them. */
export function mapApiServerMetrics(samples: readonly Sample[]): ApiServerPage {
  const page = new Metrics<(typeof apiServerFamilies)[number]>(samples);
  const startedAt = page.time('process_start_time_seconds');
  // With the group as a label of its own, this replaces the other from 1.34.
  const newer = page.series('apiserver_resource_objects');
  const counts = (newer.length > 0 ? newer : page.series('apiserver_storage_objects'))
    .filter(({ value }) => value > 0)
    .sort((a, b) => b.value - a.value)
    .slice(0, 10)
    .map(({ labels, value }) => [[labels.resource, labels.group].filter(Boolean).join('.'), value] as const);
  return {
    started:
      startedAt === null ? null : { startedAt, residentBytes: page.sum('process_resident_memory_bytes') },
    objectCounts: counts.length > 0 ? Object.fromEntries(counts) : null,
  };
}
