import type { Signal } from '../../core/view.ts';
import type { ClusterReport } from '../../core/report.ts';
import { listed } from '../../features/features.ts';
import { number } from '../../core/format.ts';

export type Reading = [signal: string, subject: string, value: number];

/** History works this one out itself, from two rounds. */
const writes: Signal = {
  name: 'writesPerSecond',
  read: () => [],
  keep: 'mean',
  chart: { title: 'Writes a second', format: number, floor: 10, further: true },
};

export const signals: readonly Signal[] = [...listed((feature) => feature.signals), writes];
const kept = new Map(signals.map(({ name, keep }) => [name, keep]));

/** What one round adds to the charts. */
export function readingsOf(report: ClusterReport, writesPerSecond: number | null): Reading[] {
  const values = signals.flatMap(({ name, read }) =>
    read(report).map((reading) => [name, ...reading] as const),
  );
  return [...values, [writes.name, report.name, writesPerSecond] as const].flatMap(
    ([name, subject, value]): Reading[] =>
      typeof value === 'number' && Number.isFinite(value) ? [[name, subject, value]] : [],
  );
}

/** A point of one series: its value, and how many readings went into it. */
export type Point = [signal: string, subject: string, value: number, readings: number];

export function merge(points: Point[], readings: Reading[]): Point[] {
  const merged = new Map(points.map((point) => [`${point[0]} ${point[1]}`, point]));
  for (const [signal, subject, value] of readings) {
    const key = `${signal} ${subject}`;
    const [, , old, count] = merged.get(key) ?? [signal, subject, value, 0];
    // Six digits are more than a chart shows, and make a row half the size.
    merged.set(key, [signal, subject, Number(combine(signal, old, count, value).toPrecision(6)), count + 1]);
  }
  return [...merged.values()];
}

function combine(signal: string, old: number, count: number, value: number): number {
  if (kept.get(signal) === 'mean') return old + (value - old) / (count + 1);
  return kept.get(signal) === 'lowest' ? Math.min(old, value) : Math.max(old, value);
}
