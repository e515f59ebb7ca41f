// An incident in words, and in the shape that `/incidents.json` gives. The page and the terminal share both.
import prettyMs from 'pretty-ms';
import { z } from 'zod';
import { namesCause } from '../../core/causes.ts';
import { bytes, iso, list, millis, plural, printable } from '../../core/format.ts';
import { known, timestamp, toneWords } from '../../core/words.ts';
import type { Change, IncidentBrief, IncidentRecord, Mark } from '../history/types.ts';
import { titleOf } from './playbooks.ts';

const time = z.iso.datetime();
const finding = { id: z.string(), subject: z.string() };

/** Programs read this shape: add to it, never rename. */
export const listedIncident = z.object({
  cluster: z.string(),
  id: z.number(),
  title: z.string(),
  status: z.enum(['critical', 'warning', 'unknown']),
  state: z.enum(['ongoing', 'clearing', 'over', 'interrupted']),
  start: time,
  end: time.nullable(),
  seconds: z.number(),
  /** It may have lasted longer, since planeprobe did not see its start or its end. */
  atLeast: z.boolean(),
  worstAt: time,
  headline: z.string(),
  cause: z.object({ ...finding, confirmed: z.boolean(), summary: z.string() }).nullable(),
  findings: z.array(z.object(finding)),
  /** `round` is the time to give to `?at=`. */
  timeline: z.array(z.object({ at: time, round: time, kind: z.string(), text: z.string() })),
  timelineLeftOut: z.number(),
});
export type ListedIncident = z.infer<typeof listedIncident>;

export function markText(mark: Mark): string {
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

function named(id: string, subjects: string[], cluster: string): string {
  const own = subjects.filter((subject) => subject !== cluster && subject !== '');
  const shown = own.length > 3 ? [...own.slice(0, 2), 'others'] : own;
  return own.length === 0 ? titleOf(id) : `${titleOf(id)}: ${list(shown)}`;
}

/** A name and no sentence, so that it is still true afterwards. */
export function incidentTitle({ lead, findings }: IncidentBrief, cluster: string): string {
  const subjects = findings.filter(({ id }) => id === lead.id).map(({ subject }) => subject);
  const title = named(lead.id, [...new Set([lead.subject, ...subjects])], cluster);
  if (lead.role === 'suspected') return `${title} (suspected)`;
  return lead.role === 'symptom' && lead.id !== 'cause-not-found' ? `${title} (cause not found)` : title;
}

function stateOf({ end, interrupted, clearing }: IncidentBrief): ListedIncident['state'] {
  return end === null ? 'ongoing' : interrupted ? 'interrupted' : clearing ? 'clearing' : 'over';
}

export function extentOf(
  incident: IncidentBrief,
  now: number,
): Pick<ListedIncident, 'state' | 'seconds' | 'atLeast'> {
  const { start, end, interrupted, foundStanding } = incident;
  // From the times as they are printed, so that the three agree.
  const seconds = Math.max(0, Math.floor((end ?? now) / 1000) - Math.floor(start / 1000));
  return { state: stateOf(incident), seconds, atLeast: interrupted || foundStanding };
}

/** Such as "at least 4 minutes 30 seconds". */
export function lasted({ seconds, atLeast }: Pick<ListedIncident, 'seconds' | 'atLeast'>): string {
  return `${atLeast ? 'at least ' : ''}${prettyMs(Math.max(1, seconds) * 1000, { verbose: true, unitCount: 2 })}`;
}

export function extentWords(extent: ReturnType<typeof extentOf>): string {
  return {
    ongoing: `ongoing for ${lasted(extent)}`,
    clearing: `clearing after ${lasted(extent)}`,
    over: `lasted ${lasted(extent)}`,
    interrupted: `lasted ${lasted(extent)}, until planeprobe stopped`,
  }[extent.state];
}

function changeText({ kind, id, subject, severity, summary }: Change, cluster: string): string {
  if (kind === 'ended') return named(id, [subject], cluster);
  return kind === 'began' ? summary : `Now ${severity}. ${summary}`;
}

/** Release 0.1.0 kept only when the whole began and ended. */
function outline({ start, end, interrupted, lead }: IncidentRecord): Change[] {
  const common = { ...lead, severity: 'warning' } as const;
  const ended = end === null || interrupted ? [] : [{ ...common, kind: 'ended', at: end } as const];
  return [{ ...common, kind: 'began', at: start }, ...ended];
}

export function listed(incident: IncidentRecord, cluster: string, now: number): ListedIncident {
  const { id, start, end, status, worstAt, headline, lead, findings, changes, marks } = incident;
  const entry = (kind: string, text: string, at: number, round = at): ListedIncident['timeline'][number] => ({
    at: iso(at),
    round: iso(round),
    kind,
    text,
  });
  const timeline = [
    ...(changes.length > 0 ? changes : outline(incident)).map((it) =>
      entry(it.kind, changeText(it, cluster), it.at, it.seenAt),
    ),
    ...marks.map((mark) => entry(mark.kind, markText(mark), mark.at)),
  ];
  const { role, ...cause } = lead;
  return {
    cluster,
    id,
    title: incidentTitle(incident, cluster),
    status,
    start: iso(start),
    end: known(end, iso),
    ...extentOf(incident, now),
    worstAt: iso(worstAt),
    headline,
    cause: namesCause(lead) ? { ...cause, confirmed: role === 'cause' } : null,
    findings,
    timeline: timeline.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    timelineLeftOut: incident.changesLeftOut,
  };
}

export function incidentsJson(incidents: ListedIncident[]): string {
  return `${JSON.stringify({ schemaVersion: 1, incidents }, null, 2)}\n`;
}

export function newestFirst(incidents: ListedIncident[]): ListedIncident[] {
  return incidents.toSorted((a, b) => Date.parse(b.start) - Date.parse(a.start));
}

export function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** The head of an incident, as pairs of a label and its text. */
export function incidentFacts(incident: ListedIncident): [string, string][] {
  const { start, end, state, cause, worstAt, headline } = incident;
  const ended = { ongoing: '', over: '', clearing: ', not yet confirmed', interrupted: ' or later' }[state];
  return [
    ['Began', timestamp(start)],
    ['Ended', end === null ? 'not yet' : timestamp(end) + ended],
    [end === null ? 'So far' : 'Lasted', lasted(incident)],
    [cause?.confirmed === false ? 'Suspected' : 'Cause', cause?.summary ?? 'not found'],
    ['At its worst', `${timestamp(worstAt)}: ${headline}`],
  ];
}

const shownInSummary = 15;

/** Short, for a postmortem. */
export function incidentMarkdown(incident: ListedIncident): string {
  const { title, cluster, id, status, timeline, timelineLeftOut } = incident;
  // Names come from the cluster, and must not become markup, a link or a mention.
  const text = (words: string): string => printable(words).replace(/[\\`*_[\]<>|~&#@]/g, '\\$&');
  const lines = timeline.map((it) => `- ${timestamp(it.at)}, ${text(it.kind)}: ${text(it.text)}`);
  const leftOut = timelineLeftOut + Math.max(0, lines.length - shownInSummary);
  if (leftOut > 0)
    lines.splice(10, lines.length - shownInSummary, `- (${plural(leftOut, 'more entry', 'more entries')})`);
  return [
    `## ${text(title)}`,
    '',
    `${toneWords[status]} incident ${id} of ${text(cluster)}.`,
    '',
    ...incidentFacts(incident).map(([label, words]) => `- **${label}:** ${text(words)}`),
    '',
    '### Timeline',
    '',
    ...lines,
    '',
  ].join('\n');
}
