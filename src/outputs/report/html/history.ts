import type { ClusterReport } from '../../../core/report.ts';
import type { HistoryView, Incident, Mark, Range } from '../../history/types.ts';
import { bytes, duration, millis, plural } from '../../../core/format.ts';
import { known, timestamp, toneWords } from '../../../core/words.ts';
import { chart, markLetters, timeAxis } from './chart.ts';
import { chartsOf } from './charts.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { reportLink } from './links.ts';
import { fold, icon, note, prose } from './parts.ts';
import type { Context, Card } from './section.ts';

const rangeWords: [Range, string][] = [
  ['1h', '1 hour'],
  ['24h', '24 hours'],
  ['7d', '7 days'],
];
const shownIncidents = 5;

export function historySection(cluster: ClusterReport, { history, at }: Context): Card | undefined {
  if (!history) return undefined;
  const { first, further } = chartsOf(history, cluster);
  const axis = timeAxis(history);
  const grid = (charts: typeof first): Html =>
    html`<div class="charts">${charts.map((it) => chart(it, axis))}</div>`;
  const tabs = rangeWords.map(
    ([range, words]) =>
      html`<a
        href="${reportLink(cluster.name, { range, at })}#history"
        aria-current="${String(range === history.range)}"
        >${words}</a
      >`,
  );
  const body = [
    html`<nav class="tabs" aria-label="Time range">${tabs}</nav>`,
    first.length === 0
      ? note('Nothing is recorded for this range.')
      : [
          note(
            `Times are UTC. A point is the worst of ${duration(history.stepMs)}, and a gap was not measured.`,
            'Incidents are shaded and underlined. R is a restart, E an election, D a defrag.',
          ),
          grid(first),
        ],
    further.length > 0 && fold('more-charts', plural(further.length, 'more chart'), grid(further)),
    events(history),
  ];
  return { id: 'history', title: 'History', body, wide: true };
}

function events({ marks }: HistoryView): Part {
  const item = (mark: Mark): Html =>
    html`<li>
      <strong>${markLetters[mark.kind]}</strong>
      <div>${describe(mark)}${note(timestamp(mark.at))}</div>
    </li>`;
  const title = `Restarts, elections and defrags (${marks.length})`;
  return (
    marks.length > 0 &&
    fold(
      'events',
      title,
      html`<ul class="timeline">
        ${marks.toReversed().map(item)}
      </ul>`,
    )
  );
}

function describe(mark: Mark): string {
  if (mark.kind === 'election') return `${mark.subject} became the leader`;
  if (mark.kind === 'restart') {
    const reason = mark.reason === null ? '' : ` (${mark.reason})`;
    return `${mark.process === 'etcd' ? 'etcd' : 'The API server'} restarted on ${mark.subject}${reason}`;
  }
  const { subject, seconds, beforeBytes, afterBytes } = mark;
  const sizes =
    beforeBytes !== null && afterBytes !== null ? ` from ${bytes(beforeBytes)} to ${bytes(afterBytes)}` : '';
  return `${subject} was defragmented${sizes}${known(seconds, (value) => ` in ${millis(value * 1000)}`) ?? ''}`;
}

export function incidentsSection(cluster: ClusterReport, { history }: Context): Card | undefined {
  if (!history) return undefined;
  const { incidents } = history;
  const timeline = (some: Incident[]): Html =>
    html`<ul class="timeline">
      ${some.map((it) => incident(it, cluster.name))}
    </ul>`;
  const older = incidents.slice(shownIncidents);
  const body = [
    incidents.length === 0 ? note('None is recorded.') : timeline(incidents.slice(0, shownIncidents)),
    older.length > 0 && fold('older-incidents', plural(older.length, 'older incident'), timeline(older)),
  ];
  return { id: 'incidents', title: 'Incidents', body, wide: true };
}

function incident(
  { id, start, end, interrupted, status, headline, worstAt }: Incident,
  cluster: string,
): Html {
  const lasted = end === null ? 'ongoing' : `${interrupted ? 'at least ' : ''}${duration(end - start)}`;
  const facts = [toneWords[status], timestamp(start), lasted];
  return html`<li id="incident-${id}">
    ${icon(status)}
    <div>
      ${prose(headline)}
      <p class="note">
        ${facts.join(' · ')} · <a href="${reportLink(cluster, { at: worstAt })}">Open at its worst</a>
      </p>
    </div>
  </li>`;
}
