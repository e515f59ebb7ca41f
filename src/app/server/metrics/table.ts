import { listed } from '../../../features/features.ts';
import { diagnosisMetrics } from './diagnosis.ts';
import type { Metric } from '../../../core/metric.ts';
import { serviceMetrics } from './service.ts';
import type { Scrape } from './service.ts';

/** Every metric that can be exported. */
export const metrics: readonly Metric<Scrape>[] = [
  ...[...diagnosisMetrics, ...listed((feature) => feature.metrics)].map((it): Metric<Scrape> => ({
    ...it,
    samples: ({ cluster: { round, stale } }) => (round && !stale ? it.samples(round.report) : []),
  })),
  ...serviceMetrics,
];
