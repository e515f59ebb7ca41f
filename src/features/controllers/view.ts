import { number } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import { each, epochSeconds } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import { flagged, notApplicable } from '../../core/table.ts';
import type { Section } from '../../core/view.ts';
import { known, when } from '../../core/words.ts';
import type { LeaseFacts } from './measure.ts';

const leaderOf = ({ state, holder }: LeaseFacts): string =>
  state !== 'lapsed' && holder ? holder : 'nobody';

export function controllersSection(cluster: ClusterReport): Section {
  const rows = cluster.controllers.map(({ name, lease, pods }) => [
    name,
    flagged(known(lease, leaderOf), cluster, ['controller-down'], [name]),
    known(lease, (it) => when(it.renewedAt, cluster)),
    flagged(known(lease?.changes, number), cluster, ['controller-lease-lost'], [name]),
    pods.length > 0 ? number(sum(pods.map(({ restarts }) => restarts))) : notApplicable,
  ]);
  const head = ['', 'Leader', 'Renewed', 'Changes in 30 min', 'Restarts'];
  const blocks = rows.length > 0 ? [{ label: 'Leases and restarts', table: { head, rows } }] : [];
  return { id: 'controllers', title: 'Controllers', blocks };
}

const controller = each((report) => report.controllers, { controller: (it) => it.name });
const pod = each((report) => report.controllers.flatMap(({ pods }) => pods), {
  controller: (it) => it.component,
  host: (it) => it.node,
});

export const controllerMetrics: Metric[] = [
  controller(
    'controller_up',
    '1 if its lease is renewed, 0 if that has lapsed; absent without leader election',
    ({ lease }) => (lease && lease.state !== 'late' ? lease.state === 'held' : null),
  ),
  controller('controller_lease_renewed_timestamp_seconds', 'When its lease was last renewed', ({ lease }) =>
    epochSeconds(lease?.renewedAt ?? null),
  ),
  controller(
    'controller_lease_changes_total',
    'How often its lease has changed hands',
    ({ lease }) => lease?.changesTotal,
  ),
  pod('controller_restarts_total', 'Restarts of its pod, as kubectl shows them', (it) => it.restarts),
];
