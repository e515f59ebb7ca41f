// Figures that are read from the series of a metrics page, whether it was scraped, pasted or queried.
import { z } from 'zod';
import { time } from './fields.ts';
import type { FigureTypes } from './figure.ts';
import { groupBy } from './group.ts';
import type { Mapping, Sample } from './mapping.ts';

/** The sum of some series. */
export interface Term {
  series: string;
  where?: Record<string, RegExp>;
  /** The label that splits it into parts, or several. */
  by?: string | readonly string[];
  /** Leaves out the parts that this other term has. */
  except?: Term;
  /** Is taken off the sum. */
  less?: Term;
  /** Of a histogram's count, only what took no longer than this edge, or only what took longer. */
  upTo?: number;
  over?: number;
}

/**
 * - `gauge`: as it stands, or as a share of `per`.
 * - `rate`: its growth in a second.
 * - `mean` and `share`: its growth for that of `per`.
 */
export interface SeriesSource {
  server: Mapping['server'];
  shape: 'gauge' | 'rate' | 'mean' | 'share';
  of: Term;
  per?: Term;
  scale: number;
  /** Of a share that is seldom above 0: a part is kept only from its first event on, and is 0 while nothing is asked. */
  sparse?: true;
}

type Narrowing = Omit<Term, 'series'>;
type Sources = Record<'gauge' | 'rate' | 'busy', (series: string, narrowing?: Narrowing) => SeriesSource> & {
  /** Of a histogram in seconds, in milliseconds. */
  mean: (family: string, narrowing?: Narrowing) => SeriesSource;
  /** In percent: of two gauges, and of two counters. */
  level: (used: string, most: string) => SeriesSource;
  share: (of: Term, per: Term) => SeriesSource;
  sparseShare: (of: Term, per: Term) => SeriesSource;
};

export function seriesOf(server: Mapping['server']): Sources {
  return {
    gauge: (series, narrowing) => ({ server, shape: 'gauge', of: { series, ...narrowing }, scale: 1 }),
    rate: (series, narrowing) => ({ server, shape: 'rate', of: { series, ...narrowing }, scale: 1 }),
    busy: (series, narrowing) => ({ server, shape: 'rate', of: { series, ...narrowing }, scale: 100 }),
    mean: (family, narrowing) => ({
      server,
      shape: 'mean',
      of: { series: `${family}_sum`, ...narrowing },
      per: { series: `${family}_count`, ...narrowing },
      scale: 1000,
    }),
    level: (used, most) => ({
      server,
      shape: 'gauge',
      of: { series: used },
      per: { series: most },
      scale: 100,
    }),
    share: (of, per) => ({ server, shape: 'share', of, per, scale: 100 }),
    sparseShare: (of, per) => ({ server, shape: 'share', of, per, scale: 100, sparse: true }),
  };
}

/** By figure and then by part: `of` and `per`, as the page gave them. */
const page = z.object({
  startedAt: time.nullable(),
  figures: z.record(z.string(), z.record(z.string(), z.tuple([z.number(), z.number()]))),
});
export type SeriesPage = z.infer<typeof page>;

/** The subject is an API server's or a member's ID, or a host's address. */
export const seriesKinds = {
  'apiserver-series': page,
  'etcd-series': page,
  'node-series': page,
  /** By figure and then by part: its usual value, by the past that a Prometheus holds. `peer` is the kind of server. */
  'usual-figures': z.record(z.string(), z.record(z.string(), z.number())),
};

declare module './registry.ts' {
  interface Kinds extends Readonly<typeof seriesKinds> {}
}

/** Bounds an observation, whatever labels a cluster has. */
export const mostParts = 50;
const started = 'process_start_time_seconds';

type Index = Map<string, Sample[]>;

function partOf(labels: Sample['labels'], by: Term['by']): string {
  if (by === undefined) return '';
  if (typeof by === 'string') return labels[by] ?? '';
  return by
    .map((label) => labels[label])
    .filter(Boolean)
    .join(' ');
}

