// Reads each declared figure: in the latest round, over the window, and before it.
import { comparable, restarted, steps } from '../../core/counters.ts';
import type { FactSource, FigureType, Known, Reading } from '../../core/figure.ts';
import { sum } from '../../core/numbers.ts';
import type { Measured, Value } from '../../core/observation.ts';
import { labelOf } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';
import { mostParts } from '../../core/series.ts';
import type { SeriesSource } from '../../core/series.ts';

export interface Point {
  value: number;
  events: number;
}

export interface Course extends Pick<Reading, 'subject' | 'part' | 'hosts' | 'note'> {
  /** Null if nothing happened in that time. */
  latest: Point | null;
  window: Point;
  /** Its value in each stretch of the window that can be told apart. */
  stretches: number[];
  /** The length of the latest stretch, where that is known. */
  seconds?: number;
  /** Its usual value by a Prometheus, or else its mean from the start of its process to the start of the window. */
  earlier: number | null;
}

export type Page = Measured<`${SeriesSource['server']}-series`>;
type Pair = readonly [amount: number, whole: number];

function pointOf({ shape, scale, sparse }: SeriesSource, [amount, whole]: Pair): Point | null {
  if (whole <= 0) return sparse ? { value: 0, events: 0 } : null;
  const isTime = shape === 'rate' && scale !== 1;
  const events = shape === 'gauge' || isTime ? Infinity : amount;
  // What is cut off is not counted among the answers, so a part can pass its whole.
  const ratio = shape === 'share' ? Math.min(1, amount / whole) : amount / whole;
  return { value: scale * ratio, events: shape === 'mean' ? whole : events };
}

/** A counter that is not on the page has not been counted up yet, unless the page was cut. */
function pairOn({ value }: Page, name: string, part: string): Pair | undefined {
  const parts = value.figures[name] ?? {};
  if (Object.hasOwn(parts, part)) return parts[part];
  return Object.keys(parts).length < mostParts ? [0, 0] : undefined;
}

function growth(source: SeriesSource, name: string, part: string, [before, after]: [Page, Page]): Pair[] {
  // How many there were before a sparse part's first event is not known.
  if (source.sparse && !Object.hasOwn(before.value.figures[name] ?? {}, part)) return [];
  const [from, to] = [pairOn(before, name, part), pairOn(after, name, part)];
  // What a server does while it starts is not how it serves.
  if (!from || !to || to[0] < from[0] || restarted(before.value, after.value)) return [];
  if (source.shape === 'rate') return [[to[0] - from[0], (after.to - before.to) / 1000]];
  // The whole is shared by all parts, so a part that is new has it too.
  const isShared = source.of.by !== source.per?.by;
  const [anyPart] = isShared ? Object.values(before.value.figures[name] ?? {}) : [];
  if (isShared && !anyPart) return [];
  return [[to[0] - from[0], to[1] - (anyPart ?? from)[1]]];
}

function lifetimeMean(source: SeriesSource, first: Page, pair: Pair | undefined): number | null {
  const { startedAt } = first.value;
  if (!pair || startedAt === null) return null;
  if (source.shape === 'rate')
    return pointOf(source, [pair[0], (first.to - startedAt) / 1000])?.value ?? null;
  return pointOf(source, pair)?.value ?? (source.shape === 'share' ? 0 : null);
}

export function courseOf(
  source: SeriesSource,
  name: string,
  part: string,
  pages: Page[],
): Omit<Course, 'subject'>[] {
  const about = part === '' ? {} : { part };
  if (source.shape === 'gauge') {
    const points = pages.flatMap((page) => pointOf(source, pairOn(page, name, part) ?? [0, 0]) ?? []);
    const latest = points.at(-1);
    const stretches = points.map(({ value }) => value);
    return latest ? [{ latest, window: latest, stretches, earlier: null, ...about }] : [];
  }
  const usable = steps(pages).filter(([before, after]) => comparable(before, after));
  const pairs = usable.flatMap((step) => growth(source, name, part, step));
  const window = pointOf(source, [sum(pairs.map((it) => it[0])), sum(pairs.map((it) => it[1]))]);
  const [last, first] = [pairs.at(-1), pages[0]];
  if (!window || !last || !first) return [];
  const stretches = pairs.flatMap((pair) => pointOf(source, pair)?.value ?? []);
  const earlier = lifetimeMean(source, first, pairOn(first, name, part));
  const [before, after] = usable.at(-1) ?? [];
  const seconds = ((after?.to ?? 0) - (before?.to ?? 0)) / 1000;
  return [{ seconds, latest: pointOf(source, last), window, stretches, earlier, ...about }];
}

function subjectsOf({ topology }: Measurements, server: SeriesSource['server']): string[] {
  if (server === 'node') return topology.hosts.map(({ address }) => address);
  return (server === 'etcd' ? topology.members : topology.apiServers).map(({ id }) => id);
}

function fromFacts({ read }: FactSource, round: Known, window: Known): Course[] {
  const pointAt = (reading: Reading | undefined): Point | null =>
    typeof reading?.value === 'number' && Number.isFinite(reading.value)
      ? { value: reading.value, events: reading.events ?? Infinity }
      : null;
  const keyed = (facts: Known): [string, Reading][] =>
    read(facts).map((it) => [`${it.subject} ${it.part ?? ''}`, it]);
  const latestOnes = new Map(keyed(round));
  // What began a moment ago may not show over the whole window yet.
  return [...new Map([...latestOnes, ...keyed(window)])].flatMap(([key, reading]): Course[] => {
    const { subject, part, hosts, note } = reading;
    const [latest, whole] = [pointAt(latestOnes.get(key)), pointAt(reading)];
    if (!whole) return [];
    const stretches = [whole.value, latest?.value ?? 0];
    return [
      { subject, part, note, ...(hosts && { hosts }), latest, window: whole, stretches, earlier: null },
    ];
  });
}

interface ServerPages {
  subject: string;
  pages: Page[];
  usual: Value<'usual-figures'>;
}

function usualOf(
  byPart: Record<string, number> = {},
  { part = '', earlier }: Omit<Course, 'subject'>,
): number | null {
  return Object.hasOwn(byPart, part) ? (byPart[part] ?? null) : earlier;
}

/** Gives the function that reads one figure. */
export function courseReader(
  measurements: Measurements,
  round: Known,
  window: Known,
): (name: string, type: FigureType) => Course[] {
  const { evidence, topology, windowMs } = measurements;
  const pagesOf = (server: SeriesSource['server']): ServerPages[] =>
    subjectsOf(measurements, server).map((id) => ({
      subject: labelOf(topology, id),
      pages: evidence.samples(`${server}-series`, id, windowMs),
      usual: evidence.value('usual-figures', id, server) ?? {},
    }));
  const servers = { apiserver: pagesOf('apiserver'), etcd: pagesOf('etcd'), node: pagesOf('node') };
  return (name, { from, leavesOut }) => {
    if (!('server' in from)) return fromFacts(from, round, window);
    return servers[from.server].flatMap(({ subject, pages, usual }) =>
      Object.keys(pages.at(-1)?.value.figures[name] ?? {})
        .filter((part) => !leavesOut?.(part, window))
        .flatMap((part) => courseOf(from, name, part, pages))
        .map((course) => ({ subject, ...course, earlier: usualOf(usual[name], course) })),
    );
  };
}
