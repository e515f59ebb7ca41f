import type { Histogram, Reads } from './fields.ts';
import type { DiskLatency, ReadLatency } from './facts.ts';
import { highest, median, rounded, sum } from './numbers.ts';

interface Sample<V> {
  to: number;
  value: V;
}

/** Each sample with the one before it. */
export function steps<T>(samples: readonly T[]): [T, T][] {
  return samples.slice(1).map((after, index) => [samples[index] as T, after]);
}

/** Start times are derived from the boot time, which wobbles by whole seconds as the clock is adjusted. */
const wobbleMs = 2000;

function startOf(value: unknown): number | null {
  const startedAt = (value as { startedAt?: unknown } | null)?.startedAt;
  return typeof startedAt === 'number' ? startedAt : null;
}

export function restarted(before: object, after: object): boolean {
  const from = startOf(before);
  const to = startOf(after);
  return from !== null && to !== null && Math.abs(to - from) > wobbleMs;
}

/** How many new processes these readings show. They are sorted, since servers behind one address may answer in turn. */
export function restartsAmong(samples: readonly Sample<object>[]): number {
  const runs = samples.map(({ value }) => value).sort((a, b) => (startOf(a) ?? 0) - (startOf(b) ?? 0));
  return steps(runs).filter(([before, after]) => restarted(before, after)).length;
}

/**
 * Whether the later reading's counters tell what happened since the earlier one: it is the same process, or one that
 * started in between. Behind a load balancer it may be another server, whose counters cover its whole life.
 */
export function comparable(before: Sample<unknown>, after: Sample<unknown>): boolean {
  const from = startOf(before.value);
  const to = startOf(after.value);
  if (from === null || to === null) return true;
  if (Math.abs(to - from) <= wobbleMs) return Math.round(to - from) % 1000 === 0;
  return to > from && to >= before.to - wobbleMs;
}

export interface Increase {
  amount: number;
  seconds: number;
}

/** How much a counter grew. One that fell, or whose process restarted, counted from zero again. */
export function increase<V extends object>(
  samples: readonly Sample<V>[],
  pick: (value: V) => number | null | undefined,
): Increase | null {
  let amount = 0;
  let ms = 0;
  let from: ReturnType<typeof pick>;
  // This runs thousands of times in a round, and unoptimised under `serve`, so it builds no pairs.
  samples.forEach((after, index) => {
    const to = pick(after.value);
    const before = index > 0 ? samples[index - 1] : undefined;
    if (before && typeof from === 'number' && typeof to === 'number' && comparable(before, after)) {
      amount += to < from || restarted(before.value, after.value) ? to : to - from;
      ms += after.to - before.to;
    }
    from = to;
  });
  return ms > 0 ? { amount, seconds: ms / 1000 } : null;
}

export function perSecond(grown: Increase | null, scale = 1): number | null {
  return grown && rounded((grown.amount / grown.seconds) * scale);
}

export function quantileMs({ count, buckets }: Histogram, share: number): number | null {
  const rank = count * share;
  const index = buckets.findIndex(([, seen]) => seen >= rank);
  const [edge, seen] = buckets[index] ?? buckets.at(-1) ?? [];
  if (count === 0 || edge === undefined || seen === undefined) return null;
  if (index < 0) return edge * 1000;
  const [lowerEdge, lowerSeen] = buckets[index - 1] ?? [0, 0];
  return rounded((lowerEdge + ((edge - lowerEdge) * (rank - lowerSeen)) / (seen - lowerSeen)) * 1000);
}

export function diskLatency<V extends object>(
  samples: readonly Sample<V>[],
  pick: (value: V) => Histogram | null,
  limitMs: number,
): DiskLatency | null {
  const grown: Histogram = { count: 0, sum: 0, buckets: [] };
  let measured = false;
  for (const [before, after] of steps(samples)) {
    const [earlier, later] = [pick(before.value), pick(after.value)];
    if (!earlier || !later || !comparable(before, after)) continue;
    const base = later.count < earlier.count || restarted(before.value, after.value) ? undefined : earlier;
    measured = true;
    grown.count += later.count - (base?.count ?? 0);
    grown.sum += later.sum - (base?.sum ?? 0);
    grown.buckets = later.buckets.map(([edge, seen], index) => [
      edge,
      (grown.buckets[index]?.[1] ?? 0) + seen - (base?.buckets[index]?.[1] ?? 0),
    ]);
  }
  if (!measured) return null;
  const [, quick = grown.count] = grown.buckets.find(([edge]) => edge * 1000 >= limitMs / 2) ?? [];
  return {
    count: grown.count,
    meanMs: grown.count > 0 ? rounded((grown.sum / grown.count) * 1000) : null,
    p50Ms: quantileMs(grown, 0.5),
    p99Ms: quantileMs(grown, 0.99),
    slow: grown.count - quick,
  };
}

export function readLatency(rounds: readonly Sample<Reads>[], limitMs: number): ReadLatency | null {
  const ms = rounds.flatMap(({ value }) => value.ms);
  const failed = sum(rounds.map(({ value }) => value.failed));
  if (ms.length + failed === 0) return null;
  const slow = failed + ms.filter((took) => took > limitMs).length;
  return { count: ms.length + failed, failed, p50Ms: median(ms), maxMs: highest(ms), slow };
}
