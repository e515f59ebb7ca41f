// An incident in words, and in the shape that `/incidents.json` gives. The page and the terminal share both.
import { z } from 'zod';
import { namesCause } from '../../core/causes.ts';
import { bytes, iso, list, millis } from '../../core/format.ts';
import { known, timestamp, toneWords } from '../../core/words.ts';
import type { Tone } from '../../core/words.ts';
import type { FindingEvent, IncidentBrief, IncidentRecord, Mark, Unseen } from '../history/types.ts';
import { extentOf, lasted } from './incident-extent.ts';
import { findingName } from './names.ts';

const time = z.iso.datetime();
const finding = { id: z.string(), subject: z.string() };

/** Programs read this shape: add to it, never rename. What is optional, a service before 0.3.0 does not send. */
export const listedIncident = z.object({
  cluster: z.string(),
  id: z.number(),
  title: z.string(),
  status: z.enum(['critical', 'warning', 'unknown']),
  state: z.enum(['ongoing', 'clearing', 'over', 'interrupted']),
  start: time,
  end: time.nullable(),
  maintenance: z.boolean().optional(),
  /** These differ from `start` and `end` where planeprobe did not see those. Null: no bound is known. */
  earliestStart: time.nullable().optional(),
  latestEnd: time.nullable().optional(),
  seconds: z.number(),
  /** The time for which it was seen, and the most that it can have lasted. */
  leastSeconds: z.number().optional(),
  mostSeconds: z.number().nullable().optional(),
  /** It may have lasted longer, since planeprobe did not see its start or its end. */
  atLeast: z.boolean(),
  worstAt: time,
  headline: z.string(),
  cause: z.object({ ...finding, confirmed: z.boolean(), summary: z.string() }).nullable(),
  findings: z.array(z.object(finding)),
  /** `round` is the time to give to `?at=`. A `major` entry is about the cause, a critical finding or a gap. */
  timeline: z.array(
    z.object({ at: time, round: time, kind: z.string(), text: z.string(), major: z.boolean().optional() }),
  ),
  timelineLeftOut: z.number(),
});
export type ListedIncident = z.infer<typeof listedIncident>;

export function markText(mark: Mark): string {
  if (mark.kind === 'election')
    return `${mark.subject} became the leader${mark.after ? ' while planeprobe was not running' : ''}`;
  if (mark.kind === 'change') return mark.text;
  if (mark.kind === 'restart') {
    const reason = mark.reason === null ? '' : ` (${mark.reason})`;
    return `${mark.process === 'etcd' ? 'etcd' : 'The API server'} restarted on ${mark.subject}${reason}`;
  }
  const { subject, seconds, beforeBytes, afterBytes } = mark;
  const sizes =
    beforeBytes !== null && afterBytes !== null ? ` from ${bytes(beforeBytes)} to ${bytes(afterBytes)}` : '';
  return `${subject} was defragmented${sizes}${known(seconds, (value) => ` in ${millis(value * 1000)}`) ?? ''}`;
}

/** History keeps only four subjects, so it cannot count the others. */
function fewOf(names: string[]): string {
  return list(names.length > 3 ? [...names.slice(0, 2), 'others'] : names);
}

/** A name and no sentence, so that it is still true afterwards. */
export function incidentTitle(
  { lead, findings, subjects, maintenance }: IncidentBrief,
  cluster: string,
): string {
  const alike = subjects ?? findings.filter(({ id }) => id === lead.id).map(({ subject }) => subject);
  const all = [...new Set([lead.subject, ...alike])];
  if (maintenance) return `Maintenance of ${fewOf(all)}`;
  const title = findingName(lead, all, cluster, fewOf);
  if (lead.role === 'suspected') return `${title} (suspected)`;
  return lead.role === 'symptom' && lead.id !== 'cause-not-found' ? `${title} (cause not found)` : title;
}

/** Planned work is no warning. */
export function incidentTone({
  status,
  maintenance,
}: {
  status: Tone;
  maintenance?: boolean;
}): [Tone, string] {
  return maintenance ? ['info', 'Planned'] : [status, toneWords[status]];
}

type Entry = ListedIncident['timeline'][number];

function entry(kind: string, text: string, at: number, more: Partial<Entry> = {}): Entry {
  return { at: iso(at), round: iso(at), kind, text, ...more };
}

