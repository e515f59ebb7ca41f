import { Counter, Gauge, Registry } from 'prom-client';
import type { Metric } from '../../../core/metric.ts';
import type { Scrape } from './service.ts';
import { metrics } from './table.ts';

export const metricsType: string = Registry.PROMETHEUS_CONTENT_TYPE;

/** A fresh registry each time, so that no series can outlive what it measured. */
export function renderMetrics(scrapes: Scrape[]): Promise<string> {
  const registry = new Registry();
  for (const metric of metrics) register(registry, metric, scrapes);
  return registry.metrics();
}

function register(
  registry: Registry,
  { name, help, labels, samples }: Metric<Scrape>,
  scrapes: Scrape[],
): void {
  const measured = scrapes.flatMap((scrape) =>
    samples(scrape).flatMap(([own, reading]) => {
      const value = Number(reading ?? NaN);
      return Number.isFinite(value) ? [{ series: { cluster: scrape.cluster.name, ...own }, value }] : [];
    }),
  );
  if (measured.length === 0) return;

  const options = { name, help, labelNames: ['cluster', ...labels], registers: [registry] };
  if (name.endsWith('_total')) {
    const counter = new Counter(options);
    // A negative count can only come from a garbled source, and prom-client throws on one.
    for (const { series, value } of measured) if (value >= 0) counter.inc(series, value);
  } else {
    const gauge = new Gauge(options);
    for (const { series, value } of measured) gauge.set(series, value);
  }
}
