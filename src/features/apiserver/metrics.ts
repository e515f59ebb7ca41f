import type { ApiServerFacts } from '../../core/facts.ts';
import { each, epochSeconds, oneOf, reported, seconds } from '../../core/metric.ts';
import type { Metric } from '../../core/metric.ts';

const apiServerStates: ApiServerFacts['state'][] = ['up', 'not-ready', 'down', 'unknown'];

const api = each((report) => report.apiServers, { apiserver: (s) => s.subject });

const isUp = ({ state }: ApiServerFacts): boolean | null => (state === 'unknown' ? null : state === 'up');

export const apiServerSeries: Metric[] = [
  api('apiserver_up', '1 if it is ready, 0 if not ready or down; absent if it could not be asked', isUp),
  reported(
    'apiserver_state',
    "1 for the API server's state: up, not-ready, down or unknown",
    ['apiserver', 'state'],
    (r) => r.apiServers.flatMap((s) => oneOf('state', apiServerStates, s.state, { apiserver: s.subject })),
  ),
  api('apiserver_reads', 'Small reads tried in the window', (s) => s.reads?.count),
  api('apiserver_reads_failed', 'Reads in the window that failed', (s) => s.reads?.failed),
  api('apiserver_reads_slow', 'Reads in the window that failed or were slow', (s) => s.reads?.slow),
  api('apiserver_read_p50_seconds', 'Median of the answered reads in the window', (s) =>
    seconds(s.reads?.p50Ms),
  ),
  api('apiserver_read_max_seconds', 'Longest answered read in the window', (s) => seconds(s.reads?.maxMs)),
  api('apiserver_restarts_total', 'Restarts of its pod, as kubectl shows them', (s) => s.restartsTotal),
  api('apiserver_start_timestamp_seconds', 'When it started', (s) => epochSeconds(s.startedAt)),
  reported(
    'apiserver_last_restart_timestamp_seconds',
    'When it last restarted, and why',
    ['apiserver', 'reason'],
    (r) =>
      r.apiServers.map((s) => [
        { apiserver: s.subject, reason: s.lastRestartReason ?? '' },
        epochSeconds(s.lastRestartAt),
      ]),
  ),
];
