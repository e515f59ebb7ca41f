import { scaleLinear, scaleUtc } from 'd3-scale';
import { line } from 'd3-shape';
import type { HistoryView, Incident, Mark } from '../../history/types.ts';
import { iso } from '../../../core/format.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';

// The plot is stretched to the width it gets, while text is placed by percentage around it and keeps its size.

export interface Line {
  label: string;
  values: (number | null)[];
  /** Picks its colour and its dashes. */
  style: number;
}

export interface Chart {
  title: string;
  lines: Line[];
  format: (value: number) => string;
  /** The axis reaches at least this far, so that noise on a quiet cluster stays flat. */
  floor: number;
  worst: 'highest' | 'lowest';
}

export const markLetters: Record<Mark['kind'], string> = { restart: 'R', election: 'E', defrag: 'D' };

const styles = 5;
const plot = { top: 16, height: 96 };
const bottom = plot.top + plot.height;
/** Units to a pixel of height. A week has some 7,000 points, and whole numbers are far quicker to write. */
const grain = 10;

/** What all charts of a page share. */
export interface TimeAxis {
  /** The incidents and marks. */
  behind: Html;
  labels: Html;
  points: number;
}

export function timeAxis(view: HistoryView): TimeAxis {
  const x = scaleUtc([view.from, view.to], [0, 100]).clamp(true);
  const times = x.ticks(4).filter((time) => x(time) > 5 && x(time) < 95);
  const clock = (time: Date): string =>
    iso(time.getTime()).slice(...(view.range === '7d' ? [5, 10] : [11, 16]));
  return {
    behind: html`${incidents(view, x)} ${marks(view, x)}`,
    labels: html`${times.map((time) => html`<text class="time" x="${percent(x(time))}" y="${bottom + 14}">${clock(time)}</text>`)}`,
    points: (view.to - view.from) / view.stepMs,
  };
}

export function chart({ title, lines, format, floor, worst }: Chart, axis: TimeAxis): Html {
  const highest = Math.max(floor, ...lines.map(({ values }) => Math.max(...measured(values))));
  const y = scaleLinear([0, highest], [plot.height * grain, 0]).nice(4);
  const [, top = highest] = y.domain();
  const draw = line<number | null>()
    .defined((value) => value !== null)
    .x((_, index) => 2 * index + 1)
    .y((value) => Math.round(plot.height * grain * (1 - (value ?? 0) / top)))
    .digits(null);
  const levels = y.ticks(2);
  const grid = levels.map((level) => `M0 ${Math.round(y(level))}H${2 * axis.points}`).join('');
  return html`<figure class="chart">
    <figcaption>${title}</figcaption>
    <svg width="100%" height="${bottom + 18}" aria-hidden="true">
      ${axis.behind}
      <svg
        y="${plot.top}"
        height="${plot.height}"
        viewBox="0 0 ${2 * axis.points} ${plot.height * grain}"
        preserveAspectRatio="none"
      >
        <path class="grid" d="${grid}" />
        ${lines.map(({ values, style }) => html`<path class="line s${style % styles}" d="${draw(values)}" />`)}
      </svg>
      ${levels.slice(1).map((level) => html`<text x="2" y="${(plot.top + y(level) / grain + 11).toFixed(1)}">${format(level)}</text>`)}
      ${axis.labels}
    </svg>
    <ul class="legend">
      ${lines.map((item) => legend(item, format, worst))}
    </ul>
  </figure>`;
}

function measured(values: (number | null)[]): number[] {
  return values.filter((value) => value !== null);
}

function percent(value: number): string {
  return `${value.toFixed(1)}%`;
}

/** The chart in words, for whoever cannot see it. */
function legend({ label, values, style }: Line, format: Chart['format'], worst: Chart['worst']): Html {
  const extreme = (worst === 'highest' ? Math.max : Math.min)(...measured(values));
  return html`<li>
    <svg width="22" height="8" aria-hidden="true"><path class="line s${style % styles}" d="M1 4H21" /></svg>
    <span>${label}</span><span class="note">${worst} ${format(extreme)}</span>
  </li>`;
}

/** One shape for all incidents of a status, since every chart repeats them. */
function incidents(view: HistoryView, x: (time: number) => number): Html {
  const shapes = new Map<Incident['status'], { shade: string; underline: string }>();
  for (const { start, end, status } of view.incidents) {
    if (start >= view.to || (end ?? view.to) <= view.from) continue;
    const width = Math.max(0.6, x(end ?? view.to) - x(start));
    const left = Math.min(x(start), 100 - width).toFixed(1);
    const box = (top: number, height: number): string =>
      `M${left} ${top}h${width.toFixed(1)}v${height}H${left}z`;
    const { shade = '', underline = '' } = shapes.get(status) ?? {};
    shapes.set(status, { shade: shade + box(plot.top, plot.height), underline: underline + box(bottom, 3) });
  }
  return html`<svg height="${bottom}" viewBox="0 0 100 ${bottom}" preserveAspectRatio="none">
    ${[...shapes].map(([status, { shade, underline }]) => html`<g class="incident ${status}"><path d="${shade}" /><path d="${underline}" /></g>`)}
  </svg>`;
}

/** Marks too close to label one by one share a label. */
function marks(view: HistoryView, x: (time: number) => number): Part {
  const groups: { at: number; letters: Set<string> }[] = [];
  for (const { at, kind } of view.marks) {
    const last = groups.at(-1);
    if (last && x(at) - last.at < 6) last.letters.add(markLetters[kind]);
    else groups.push({ at: x(at), letters: new Set([markLetters[kind]]) });
  }
  const places = new Set(view.marks.map(({ at }) => percent(Math.round(x(at) * 2) / 2)));
  return [
    [...places].map(
      (at) => html`<line class="mark" x1="${at}" x2="${at}" y1="${plot.top - 3}" y2="${bottom}" />`,
    ),
    groups.map(
      ({ at, letters }) =>
        html`<text class="letter" x="${percent(Math.min(at, 98))}" y="10">${[...letters]}</text>`,
    ),
  ];
}
