// Charts as the server sends them: a table of worst values that needs no script, and the data for assets/charts.js.
import { units } from '../../../core/figure.ts';
import { duration, iso, plural } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { timestamp } from '../../../core/words.ts';
import { unusualSignals } from '../../../features/features.ts';
import type { HistoryView, IncidentBrief, Mark } from '../../history/types.ts';
import { incidentTitle, markText } from '../incidents.ts';
import { ordered } from './chart-order.ts';
import { chartsOf, worstWithin } from './charts.ts';
import type { Chart, Line } from './charts.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { reportLink } from './links.ts';
import { fold, note } from './parts.ts';

export const markLetters: Record<Mark['kind'], string> = {
  restart: 'R',
  election: 'E',
  defrag: 'D',
  change: 'C',
};

const styles = 5;
/** assets/charts.js writes values by the unit's name. */
const unitNames = new Map(Object.entries(units).map(([name, { format }]) => [format, name]));

interface Options {
  /** A saved file has no service to link to. */
  linked: boolean;
  /** A page of the past opens with the cursor at its moment. */
  cursor?: number | undefined;
  /** The page is about this one, so the worst values are its own and not a neighbour's. */
  incident?: IncidentBrief;
}

/** What assets/charts.js needs for all charts together. */
function sharedData(view: HistoryView, cluster: string, { linked, cursor }: Options): string {
  const { from, to, stepMs, until } = view;
  const incidents = [...view.incidents, ...view.earlier].filter(
    ({ start, end }) => start < to && (end ?? to) > from,
  );
  return JSON.stringify({
    from,
    to,
    until,
    cursor,
    stepMs,
    pauses: pausesOf(view),
    incidents: incidents.map((it) => [
      it.start,
      it.end,
      it.worstAt,
      it.maintenance ? 'soft' : it.status,
      incidentTitle(it, cluster),
    ]),
    marks: view.marks.map((mark) => [mark.at, markLetters[mark.kind], markText(mark)]),
    link: linked ? reportLink(cluster) : null,
  });
}

function pausesOf({ pauses, from, to }: HistoryView): HistoryView['pauses'] {
  return pauses.filter(([start, end]) => start < to && end > from);
}

/** The subject of the incident's cause, unless that is a master or the cluster. */
function causeOf(
  incident: IncidentBrief | undefined,
  cluster: string,
  report: ClusterReport | null,
): string | undefined {
  const masters = report ? [...report.members, ...report.apiServers].map(({ subject }) => subject) : [];
  const subject = incident?.lead.subject ?? cluster;
  return subject === cluster || masters.includes(subject) ? undefined : subject;
}

export function charts(
  view: HistoryView,
  cluster: string,
  report: ClusterReport | null,
  options: Options,
): Part {
  const { linked, incident } = options;
  const { from, to, stepMs } = view;
  const pointAt = (at: number): number => Math.floor((at - from) / stepMs);
  const span = incident && ([pointAt(incident.start), pointAt(incident.end ?? to)] as const);
  const cause = causeOf(incident, cluster, report);
  const all = chartsOf(view, report?.members ?? []);
  const { open, folded } = ordered(all, { span, cause, unusual: report ? unusualSignals(report) : [] });
  if (open.length === 0) return note('Nothing is recorded for this range.');
  const clock = (point: number): string =>
    iso(from + point * stepMs)
      .slice(view.range === '7d' ? 5 : 11, view.range === '1h' ? 19 : 16)
      .replace('T', ' ');
  const grid = (some: Chart[]): Html =>
    html`<div class="charts">${some.map((it) => figure(it, clock, span))}</div>`;
  const flat = all.length - open.length - folded.length;
  const flatNote =
    flat > 0 && note(`Not drawn: ${plural(flat, 'chart')} whose values stayed too low to matter.`);
  const missed = pausesOf(view)
    .slice(-3)
    .map(([start, end]) => `from ${timestamp(Math.max(from, start))} to ${timestamp(end)}`);
  return html`<div id="plots" data-plots="${sharedData(view, cluster, options)}">
    <p class="note">
      Times are UTC. A point is the worst of ${duration(stepMs)}.
      <span class="with-script by-touch"
        >Touch a chart to read values${linked && ', and the time below to open the report as it was'}.</span
      >
      <span class="with-script by-mouse"
        >Point or use the arrow keys to read values, drag to
        zoom${linked && ', click to open the report as it was'}.</span
      >
      <span class="no-script"
        >Drawing needs JavaScript.
        ${missed.length > 0 && `planeprobe was not running ${missed.join(', ')}.`}</span
      >
    </p>
    <p class="key with-script">
      <span><i class="down"></i>down</span><span><i class="band critical"></i>critical</span>
      <span><i class="band warning"></i>warning</span
      ><span><i class="paused"></i>planeprobe was not running</span> <span><b>R</b>restart</span
      ><span><b>E</b>election</span><span><b>D</b>defrag</span><span><b>C</b>change</span>
    </p>
    ${grid(open)} ${all.length > open.length && fold('more-charts', 'More charts', [grid(folded), flatNote])}
    <div class="readout with-script">
      <p id="reading"></p>
      <div class="zoom" role="group" aria-label="Zoom">
        <button type="button" data-pan="-1" aria-label="Earlier" hidden>‹</button>
        <button type="button" data-pan="1" aria-label="Later" hidden>›</button>
        <button type="button" data-zoom="in" aria-label="Zoom in">+</button>
        <button type="button" data-zoom="out" aria-label="Zoom out">−</button>
        <button type="button" data-zoom="all">All</button>
      </div>
    </div>
  </div>`;
}

function figure(
  { name, title, lines, format, floor, lowest }: Chart,
  clock: (point: number) => string,
  span: readonly [first: number, last: number] | undefined,
): Html {
  const data = {
    title,
    unit: unitNames.get(format) ?? 'number',
    floor,
    lines: lines.map(({ label, style }) => ({ label, style: style % styles })),
  };
  // Apart from the words, the numbers need no escaping, which for a week is much of a page's time.
  const points = JSON.stringify(lines.map(({ values, down }) => [values, down]));
  const row = (line: Line): Html => {
    const { label, values, style } = line;
    const [worst, downFrom] = span ? worstWithin(line, lowest, ...span) : [line.worst, line.down[0]];
    const value = values[worst] ?? null;
    return html`<tr>
      <th scope="row">
        <svg width="22" height="8" aria-hidden="true"><path class="s${style % styles}" d="M1 4H21" /></svg
        >${label}
      </th>
      <td class="now with-script"></td>
      <td>
        ${value !== null && html`${format(value)} <span class="note">${clock(worst)}</span>`}
        ${downFrom !== undefined && html`<span class="was-down">down <span class="note">${clock(downFrom)}</span></span>`}
      </td>
    </tr>`;
  };
  return html`<figure
    class="chart"
    id="chart-${name}"
    data-chart="${JSON.stringify(data)}"
    data-points="${points}"
  >
    <figcaption>${title}</figcaption>
    <div class="plot with-script" id="plot-${name}"></div>
    <table class="legend">
      <thead>
        <tr>
          <td></td>
          <th scope="col" class="now with-script">at the cursor</th>
          <th scope="col">${span && "incident's "}${lowest ? 'lowest' : 'highest'}</th>
        </tr>
      </thead>
      <tbody>
        ${lines.map(row)}
      </tbody>
    </table>
  </figure>`;
}
