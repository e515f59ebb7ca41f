import type { ClusterReport } from './report.ts';

/** Null and undefined mean not measured, and leave the scrape. */
export type MetricValue = number | boolean | null | undefined;
export type Labels = Record<string, string>;
export type MetricSample = [Labels, MetricValue];

export interface Metric<Source = ClusterReport> {
  /** One that ends in `_total` is a counter; any other is a gauge. */
  name: string;
  help: string;
  /** Besides `cluster`, which every series has. */
  labels: string[];
  samples: (source: Source) => MetricSample[];
}

/** A metric about the cluster. It leaves the scrape when the latest round is stale. */
export function reported<Source = ClusterReport>(
  name: string,
  help: string,
  labels: string[],
  samples: Metric<Source>['samples'],
): Metric<Source> {
  return { name: `planeprobe_${name}`, help, labels, samples };
}

type Read<T, V> = (item: T) => V;
type MetricMaker<T> = (name: string, help: string, read: Read<T, MetricValue>) => Metric;

/** Makes table lines that have one series for each item of a list in the report. */
export function each<T>(
  items: Read<ClusterReport, T[]>,
  labels: Record<string, Read<T, string>>,
): MetricMaker<T> {
  const labelsOf = (item: T): Labels =>
    Object.fromEntries(Object.entries(labels).map(([label, read]) => [label, read(item)]));
  return (name, help, read) =>
    reported(name, help, Object.keys(labels), (report) =>
      items(report).map((item) => [labelsOf(item), read(item)]),
    );
}

/** One series for each possible state: 1 for the present one and 0 for the others. */
export function oneOf(
  label: string,
  states: readonly string[],
  state: string,
  labels: Labels = {},
): MetricSample[] {
  return states.map((candidate) => [{ ...labels, [label]: candidate }, candidate === state]);
}

function divided(by: number): Read<number | null | undefined, MetricValue> {
  return (value) => (typeof value === 'number' ? value / by : null);
}

export const seconds = divided(1000);
export const ratio = divided(100);
export const bytesOfBits = divided(8);

export function epochSeconds(time: string | null): MetricValue {
  return time === null ? null : Date.parse(time) / 1000;
}
