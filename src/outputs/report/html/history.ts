import { plural } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { timestamp } from '../../../core/words.ts';
import type { HistoryView, IncidentBrief, IncidentRecord, Mark, Range } from '../../history/types.ts';
import { extentOf, extentWords, lasted } from '../incident-extent.ts';
import { incidentMarkdown } from '../incident-summary.ts';
import { incidentTitle, incidentTone, listed, markText, startWords } from '../incidents.ts';
import { charts, markLetters } from './chart.ts';
import { cropped } from './charts.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { incidentLink, reportLink } from './links.ts';
import { fold, icon, note, notice } from './parts.ts';
import type { Context, Card } from './section.ts';

const rangeWords: [Range, string][] = [
  ['1h', '1 hour'],
  ['24h', '24 hours'],
  ['7d', '7 days'],
];
const mostEarlier = 45;
/** A young history is not drawn as a sliver at the end of its range, nor as two points across the page. */
const leastPoints = 20;
/** A fault of the night is still news in the morning. */
const newsMs = 12 * 3_600_000;

export function historySection(cluster: ClusterReport, { history, at }: Context): Card | undefined {
  if (!history) return undefined;
  const { from, to, stepMs } = history;
  const view = cropped(history, Math.min(history.firstAt ?? from, to - leastPoints * stepMs), to);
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
    charts(view, cluster.name, cluster, { linked: true, cursor: at }),
    events(history),
  ];
  return { id: 'history', title: 'History', body, wide: true };
}

function events({ marks }: HistoryView): Part {
  const item = (mark: Mark): Html =>
    html`<li>
      <strong>${markLetters[mark.kind]}</strong>
      <div>${markText(mark)}${note(timestamp(mark.at))}</div>
    </li>`;
  const title = `Restarts, elections, defrags and changes (${marks.length})`;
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

/** One click saves the file and copies the summary. */
export function exportLink(incident: IncidentRecord, cluster: string, now: number): Html {
  const summary = incidentMarkdown(listed(incident, cluster, now));
  return html`<a
    class="button"
    href="${incidentLink(cluster, incident.id)}&amp;download=true"
    download
    data-summary="${summary}"
    >Export<span class="spoken"> incident ${incident.id}</span></a
  >`;
}

export function incidentsSection({ name }: ClusterReport, { history }: Context): Card | undefined {
  if (!history) return undefined;
  const { incidents, until } = history;
  const item = (incident: IncidentBrief | IncidentRecord): Html => {
    const { id, start, worstAt } = incident;
    const [tone, word] = incidentTone(incident);
    const began = startWords(start, !incident.foundStanding && incident.startedAfter === undefined);
    const facts = [word, began, extentWords(extentOf(incident, until))];
    return html`<li id="incident-${id}">
      ${icon(tone)}
      <div>
        <a class="title" href="${incidentLink(name, id)}">${incidentTitle(incident, name)}</a>
        <p class="note">
          ${facts.join(' · ')} · <a href="${reportLink(name, { at: worstAt })}">Open at its worst</a>
        </p>
      </div>
      ${'marks' in incident && exportLink(incident, name, until)}
    </li>`;
  };
  const items = (some: IncidentBrief[]): Html =>
    html`<ul class="timeline incidents">
      ${some.map(item)}
    </ul>`;
  const older = history.earlier.slice(0, mostEarlier);
  const body = [
    incidents.length === 0 ? note('None is recorded.') : items(incidents),
    older.length > 0 && fold('older-incidents', plural(older.length, 'older incident'), items(older)),
  ];
  return { id: 'incidents', title: 'Incidents', body, wide: true };
}

/** Says that the latest fault is over, and how long it lasted. */
export function recoveryNotice({ name, observedAt }: ClusterReport, { history, at }: Context): Part {
  if (!history || at !== undefined) return false;
  const now = Date.parse(observedAt);
  const all = [...history.incidents, ...history.earlier];
  const ended = all
    .flatMap((incident) =>
      incident.end === null || incident.interrupted || incident.maintenance
        ? []
        : { incident, end: incident.end },
    )
    .filter(({ end }) => now - end < newsMs)
    .sort((a, b) => b.end - a.end);
  const [last] = ended;
  // Beside a newer or a critical fault, it would read as the end of that one.
  const eclipses = ({ start, end, status, lead }: IncidentBrief): boolean =>
    end === null &&
    lead.role !== 'incidental' &&
    (status !== 'warning' || start >= (last?.incident.start ?? 0));
  if (!last || all.some(eclipses)) return false;
  const { incident, end } = last;
  const until = incident.endedBy
    ? `and had ended by ${timestamp(incident.endedBy)}`
    : `until ${timestamp(end)}`;
  const others =
    ended.length > 1 && html`<a href="#incidents">${ended.length - 1} more in the last 12 hours</a>.`;
  return html`<div id="recovery">
    ${notice(
      incident.clearing ? 'info' : 'ok',
      html`<strong>${incident.clearing ? 'Seems to be over:' : 'Over:'}</strong>
        <a href="${incidentLink(name, incident.id)}">${incidentTitle(incident, name)}</a>. It lasted
        ${lasted(extentOf(incident, now))}, ${until}. ${others}`,
    )}
  </div>`;
}