function sums(index: Index, series: string, { where = {}, by }: Term, edge?: number): Map<string, number> {
  let samples = index.get(series) ?? [];
  if (edge !== undefined) samples = samples.filter(({ labels }) => Number(labels.le) === edge);
  for (const [label, pattern] of Object.entries(where))
    samples = samples.filter(({ labels }) => pattern.test(labels[label] ?? ''));
  const totals = new Map<string, number>();
  samples.forEach(({ labels, value }) => {
    const part = partOf(labels, by);
    totals.set(part, (totals.get(part) ?? 0) + value);
  });
  return totals;
}

function bucketsOf({ series }: Term): string {
  return series.replace(/_count$/, '_bucket');
}

function totalsOf(index: Index, term: Term): Map<string, number> {
  const edge = term.upTo ?? term.over;
  const totals = sums(index, edge === undefined ? term.series : bucketsOf(term), term, edge);
  if (term.over !== undefined) {
    const counts = sums(index, term.series, term);
    for (const [part, quick] of totals) totals.set(part, (counts.get(part) ?? quick) - quick);
  }
  for (const [part, amount] of term.less ? totalsOf(index, term.less) : [])
    if (totals.has(part)) totals.set(part, (totals.get(part) ?? 0) - amount);
  if (term.except) for (const part of totalsOf(index, term.except).keys()) totals.delete(part);
  return totals;
}

function partsOf(index: Index, { of, per, shape, sparse }: SeriesSource): Record<string, [number, number]> {
  const amounts = totalsOf(index, of);
  if (sparse && amounts.size === 0) return {};
  const wholes = per && totalsOf(index, per);
  // A counter of errors appears with the first one.
  const isErrors = shape === 'share' && of.over === undefined && of.by === per?.by;
  const parts = isErrors && wholes && !sparse ? [...wholes.keys()] : [...amounts.keys()];
  const entries = parts.map((part): [string, [number, number]] => {
    const whole = wholes ? (wholes.get(part) ?? wholes.get('') ?? 0) : 1;
    return [part, [amounts.get(part) ?? 0, whole]];
  });
  return Object.fromEntries(entries.sort(([, a], [, b]) => b[0] - a[0]).slice(0, mostParts));
}

function termsOf({ of, per }: SeriesSource): Term[] {
  return [of, per, of.except, of.less].filter((term) => term !== undefined);
}

/** The one mapping that reads all of a server's figures. */
export function seriesMapping(server: Mapping['server'], figures: FigureTypes): Mapping {
  const own = Object.entries(figures).flatMap(([name, { from }]) =>
    'server' in from && from.server === server ? { name, from } : [],
  );
  const terms = own.flatMap(({ from }) => termsOf(from));
  const edges: Record<string, number[]> = {};
  const families = terms.map((term) => {
    const edge = term.upTo ?? term.over;
    if (edge === undefined) return term.series;
    const family = term.series.replace(/_count$/, '');
    edges[family] = [...(edges[family] ?? []), edge];
    return family;
  });
  const labels = terms.flatMap(({ where = {}, by = [] }) => [Object.keys(where), by].flat());
  // A histogram with edges brings its sum and count, which a Prometheus would otherwise give twice.
  const needed = families.filter(
    (family) => family in edges || !(family.replace(/_(?:sum|count)$/, '') in edges),
  );
  return {
    server,
    families: [...new Set([...(server === 'node' ? [] : [started]), ...needed])],
    edges,
    by: [...new Set(labels)],
    map: (samples) => {
      const index: Index = groupBy(samples, ({ name }) => name);
      const read = own.map(({ name, from }) => [name, partsOf(index, from)] as const);
      const found = read.filter(([, parts]) => Object.keys(parts).length > 0);
      const second = server === 'node' ? undefined : index.get(started)?.[0]?.value;
      const startedAt =
        second !== undefined && second > 0 && second < 1e11 ? Math.round(second * 1000) : null;
      const value = found.length > 0 ? { startedAt, figures: Object.fromEntries(found) } : null;
      return { [`${server}-series`]: value };
    },
  };
}