function eventText(event: FindingEvent, { lead }: IncidentRecord, cluster: string): string {
  const { kind, id, subject, severity, summary } = event;
  const name = findingName(id === lead.id && subject === lead.subject ? lead : event, [subject], cluster);
  return {
    began: summary,
    changed: `Now ${severity}. ${summary}`,
    ended: name,
    replaced: `${name} (no longer reported, as things got worse)`,
  }[kind];
}

/** Release 0.1.0 kept only when the whole began and ended. */
function outline({ start, end, interrupted, lead }: IncidentRecord): FindingEvent[] {
  const common = { ...lead, severity: 'warning' } as const;
  const ended = end === null || interrupted ? [] : [{ ...common, kind: 'ended', at: end } as const];
  return [{ ...common, kind: 'began', at: start }, ...ended];
}

function unseenEntry({ from, to, why }: Unseen): Entry {
  const what = why === 'stopped' ? 'planeprobe was not running' : 'The fault could not be measured';
  return entry('unseen', `${what} until ${timestamp(to)}.`, from, { major: true });
}

function timelineOf(incident: IncidentRecord, cluster: string): Entry[] {
  const { start, startedAfter, lead, changes, marks, unseen = [] } = incident;
  const gaps = [...unseen];
  if (startedAfter !== undefined && !gaps.some(({ from }) => from === startedAfter))
    gaps.unshift({ from: startedAfter, to: start, why: 'stopped' });
  const afterGap = (at: number): string => (gaps.some(({ to }) => to === at) ? 'By this time: ' : '');
  const events = (changes.length > 0 ? changes : outline(incident)).map((it) =>
    entry(it.kind, afterGap(it.at) + eventText(it, incident, cluster), it.at, {
      round: iso(it.seenAt ?? it.at),
      major: it.id === lead.id || it.severity === 'critical',
    }),
  );
  const all = [
    ...events,
    ...marks.map((it) => entry(it.kind, markText(it), it.at)),
    ...gaps.map(unseenEntry),
  ];
  return all.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

export function listed(incident: IncidentRecord, cluster: string, now: number): ListedIncident {
  const { id, start, end, status, worstAt, headline, lead, findings, startedAfter, endedBy } = incident;
  const cause = {
    id: lead.id,
    subject: lead.subject,
    summary: lead.summary,
    confirmed: lead.role === 'cause',
  };
  return {
    cluster,
    id,
    title: incidentTitle(incident, cluster),
    status,
    maintenance: incident.maintenance ?? false,
    start: iso(start),
    end: known(end, iso),
    earliestStart: incident.foundStanding ? null : iso(startedAfter ?? start),
    latestEnd: incident.interrupted ? null : known(endedBy ?? end, iso),
    ...extentOf(incident, now),
    worstAt: iso(worstAt),
    headline,
    cause: namesCause(lead) ? cause : null,
    findings,
    timeline: timelineOf(incident, cluster),
    timelineLeftOut: incident.changesLeftOut,
  };
}

export function incidentsJson(incidents: ListedIncident[]): string {
  return `${JSON.stringify({ schemaVersion: 1, incidents }, null, 2)}\n`;
}

export function newestFirst(incidents: ListedIncident[]): ListedIncident[] {
  return incidents.toSorted((a, b) => Date.parse(b.start) - Date.parse(a.start));
}

/** For a line of a list. A start that was not seen is only the latest that it can have been. */
export function startWords(start: number | string, wasSeen: boolean): string {
  return wasSeen ? timestamp(start) : `began by ${timestamp(start)}`;
}

function between(from: string, to: string): string {
  return from === to ? timestamp(from) : `between ${timestamp(from)} and ${timestamp(to)}`;
}

function endWords({ end, latestEnd = end, state }: ListedIncident): string {
  if (end === null) return 'not yet';
  if (state === 'interrupted' || latestEnd === null) return `${timestamp(end)} or later`;
  return between(end, latestEnd) + (state === 'clearing' ? ', not yet confirmed' : '');
}

/** The head of an incident, as pairs of a label and its text. */
export function incidentFacts(incident: ListedIncident): [string, string][] {
  const { start, earliestStart = start, end, cause, worstAt, headline, maintenance } = incident;
  const causeFact: [string, string] = [
    cause?.confirmed === false ? 'Suspected' : 'Cause',
    cause?.summary ?? 'not found',
  ];
  return [
    ['Began', earliestStart === null ? `${timestamp(start)} or earlier` : between(earliestStart, start)],
    ['Ended', endWords(incident)],
    [end === null ? 'So far' : 'Lasted', lasted(incident)],
    ...(maintenance ? [] : [causeFact]),
    ['At its worst', `${timestamp(worstAt)}: ${headline}`],
  ];
}
