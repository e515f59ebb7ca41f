import type { ClusterReport } from '../../diagnosis/report.ts';
import type { HistoryHealth } from '../../history/types.ts';
import type { ClusterState } from '../cluster-state.ts';

/** Null and undefined mean not measured, and leave the scrape. */
export type Reading = number | boolean | null | undefined;
export type Labels = Record<string, string>;
export type Sample = [Labels, Reading];

export interface Scrape {
  cluster: ClusterState;
  history: HistoryHealth;
  reloadFailed: boolean;
}

export interface Metric {
  /** One that ends in `_total` is a counter; any other is a gauge. */
  name: string;
  help: string;
  /** Besides `cluster`, which every series has. */
  labels: string[];
  samples: (scrape: Scrape) => Sample[];
}

export function metric(name: string, help: string, labels: string[], samples: Metric['samples']): Metric {
  return { name: `planeprobe_${name}`, help, labels, samples };
}

/** A metric about the cluster itself. It leaves the scrape when the latest round is stale. */
export function reported(
  name: string,
  help: string,
  labels: string[],
  samples: (report: ClusterReport) => Sample[],
): Metric {
  return metric(name, help, labels, ({ cluster: { round, stale } }) =>
    round && !stale ? samples(round.report) : [],
  );
}

type Read<T, V> = (item: T) => V;
export type Line<T> = (name: string, help: string, read: Read<T, Reading>) => Metric;

/** Makes table lines that have one series for each item of a list in the report. */
export function each<T>(items: Read<ClusterReport, T[]>, labels: Record<string, Read<T, string>>): Line<T> {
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
): Sample[] {
  return states.map((candidate) => [{ ...labels, [label]: candidate }, candidate === state]);
}

function divided(by: number): Read<number | null | undefined, Reading> {
  return (value) => (typeof value === 'number' ? value / by : null);
}

export const seconds = divided(1000);
export const ratio = divided(100);
export const bytesOfBits = divided(8);

export function timestamp(time: string | null): Reading {
  return time === null ? null : Date.parse(time) / 1000;
}
