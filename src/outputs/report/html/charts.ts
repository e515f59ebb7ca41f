// Which charts a history gives, and their lines.
import { bytes } from '../../../core/format.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import * as numbers from '../../../core/numbers.ts';
import type { Signal } from '../../../core/view.ts';
import { signals } from '../../history/signals.ts';
import type { HistoryView, Series } from '../../history/types.ts';

type Values = Series['values'];
type Members = readonly Pick<MemberFacts, 'name' | 'subject'>[];

export interface Line {
  label: string;
  values: Values;
  /** The points in which its subject was down. */
  down: number[];
  /** The point with the worst value, or -1. */
  worst: number;
  /** Picks its colour and its dashes. */
  style: number;
}

export interface Chart extends NonNullable<Signal['chart']> {
  name: string;
  lines: Line[];
  lowest: boolean;
}

/** Clients and webhooks come and go, and seven masters have 21 links. */
const mostLines = 7;

function worstOf(values: Values, lowest: boolean): number {
  let [worst, most] = [-1, -Infinity];
  values.forEach((value, index) => {
    if (value === null) return;
    const badness = lowest ? -value : value;
    if (badness > most) [worst, most] = [index, badness];
  });
  return worst;
}

/** The part of a view from the step that holds `from` to the one that holds `to`. */
export function cropped(view: HistoryView, from: number, to: number): HistoryView {
  const { stepMs } = view;
  const first = Math.max(0, Math.floor((from - view.from) / stepMs));
  const end = Math.ceil((Math.min(to, view.to) - view.from) / stepMs);
  if (first === 0 && to >= view.to) return view;
  const span = { from: view.from + first * stepMs, to: view.from + end * stepMs };
  const series = view.series.map((it) => ({ ...it, values: it.values.slice(first, end) }));
  return {
    ...view,
    ...span,
    series: series.filter(({ values }) => values.some((value) => value !== null)),
    marks: view.marks.filter(({ at }) => at >= span.from && at < span.to),
  };
}

/** The line's worst point and the first in which it was down, among those from `first` to `last`. */
export function worstWithin(
  { values, down }: Line,
  lowest: boolean,
  first: number,
  last: number,
): [worst: number, down: number | undefined] {
  const within = (point: number): boolean => point >= first && point <= last;
  const own = values.map((value, point) => (within(point) ? value : null));
  return [worstOf(own, lowest), down.find(within)];
}

export function chartsOf(view: HistoryView, members: Members): Chart[] {
  const seriesOf = (signal: string | undefined): Series[] => view.series.filter((it) => it.signal === signal);
  const downPoints = (signal: string | undefined, subject: string): number[] => {
    const values = seriesOf(signal).find((it) => it.subject === subject)?.values ?? [];
    return values.flatMap((value, point) => (value === null ? [] : point));
  };
  const drawn = ({ name, keep, chart, down }: Signal): Chart[] => {
    const series = new Map(seriesOf(name).map(({ subject, values }) => [subject, values]));
    if (!chart || series.size === 0) return [];
    // One that was down throughout has no value, and must not be missing for that.
    const absent = seriesOf(down).filter(({ subject }) => !series.has(subject));
    for (const { subject, values } of absent) series.set(subject, Array<null>(values.length).fill(null));
    const lowest = keep === 'lowest';
    const all = [...series].map(([subject, values]) => ({
      // Points are stored under a member's name in etcd, while findings and incidents name its master.
      label: members.find((it) => it.name === subject)?.subject ?? subject,
      values,
      down: downPoints(down, subject),
      worst: worstOf(values, lowest),
    }));
    const badness = ({ values, worst }: (typeof all)[number]): number =>
      (values[worst] ?? Infinity) * (lowest ? -1 : 1);
    const lines = all
      .sort((a, b) => badness(b) - badness(a))
      .slice(0, mostLines)
      .sort((a, b) => (a.label < b.label ? -1 : 1));
    // A master keeps its line's look from chart to chart.
    const own = lines.map(({ label }) => members.findIndex((it) => it.subject === label));
    const styleOf = (index: number): number => (own.includes(-1) ? index : (own[index] ?? index));
    const title =
      all.length > mostLines ? `${chart.title} (the worst ${mostLines} of ${all.length})` : chart.title;
    return [
      { ...chart, name, title, lowest, lines: lines.map((it, index) => ({ ...it, style: styleOf(index) })) },
    ];
  };
  return [...signals.flatMap(drawn), ...databaseChart(seriesOf)];
}

function databaseChart(seriesOf: (signal: string) => Series[]): Chart[] {
  const across = (signal: string, pick: (values: Values) => number | null): Values => {
    const all = seriesOf(signal).map(({ values }) => values);
    return all[0]?.map((_, point) => pick(all.map((values) => values[point] ?? null))) ?? [];
  };
  const file = across('dbSizeBytes', numbers.highest);
  const quota = across('quotaBytes', numbers.lowest);
  // A distant quota would press the other two lines flat.
  const near = (numbers.highest(file) ?? 0) > (numbers.highest(quota) ?? 0) / 3;
  const lines = Object.entries({
    file,
    'in use': across('dbSizeInUseBytes', numbers.highest),
    quota: near ? quota : [],
  })
    .map(([label, values], style) => ({ label, values, style, down: [], worst: worstOf(values, false) }))
    .filter(({ values }) => values.length > 0);
  const title = 'Database, largest member';
  return lines.length > 0
    ? [{ name: 'database', title, lines, format: bytes, floor: 1e7, lowest: false }]
    : [];
}
