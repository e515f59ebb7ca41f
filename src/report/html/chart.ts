import { scaleLinear, scaleUtc } from 'd3-scale';
import { line } from 'd3-shape';
import type { HistoryView, Mark } from '../../history/types.ts';
import { iso } from '../../text/format.ts';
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

export function chart({ title, lines, format, floor, worst }: Chart, view: HistoryView): Html {
  const highest = Math.max(floor, ...lines.flatMap(({ values }) => measured(values)));
  const y = scaleLinear([0, highest], [plot.height, 0]).nice(4);
  const x = scaleUtc([view.from, view.to], [0, 100]).clamp(true);
  const draw = line<number | null>()
    .defined((value) => value !== null)
    .x((_, index) => x(view.from + (index + 0.5) * view.stepMs))
    .y((value) => y(value ?? 0))
    .digits(1);
  const levels = y.ticks(2);
  const grid = levels.map((level) => `M0 ${y(level).toFixed(1)}H100`).join('');
  const times = x.ticks(4).filter((time) => x(time) > 5 && x(time) < 95);
  const clock = (time: Date): string =>
    iso(time.getTime()).slice(...(view.range === '7d' ? [5, 10] : [11, 16]));
  return html`<figure class="chart">
    <figcaption>${title}</figcaption>
    <svg width="100%" height="${bottom + 18}" aria-hidden="true">
      ${incidents(view, x)} ${marks(view, x)}
      <svg
        y="${plot.top}"
        height="${plot.height}"
        viewBox="0 0 100 ${plot.height}"
        preserveAspectRatio="none"
      >
        <path class="grid" d="${grid}" />
        ${lines.map(({ values, style }) => html`<path class="line s${style % styles}" d="${draw(values)}" />`)}
      </svg>
      ${levels.slice(1).map((level) => html`<text x="2" y="${(plot.top + y(level) + 11).toFixed(1)}">${format(level)}</text>`)}
      ${times.map((time) => html`<text class="time" x="${percent(x(time))}" y="${bottom + 14}">${clock(time)}</text>`)}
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

function incidents(view: HistoryView, x: (time: number) => number): Part {
  return view.incidents
    .filter(({ start, end }) => start < view.to && (end ?? view.to) > view.from)
    .map(({ start, end, status }) => {
      const width = Math.max(0.6, x(end ?? view.to) - x(start));
      const left = Math.min(x(start), 100 - width);
      const span = html`x="${percent(left)}" width="${percent(width)}"`;
      return html`<g class="incident ${status}"
        ><rect ${span} y="${plot.top}" height="${plot.height}" /><rect ${span} y="${bottom}" height="3"
      /></g>`;
    });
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
