import type { Metric } from '../../../core/metric.ts';
import type { Scrape } from './service.ts';
import { metrics } from './table.ts';

export const metricsType = 'text/plain; version=0.0.4; charset=utf-8';

const escapes: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '"': '\\"' };
const [inHelp, inLabel] = [/[\\\n]/g, /[\\\n"]/g];

function escaped(text: string, special: RegExp): string {
  return text.search(special) < 0 ? text : text.replace(special, (char) => escapes[char] ?? char);
}

/** From the latest rounds alone, so that no series can outlive what it measured. */
export function renderMetrics(scrapes: Scrape[]): string {
  return metrics.map((metric) => familyOf(metric, scrapes)).join('');
}

function familyOf({ name, help, samples }: Metric<Scrape>, scrapes: Scrape[]): string {
  const isCounter = name.endsWith('_total');
  // Prometheus refuses a series that comes twice.
  const values = new Map<string, number>();
  for (const scrape of scrapes) {
    const cluster = `cluster="${escaped(scrape.cluster.name, inLabel)}"`;
    for (const [own, reading] of samples(scrape)) {
      const value = Number(reading ?? NaN);
      // A negative count can only come from a garbled source.
      if (!Number.isFinite(value) || (isCounter && value < 0)) continue;
      let labels = cluster;
      for (const label in own) labels += `,${label}="${escaped(own[label] ?? '', inLabel)}"`;
      values.set(labels, isCounter ? value + (values.get(labels) ?? 0) : value);
    }
  }
  if (values.size === 0) return '';
  let text = `# HELP ${name} ${escaped(help, inHelp)}\n# TYPE ${name} ${isCounter ? 'counter' : 'gauge'}\n`;
  values.forEach((value, labels) => (text += `${name}{${labels}} ${value}\n`));
  return text;
}
