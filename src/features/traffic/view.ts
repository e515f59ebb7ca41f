import { shareOf } from '../../core/figure.ts';
import { millis, number, percent } from '../../core/format.ts';
import { each, ratio, reported, seconds } from '../../core/metric.ts';
import type { Metric, MetricSample } from '../../core/metric.ts';
import type { ClusterReport } from '../../core/report.ts';
import { flagged } from '../../core/table.ts';
import { signalsOf } from '../../core/view.ts';
import type { Section, Signal } from '../../core/view.ts';
import { known } from '../../core/words.ts';
import type { TrafficFacts } from './measure.ts';
import { timePhrase } from './rules.ts';

export function trafficSection(cluster: ClusterReport): Section {
  const rows = cluster.traffic.map(({ subject, count, meanMs, slow, failed, time, untimed }) => [
    subject,
    number(count),
    known(meanMs, millis),
    untimed ? null : flagged(number(slow), cluster, ['apiserver-requests-slow'], [subject]),
    flagged(number(failed), cluster, ['apiserver-requests-failing'], [subject]),
    known(time, timePhrase),
  ]);
  const head = ['API server', 'Requests', 'Mean', 'Slow', 'Failed', 'Time goes to'];
  const blocks = rows.length > 0 ? [{ label: 'Requests by API server', table: { head, rows } }] : [];
  return { id: 'traffic', title: 'Real traffic', blocks };
}

const servers = (report: ClusterReport): TrafficFacts[] => report.traffic;
const gauge = each(servers, { apiserver: (it) => it.subject });

export const trafficMetrics: Metric[] = [
  gauge(
    'apiserver_requests',
    "All clients' requests in the window, without watches and other long calls",
    (it) => it.count,
  ),
  gauge('apiserver_requests_slow', 'Of those, the ones that took longer than Kubernetes allows', (it) =>
    it.untimed ? null : it.slow,
  ),
  gauge('apiserver_requests_failed', 'Of those, the ones answered with 5xx or 429', (it) => it.failed),
  gauge('apiserver_request_mean_seconds', 'Their mean time', (it) => seconds(it.meanMs)),
  reported(
    'apiserver_request_time_ratio',
    'The share of their time in etcd, queue, admission and rest',
    ['apiserver', 'part'],
    (report) =>
      servers(report).flatMap(({ subject, time }) =>
        Object.entries(time ?? {}).map(([part, share]): MetricSample => [
          { apiserver: subject, part },
          ratio(share),
        ]),
      ),
  ),
];

const signal = signalsOf(servers, ({ subject }) => subject, 'apiServerDown');
const slowShare = ({ untimed, slow, count }: TrafficFacts): number | null =>
  untimed ? null : shareOf(slow, count);

export const trafficSignals: Signal[] = [
  signal('requestMeanMs', (it) => it.meanMs, 'Real requests, mean', millis, 50),
  signal('requestSlowPercent', slowShare, 'Slow requests of clients', percent, 2, 'further'),
  signal('requestFailedPercent', (it) => shareOf(it.failed, it.count), 'Failed requests', percent, 5),
];
