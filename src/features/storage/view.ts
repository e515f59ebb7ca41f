import { bytes, number } from '../../core/format.ts';
import { each, type Metric } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import type { Section } from '../../core/view.ts';
import { known } from '../../core/words.ts';
import type { ResourceFacts } from './measure.ts';

/** The largest, and the most numerous of the others, among which are those of unknown size. */
function leading({ storage }: ClusterReport): ResourceFacts[] {
  const all = storage?.resources ?? [];
  const others = all.slice(6).sort((a, b) => (b.count ?? 0) - (a.count ?? 0));
  return [...all.slice(0, 6), ...others.slice(0, 4)];
}

function growth({ bytesPerHour, countPerHour }: ResourceFacts): string | null {
  return known(bytesPerHour, bytes) ?? known(countPerHour, (count) => `${number(count)} objects`);
}

export function storageSection(cluster: ClusterReport): Section {
  const shown = leading(cluster);
  const sized = shown.some((it) => it.bytes !== null);
  const grown = shown.some((it) => growth(it) !== null);
  const table = {
    head: ['Resource', 'Objects', ...(sized ? ['Size'] : []), ...(grown ? ['Growth an hour'] : [])],
    rows: shown.map((it) => [
      it.resource,
      known(it.count, number),
      ...(sized ? [known(it.bytes, bytes)] : []),
      ...(grown ? [growth(it)] : []),
    ]),
    notes: [
      sized
        ? 'Sizes are estimates, without old revisions.'
        : 'The API server gives only counts; sizes need Kubernetes 1.34.',
    ],
  };
  return {
    id: 'storage',
    title: 'What fills etcd',
    blocks: [{ only: 'page', label: 'Stored objects by resource', table }],
  };
}

const resource = each(leading, { resource: (it) => it.resource });

export const storageMetrics: Metric[] = [
  resource(
    'resource_size_bytes',
    'Estimated size in etcd of the ten leading resources; needs Kubernetes 1.34',
    (it) => it.bytes,
  ),
  resource('resource_objects', 'Stored objects of the ten leading resources', (it) => it.count),
];
