import { phases } from '../../core/connection.ts';
import { each, reported, seconds } from '../../core/metric.ts';
import type { Metric, MetricSample } from '../../core/metric.ts';

const route = each((report) => report.routes, { to: (it) => it.to, subject: (it) => it.subject });

export const routeMetrics: Metric[] = [
  route('connections', 'New connections tried in the window', (it) => it.connections + it.notStarted),
  route('connections_failed', 'Those that failed', (it) => it.failed + it.notStarted),
  route('connections_slow', 'Those that were answered slowly', (it) => it.slow),
  route('connections_lost_first_packet', 'Those whose first packet had to be sent again', (it) => it.lost),
  reported(
    'connection_phase_p50_seconds',
    'Median of each phase: dns, proxy, connect, tls or firstByte',
    ['to', 'subject', 'phase'],
    (report) =>
      report.routes.flatMap(({ to, subject, phaseMs }) =>
        phases.map((phase): MetricSample => [{ to, subject, phase }, seconds(phaseMs[phase])]),
      ),
  ),
];
