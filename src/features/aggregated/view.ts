import { list } from '../../core/format.ts';
import { each } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import { notApplicable } from '../../core/table.ts';
import type { Cell } from '../../core/table.ts';
import type { Section } from '../../core/view.ts';

const mostShown = 100;

export function aggregatedSection({ apiServices }: ClusterReport): Section {
  const rows = apiServices
    .slice(0, mostShown)
    .map(({ name, service, available, reason, unreachableFrom }): Cell[] => [
      name,
      service,
      available ? 'yes' : { text: reason ? `no: ${reason}` : 'no', tone: 'warning' },
      available ? notApplicable : list(unreachableFrom) || null,
    ]);
  const table = { head: ['APIService', 'Service', 'Available', 'Fails on'], rows };
  return {
    id: 'aggregated',
    title: 'Aggregated APIs',
    blocks: [{ only: 'page', label: 'Aggregated APIs', table }],
  };
}

const apiService = each((report) => report.apiServices.slice(0, mostShown), {
  apiservice: ({ name }) => name,
});

export const aggregatedMetrics: Metric[] = [
  apiService(
    'apiservice_available',
    '1 if every API server reaches the aggregated API, else 0',
    (it) => it.available,
  ),
];
