import type { Mapping } from '../../../core/mapping.ts';
import { Metrics } from '../../../parse/prometheus.ts';

const processFamilies = [
  'process_start_time_seconds',
  'process_resident_memory_bytes',
  'kubernetes_build_info',
] as const;
const objectFamilies = ['apiserver_resource_objects', 'apiserver_storage_objects'] as const;

export const processMapping: Mapping = {
  server: 'apiserver',
  families: processFamilies,
  map: (samples) => {
    const page = new Metrics<(typeof processFamilies)[number]>(samples);
    const [startedAt, residentBytes] = [
      page.time('process_start_time_seconds'),
      page.sum('process_resident_memory_bytes'),
    ];
    const version = page.series('kubernetes_build_info')[0]?.labels.git_version;
    return { 'apiserver-started': startedAt === null ? null : { startedAt, residentBytes, version } };
  },
};

/** The ten most numerous resources. */
export const objectsMapping: Mapping = {
  server: 'apiserver',
  families: objectFamilies,
  clusterWide: true,
  map: (samples) => {
    const page = new Metrics<(typeof objectFamilies)[number]>(samples);
    // With the group as a label of its own, this replaces the other from 1.34.
    const newer = page.series('apiserver_resource_objects');
    const counts = (newer.length > 0 ? newer : page.series('apiserver_storage_objects'))
      .filter(({ value }) => value > 0)
      .sort((a, b) => b.value - a.value)
      .slice(0, 10)
      .map(
        ({ labels, value }) => [[labels.resource, labels.group].filter(Boolean).join('.'), value] as const,
      );
    return { 'object-counts': counts.length > 0 ? Object.fromEntries(counts) : null };
  },
};
