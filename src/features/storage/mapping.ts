import { z } from 'zod';
import { maybe } from '../../core/fields.ts';
import type { Mapping, Sample } from '../../core/mapping.ts';
import { sum } from '../../core/numbers.ts';
import { Metrics } from '../../parse/prometheus.ts';

const stored = z.object({ resource: z.string(), count: maybe, bytes: maybe });
export type Stored = z.infer<typeof stored>;

export const storageKinds = {
  /** Subject `cluster`: the largest and the most numerous. The totals are of all resources. */
  'stored-resources': z.object({ resources: z.array(stored), count: z.number(), bytes: maybe }),
};

const families = [
  'apiserver_resource_objects',
  'apiserver_storage_objects',
  'apiserver_resource_size_estimate_bytes',
] as const;
const kept = 15;

/** -1 stands for an error, and for the size of a resource with no watch cache, such as Events. */
function byResource(samples: Sample[]): Map<string, number> {
  const known = samples.filter(({ labels, value }) => labels.resource && value >= 0);
  return new Map(
    known.map(({ labels, value }) => [[labels.resource, labels.group].filter(Boolean).join('.'), value]),
  );
}

export const storageMapping: Mapping = {
  server: 'apiserver',
  families,
  clusterWide: true,
  map: (samples) => {
    const page = new Metrics<(typeof families)[number]>(samples);
    const counts = byResource([
      ...page.series('apiserver_storage_objects'),
      ...page.series('apiserver_resource_objects'),
    ]);
    const sizes = byResource(page.series('apiserver_resource_size_estimate_bytes'));
    const all = [...new Set([...counts.keys(), ...sizes.keys()])].map((resource): Stored => ({
      resource,
      count: counts.get(resource) ?? null,
      bytes: sizes.get(resource) ?? null,
    }));
    const top = (field: 'count' | 'bytes'): Stored[] =>
      all
        .filter((it) => it[field])
        .sort((a, b) => (b[field] ?? 0) - (a[field] ?? 0))
        .slice(0, kept);
    const resources = [...new Set([...top('bytes'), ...top('count')])];
    const totals = { count: sum([...counts.values()]), bytes: sum([...sizes.values()]) || null };
    return { 'stored-resources': resources.length > 0 ? { resources, ...totals } : null };
  },
};
