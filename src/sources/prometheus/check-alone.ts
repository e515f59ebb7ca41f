import { explain } from '../../access/failure.ts';
import { openPrometheus } from '../../access/prometheus.ts';
import type { ClusterConfig, PrometheusConfig } from '../../core/config/schema.ts';
import type { DiagnosisInput } from '../../core/input.ts';
import type { Round } from '../../core/round.ts';
import { emptyTopology } from '../../core/topology.ts';
import { timestamp } from '../../core/words.ts';
import { diagnose } from '../../diagnosis/diagnose.ts';
import { nameOf, readCluster } from './read-cluster.ts';
import { lacking } from './readings.ts';
import { readUsualFigures } from './usual.ts';

/** The report that `check` would have given at that time, or now, from the Prometheus and no other access. */
export async function checkPrometheus(
  config: ClusterConfig,
  prometheus: PrometheusConfig,
  {
    at,
    windowMs = config.thresholds.windowSeconds * 1000,
  }: { at?: number | undefined; windowMs?: number | undefined },
): Promise<Round> {
  const now = at ?? Date.now();
  const access = openPrometheus(prometheus);
  const { topology, observations } = await readCluster(access, config, { at: now, windowMs, withTrend: true })
    .then(async ({ servers, ...found }) => {
      const usual = await readUsualFigures(access, servers, {
        at: now,
        windowMs,
        deadlineMs: prometheus.timeout,
      });
      return { ...found, observations: [...found.observations, ...usual] };
    })
    .catch((error: unknown) => ({
      topology: emptyTopology(config.name, 'live'),
      observations: lacking(
        ['prometheus'],
        { subject: 'cluster', source: 'prometheus', at: now },
        explain(error),
      ),
    }))
    .finally(access.close);
  const input: DiagnosisInput = {
    topology: {
      ...topology,
      cluster: config.name === 'default' ? topology.cluster : config.name,
      target: nameOf(config),
    },
    observations,
    previous: [],
    now,
    thresholds: { ...config.thresholds, windowSeconds: windowMs / 1000 },
  };
  const report = diagnose(input);
  const headline = at === undefined ? report.headline : `As of ${timestamp(at)}: ${report.headline}`;
  return { input, added: observations, report: { ...report, headline }, probes: [] };
}
