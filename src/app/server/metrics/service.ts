import type { HistoryHealth } from '../../../outputs/history/types.ts';
import type { ProbeOutcome } from '../../../core/round.ts';
import type { ClusterState } from '../cluster-state.ts';
import { reported, seconds } from '../../../core/metric.ts';
import type { Metric, MetricValue } from '../../../core/metric.ts';

export interface Scrape {
  cluster: ClusterState;
  history: HistoryHealth;
  reloadFailed: boolean;
}

function own(name: string, help: string, read: (scrape: Scrape) => MetricValue): Metric<Scrape> {
  return reported(name, help, [], (scrape) => [[{}, read(scrape)]]);
}

function probe(
  name: string,
  help: string,
  read: (outcome: ProbeOutcome) => MetricValue,
  leavesWhenStale = true,
): Metric<Scrape> {
  return reported(name, help, ['probe'], ({ cluster: { round, stale } }) =>
    round && !(leavesWhenStale && stale)
      ? round.probes.map((outcome) => [{ probe: outcome.name }, read(outcome)])
      : [],
  );
}

export const serviceMetrics: Metric<Scrape>[] = [
  probe('probe_success', "Whether the probe's latest run got every answer", (p) => p.success),
  probe('probe_duration_seconds', "How long the probe's latest run took", (p) => seconds(p.durationMs)),
  probe(
    'probe_last_success_timestamp_seconds',
    'When the probe last succeeded',
    (p) => seconds(p.lastSuccessAt),
    false,
  ),

  own('last_round_timestamp_seconds', 'When the latest round ended', (s) =>
    seconds(s.cluster.round?.input.now),
  ),
  own(
    'round_stale',
    "Whether the latest round is overdue, so that the cluster's series have left the scrape",
    (s) => s.cluster.stale,
  ),
  own('round_duration_seconds', 'How long the latest round took', (s) => seconds(s.cluster.roundMs)),
  own('round_interval_seconds', 'The time between rounds', (s) => seconds(s.cluster.intervalMs)),
  own('rounds_total', 'Rounds done', (s) => s.cluster.rounds),
  own('rounds_skipped_total', 'Turns that passed while a round was still running', (s) => s.cluster.skipped),

  own('history_up', 'Whether rounds are being stored', (s) => s.history.problem === null),
  own('history_rounds_stored_total', 'Rounds that history has committed', (s) => s.cluster.stored),
  own('history_last_stored_timestamp_seconds', 'Time of the latest round that history has committed', (s) =>
    seconds(s.cluster.lastStoredAt),
  ),
  own('history_size_bytes', 'Size of the history file, which all clusters share', (s) => s.history.sizeBytes),
  own(
    'config_last_reload_successful',
    '0 if the latest SIGHUP found a bad config and kept the old one',
    (s) => !s.reloadFailed,
  ),
];
