// One incident: a page of the service, or a file that needs nothing else.
import { iso, plural } from '../../../core/format.ts';
import type { ClusterReport, Finding } from '../../../core/report.ts';
import { timestamp } from '../../../core/words.ts';
import { upgraded } from '../../../diagnosis/diagnose.ts';
import { keyOf } from '../../history/tracked.ts';
import type { IncidentDetail, IncidentRecord } from '../../history/types.ts';
import { incidentMarkdown } from '../incident-summary.ts';
import { clueAnswers } from '../glance.ts';
import { capitalized } from '../names.ts';
import { incidentFacts, incidentTone, listed } from '../incidents.ts';
import type { ListedIncident } from '../incidents.ts';
import { titleOf } from '../playbooks.ts';
import { figureSections } from '../sections.ts';
import { playbookAppendix } from './appendix.ts';
import { cardsOf } from './blocks.ts';
import { charts } from './chart.ts';
import { cropped } from './charts.ts';
import { answerList, cardSections } from './cluster.ts';
import { findingsSection, gapsSection, suspectsSection } from './findings.ts';
import { exportLink } from './history.ts';
import { html } from './html.ts';
import type { Html, Part } from './html.ts';
import { layout, refreshMs } from './layout.ts';
import { pastPlaybookLink, queryOf, reportLink } from './links.ts';
import { badge, note, prose } from './parts.ts';
import type { Card, Context } from './section.ts';

function timelineCard({ cluster, start, timeline, timelineLeftOut }: ListedIncident, linked: boolean): Card {
  const oneDay = timeline.every(({ at }) => at.startsWith(start.slice(0, 10)));
  const entry = ({ at, round, kind, text }: ListedIncident['timeline'][number]): Html => {
    const clock = html`<time datetime="${at}">${timestamp(at).slice(oneDay ? 11 : 5, 19)}</time>`;
    return html`<li class="${kind}">
      ${linked ? html`<a href="${reportLink(cluster, { at: Date.parse(round) })}">${clock}</a>` : clock}
      <strong>${capitalized(kind)}</strong>
      <span>${prose(text)}</span>
    </li>`;
  };
  const body = [
    html`<ol class="course">
      ${timeline.map(entry)}
    </ol>`,
    timelineLeftOut > 0 && note(`${plural(timelineLeftOut, 'change')} in the middle not kept.`),
  ];
  return { id: 'timeline', title: 'Timeline', body, wide: true };
}

/** The findings of another incident at the same time are no evidence for this one. */
function evidenceCards(
  report: ClusterReport | null,
  incident: IncidentRecord,
  context: Context,
): (Card | undefined)[] {
  const title = 'Evidence at its worst';
  if (!report) return [{ id: 'findings', title, body: note('That round is no longer kept.'), wide: true }];
  const ids = new Set([...incident.findings, ...incident.changes].map(keyOf));
  const isOwn = (finding: Finding['related'][number]): boolean => ids.has(keyOf(finding));
  // The cause comes first and is open, also where the report ranks one of its effects higher.
  const isLead = (finding: Finding): number => Number(keyOf(finding) === keyOf(incident.lead));
  const findings = report.findings
    .filter(isOwn)
    .map((it) => ({ ...it, related: it.related.filter(isOwn) }))
    .sort((a, b) => isLead(b) - isLead(a));
  const own = { ...report, findings };
  const card = findingsSection(own, context);
  const when = note(`As it was reported at ${timestamp(report.observedAt)}.`);
  return [
    card && { ...card, title, body: [when, answerList(own, clueAnswers(own), 'clues'), card.body] },
    suspectsSection(report),
    ...cardsOf(figureSections(report)),
    gapsSection(report),
  ];
}

function content(
  cluster: string,
  detail: IncidentDetail,
  now: number,
  context: Context,
  linked: boolean,
): Part {
  const { incident, view } = detail;
  const { id, start, startedAfter = start, end, worstAt, lead } = incident;
  const [tone, word] = incidentTone(incident);
  const report = detail.report && upgraded(detail.report);
  const shown = listed(incident, cluster, now);
  const marginMs = Math.max(6 * view.stepMs, ((end ?? now) - start) / 4);
  const recordedFrom = Math.min(view.firstAt ?? start, start) - view.stepMs;
  const around = cropped(
    view,
    Math.max(startedAfter - marginMs, recordedFrom),
    (incident.endedBy ?? end ?? now) + marginMs,
  );
  const cause = report?.findings.find((it) => keyOf(it) === keyOf(lead));
  const cards = [
    timelineCard(shown, linked),
    {
      id: 'history',
      title: 'Charts',
      body: charts(around, cluster, report, { linked, cursor: worstAt, incident }),
      wide: true,
    },
    ...evidenceCards(report, incident, context),
  ];
  return html`<section id="incident" class="card incident ${tone}">
      <p class="state">${badge(tone, word)}<span class="name">Incident ${id} of ${cluster}</span></p>
      <h1>${shown.title}</h1>
      <dl class="facts">
        ${incidentFacts(shown).map(
          ([label, text]) =>
            html`<dt>${label}</dt>
              <dd>${prose(text)}</dd>`,
        )}
      </dl>
      <p class="actions">
        ${linked && exportLink(incident, cluster, now)}
        <button type="button" class="button with-script" data-summary="${incidentMarkdown(shown)}">
          Copy summary
        </button>
        ${linked && html`<a href="${reportLink(cluster, { at: worstAt })}">Open at its worst</a>`}
        ${linked && html`<a href="bundle.json${queryOf({ cluster, at: iso(worstAt) })}" download>Raw evidence</a>`}
        <a href="${context.playbookLink(lead.id, report ?? undefined, cause)}"
          >Playbook: ${titleOf(lead.id)}</a
        >
      </p>
    </section>
    ${cardSections(cards.filter((card) => card !== undefined))}`;
}

/** `/incident?cluster=&id=`. It refreshes until the incident is over. */
export function incidentPage(
  cluster: string,
  detail: IncidentDetail,
  now: number,
  intervalMs: number,
): string {
  const { end, clearing } = detail.incident;
  return layout({
    ...((end === null || clearing) && {
      refresh: { everyMs: refreshMs(intervalMs), ageMs: 0, stale: false },
    }),
    title: `Incident ${detail.incident.id}: ${cluster}`,
    nav: [{ text: 'Report', href: reportLink(cluster) }],
    charts: true,
    content: content(cluster, detail, now, { playbookLink: pastPlaybookLink }, true),
  });
}

export function incidentFile(cluster: string, detail: IncidentDetail, now: number): string {
  const { link, section } = playbookAppendix();
  return `${layout({
    title: `Incident ${detail.incident.id}: ${cluster}`,
    charts: true,
    content: [
      html`<p class="note saved">Saved at ${timestamp(now)}. It does not refresh.</p>`,
      content(cluster, detail, now, { playbookLink: link }, false),
      section(),
    ],
  })}\n`;
}

export function incidentFileName(cluster: string, { id, start }: IncidentRecord): string {
  return `${cluster.replace(/[^\w.-]/g, '_')}-${iso(start).slice(0, 10)}-incident-${id}.html`;
}
