import type { Signal } from '../../core/view.ts';

export type Reading = [signal: string, subject: string, value: number, keep?: Signal['keep']];

/** A point of one series: its value, and how many readings went into it. */
export type Point = [signal: string, subject: string, value: number, readings: number];

export function merge(points: Point[], readings: Reading[]): Point[] {
  const merged = new Map(points.map((point) => [`${point[0]} ${point[1]}`, point]));
  for (const [signal, subject, value, keep] of readings) {
    const key = `${signal} ${subject}`;
    const [, , old, count] = merged.get(key) ?? [signal, subject, value, 0];
    // Six digits are more than a chart shows, and make a row half the size.
    merged.set(key, [signal, subject, Number(combine(keep, old, count, value).toPrecision(6)), count + 1]);
  }
  return [...merged.values()];
}

function combine(keep: Signal['keep'], old: number, count: number, value: number): number {
  if (keep === 'mean') return old + (value - old) / (count + 1);
  return keep === 'lowest' ? Math.min(old, value) : Math.max(old, value);
}
