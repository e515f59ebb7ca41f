import type { Series } from '../../access/access.ts';
import { matching } from '../../core/config/selector.ts';
import { applyMappings } from '../../core/mapping.ts';
import type { Mapping, Sample } from '../../core/mapping.ts';
import type { Kind, Missing, Observation } from '../../core/observation.ts';
import { listed } from '../../features/features.ts';
import { anyOf, select } from './look.ts';
import type { Look } from './look.ts';
import type { Target } from './targets.ts';

const mappings = listed((feature) => feature.mappings);
/** Says whose each series of an answer is. It also keeps `or`, which ignores names, from dropping any. */
const part = 'planeprobe_part';

/** As it stands in a URL. Proxies refuse long ones: nginx from 8 kB. */
const maxQueryLength = 3500;
const familiesPerSelector = 20;

function inGroups(families: readonly string[]): string[][] {
  const count = Math.ceil(families.length / familiesPerSelector);
  return Array.from({ length: count }, (_, index) => families.filter((_name, at) => at % count === index));
}

/** As few queries as give all these series. */
function joined(parts: string[]): string[] {
  const queries: string[] = [];
  for (const next of parts) {
    const longer = `${queries.at(-1) ?? ''} or ${next}`;
    const fits =
      queries.length > 0 && String(new URLSearchParams({ query: longer })).length <= maxQueryLength;
    if (fits) queries[queries.length - 1] = longer;
    else queries.push(next);
  }
  return queries;
}

/** The series of one mapping, summed by the Prometheus over every label that the mapping does not read. */
function queriesOf({ families, edges = {}, by }: Mapping, matchers: string[]): string[] {
  const whole = families.filter((family) => !edges[family]);
  const thinned = families.filter((family) => edges[family]);
  const selectors = [
    ...inGroups(whole).map((some) => [anyOf('__name__', some, '(_bucket|_sum|_count)?')]),
    ...inGroups(thinned).map((some) => [anyOf('__name__', some, '(_sum|_count)')]),
    // Prometheus 3 writes le="1" as le="1.0".
    ...thinned.map((family) => {
      const wanted = (edges[family] ?? []).map(String);
      return wanted.length > 0 && [matching('__name__', `${family}_bucket`), anyOf('le', wanted, '(\\.0)?')];
    }),
  ].flatMap((own) => (own ? select('', [...own, ...matchers]) : []));
  return selectors.map((one) => (by ? `sum by (${['__name__', 'le', ...by].join(',')}) (${one})` : one));
}

/** A query that is short enough to quote, and selects all the series that the mapping was given. */
function citeOf({ families }: Mapping, { matchers }: Target): string {
  const own = families.filter((family, _, all) => all.length < 3 || !family.startsWith('process_'));
  const cut = (words: number): string[] => [...new Set(own.map((it) => it.split('_', words).join('_')))];
  const names = [own, cut(3), cut(2)].find((some) => some.join().length < 80) ?? cut(1);
  return select('', [anyOf('__name__', names, '.*'), ...matchers]);
}

/**
 * The scrapes to read: the two ends of the window, and the one from which its last quarter counts, which tells
 * whether a fault goes on. They are asked for by their own times, since a range query would repeat or skip some.
 */
function timesOf({ at, windowMs }: Look, { good, intervalMs }: Target, trendMs = 0): number[] {
  const last = good.at(-1) ?? 0;
  const from = Math.min(at - windowMs - intervalMs, last - 1.5 * intervalMs);
  const inside = good.filter((time) => time > from);
  const first = inside.findLast((time) => time <= at - windowMs && time < last) ?? inside[0] ?? last;
  const recent = inside.findLast((time) => time <= last - windowMs / 4 + intervalMs / 2 && time < last);
  // The rules take one reading from before the window, so an older one would widen a window that begins late.
  const old = first <= at - windowMs ? good.find((time) => time >= at - trendMs) : undefined;
  return [...new Set([Math.min(old ?? first, first), first, Math.max(recent ?? first, first), last])];
}

export interface Request {
  queries: string[];
  /** The samples of one of the mappings among the answers, by their time. */
  samplesOf: (mapping: Mapping, answers: Series[]) => Map<number, Sample[]>;
}

/** The queries for all that these mappings read of one target. */
export function requestFor(wanted: Mapping[], { matchers }: Target): Request {
  const parts = wanted.flatMap((mapping) => queriesOf(mapping, matchers).map((text) => ({ mapping, text })));
  return {
    queries: joined(parts.map(({ text }, index) => `label_replace(${text},"${part}","${index}","","")`)),
    samplesOf(mapping, answers) {
      const byTime = new Map<number, Sample[]>();
      for (const series of answers.filter(({ labels }) => parts[Number(labels[part])]?.mapping === mapping)) {
        const { __name__: name = '', ...labels } = series.labels;
        for (const { at, value } of series.points.filter((it) => Number.isFinite(it.value))) {
          const samples = byTime.get(at) ?? [];
          samples.push({ name, labels, value });
          byTime.set(at, samples);
        }
      }
      return byTime;
    },
  };
}

/** The samples of each time go through the same mappings as a scrape of our own. */
export async function readingsOf(
  look: Look,
  target: Target,
  subject: string,
  trendMs?: number,
): Promise<Observation[]> {
  const own = mappings.filter(({ server }) => server === target.server);
  const { queries, samplesOf } = requestFor(own, target);
  const readings = timesOf(look, target, trendMs).map(async (at) => {
    const answers = (await Promise.all(queries.map(async (query) => look.ask(query, at)))).flat();
    return own.flatMap((mapping) => {
      const samples = [...samplesOf(mapping, answers).values()].flat();
      const stamp = { from: at, to: at, source: citeOf(mapping, target) };
      return applyMappings([mapping], samples, subject).map((it) => ({ ...it, ...stamp }));
    });
  });
  return (await Promise.all(readings)).flat();
}

export function lacking(
  kinds: Kind[],
  about: { subject: string; source: string; at: number },
  missing: Missing,
): Observation[] {
  const { subject, source, at } = about;
  return kinds.map((kind) => ({ kind, subject, source, from: at, to: at, missing }) as Observation);
}
