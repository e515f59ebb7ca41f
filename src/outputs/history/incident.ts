// One incident from round to round: its start and end, its lead, its worst round and its timeline.
import { redactAll } from '../../core/redact.ts';
import { statusOrder } from '../../core/report.ts';
import type { ClusterReport, Finding, Role } from '../../core/report.ts';
import type { FindingType } from '../../core/rule.ts';
import type { Change, Incident, Mark } from './types.ts';

/** What incidents need of the findings' declarations, by ID. */
export type Traits = Record<string, { outage: boolean; looksBackOn: FindingType['looksBackOn'] } | undefined>;

export interface IncidentRound {
  at: number;
  report: ClusterReport;
  traits: Traits;
  /** What this round brought. */
  marks: Mark[];
  /** Nothing was watching just before it. */
  first: boolean;
  /** The time before this belongs to incidents that a pause has cut off. */
  notBefore: number;
}

export interface OpenIncident {
  incident: Incident;
  /** Its findings that have not cleared. */
  standing: string[];
  /** What the timeline last said of each: its severity, or `ended`. Release 0.1.0 wrote none. */
  states?: Record<string, Finding['severity'] | 'ended'>;
  /** The first round in which none of them was seen. It is the end unless one comes back. */
  calmSince: number | null;
  badness: number;
}

const mostFindings = 20;
const mostChanges = 60;
const roles: Role[] = ['cause', 'suspected', 'symptom', 'incidental'];

export function keyOf({ id, subject }: Pick<Finding, 'id' | 'subject'>): string {
  return `${id} ${subject}`;
}

/** Losing sight of a fault is not its end. */
export function isPresent({ cleanRounds, ended, unmeasured }: Finding): boolean {
  return unmeasured !== undefined || (cleanRounds === 0 && ended === null);
}

/** Release 0.1.0 kept no lead and no timeline, and redacted nothing. It listed the findings by rank, as they appeared. */
export function upgradedIncident(stored: Partial<Incident>): Incident {
  if (stored.lead) return stored as Incident;
  const incident = redactAll(stored as Incident);
  const [first = { id: 'cause-not-found', subject: '' }] = incident.findings;
  return {
    ...incident,
    foundStanding: false,
    clearing: false,
    lead: { ...first, role: 'cause', summary: incident.headline },
    changes: [],
    changesLeftOut: 0,
  };
}

function startOf({ began }: Finding, { at, notBefore }: IncidentRound): number {
  return began === null ? at : Math.min(at, Math.max(notBefore, Date.parse(began)));
}

function leadOf({ id, subject, role, summary }: Finding): Incident['lead'] {
  return { id, subject, role, summary };
}

/** It has no ID until it is known to be part of no other. */
export function begin(finding: Finding, round: IncidentRound): OpenIncident {
  const incident: Incident = {
    id: Infinity,
    start: startOf(finding, round),
    end: null,
    foundStanding: round.first && finding.began === null,
    interrupted: false,
    clearing: false,
    status: 'unknown',
    headline: '',
    worstAt: round.at,
    lead: leadOf(finding),
    findings: [],
    changes: [],
    changesLeftOut: 0,
  };
  return { incident, standing: [], states: {}, calmSince: null, badness: 0 };
}

function best(parts: OpenIncident[], score: (open: OpenIncident) => number): OpenIncident {
  return parts.reduce((winner, open) => (score(open) > score(winner) ? open : winner));
}

/** Incidents that have turned out to be one. */
export function combine(parts: OpenIncident[]): OpenIncident {
  const all = parts.map(({ incident }) => incident);
  const oldest = best(parts, ({ incident }) => -incident.id);
  const worst = best(parts, ({ badness }) => badness);
  const { start, foundStanding } = best(parts, ({ incident }) => -incident.start).incident;
  return {
    incident: {
      ...worst.incident,
      id: oldest.incident.id,
      start,
      foundStanding,
      lead: best(parts, ({ incident }) => -roles.indexOf(incident.lead.role)).incident.lead,
      findings: all.flatMap(({ findings }) => findings),
      changes: all.flatMap(({ changes }) => changes),
      changesLeftOut: all.reduce((sum, { changesLeftOut }) => sum + changesLeftOut, 0),
    },
    standing: parts.flatMap(({ standing }) => standing),
    states: Object.fromEntries(parts.flatMap(({ states = {} }) => Object.entries(states))),
    calmSince: parts.length === 1 ? oldest.calmSince : null,
    badness: worst.badness,
  };
}

function statusOf(findings: Finding[]): Incident['status'] {
  const levels = ['critical', 'warning'] as const;
  return levels.find((level) => findings.some(({ severity }) => severity === level)) ?? 'unknown';
}

/** Orders the rounds of an incident: by status, then by the number of findings, then by the slowest read. */
function badnessOf(findings: Finding[], report: ClusterReport): number {
  if (findings.length === 0) return 0;
  const reads = [...report.members, ...report.apiServers].map((each) => each.reads?.maxMs ?? 0);
  const rank = statusOrder.length - statusOrder.indexOf(statusOf(findings));
  return rank * 1e12 + findings.length * 1e6 + Math.min(Math.max(0, ...reads), 1e6 - 1);
}

/** A cause keeps the lead when it ends before its symptoms do. `seen` is in the report's order. */
function nextLead({ lead, start }: Incident, seen: Finding[], worse: boolean): Incident['lead'] {
  const [first] = seen;
  if (!first) return lead;
  const explained = seen.some((it) => keyOf(it) === keyOf(lead) && it.explainedBy.length > 0);
  const earliest = keyOf(first) !== keyOf(lead) && first.began !== null && Date.parse(first.began) <= start;
  const behind = roles.indexOf(first.role) - roles.indexOf(lead.role);
  return explained || behind < 0 || (behind === 0 && (worse || earliest)) ? leadOf(first) : lead;
}

function timeline(
  open: OpenIncident,
  own: Finding[],
  round: IncidentRound,
): Pick<Incident, 'changes' | 'changesLeftOut'> & Pick<OpenIncident, 'states'> {
  const { at, traits } = round;
  const standing = new Set(open.standing);
  const states: NonNullable<OpenIncident['states']> = {};
  let changes = [...open.incident.changes];
  const latest = (key: string): Change | undefined => changes.findLast((it) => keyOf(it) === key);

  for (const finding of own) {
    const { id, subject, severity, summary, ended } = finding;
    const key = keyOf(finding);
    const [before, now] = [open.states?.[key], isPresent(finding) ? severity : ('ended' as const)];
    const add = (kind: Change['kind'], time: number): number =>
      changes.push({ kind, at: time, id, subject, severity, summary, ...(time !== at && { seenAt: at }) });
    states[key] = now;
    if (!standing.has(key)) add('began', startOf(finding, round));
    else if (now === (before ?? severity) || traits[id]?.looksBackOn) continue;
    else if (now === 'ended') add('ended', ended === null ? at : Date.parse(ended));
    else if (before !== 'ended') add('changed', at);
    else {
      // It came back before it had cleared, so it had not ended.
      const last = latest(key);
      changes = changes.filter((it) => it !== last || it.kind !== 'ended');
    }
  }
  // What is only information now, or belongs to another incident, goes with no clean rounds.
  for (const key of standing) {
    const last = key in states || open.states?.[key] === 'ended' ? undefined : latest(key);
    if (last) changes.push({ ...last, kind: 'ended', at, seenAt: at });
  }

  changes.sort((a, b) => a.at - b.at);
  const leftOut = changes.splice(mostChanges / 2, Math.max(0, changes.length - mostChanges));
  return { changes, changesLeftOut: open.incident.changesLeftOut + leftOut.length, states };
}

/** Takes one round into account. `own` is its findings in that round, in the report's order. */
export function update(open: OpenIncident, own: Finding[], round: IncidentRound): OpenIncident {
  const { at, report, traits, marks } = round;
  const standing = new Set(open.standing);
  const isAftermath = (finding: Finding): boolean => {
    const event = traits[finding.id]?.looksBackOn;
    const again = keyOf(finding) === keyOf(open.incident.lead) && marks.some(({ kind }) => kind === event);
    return event !== undefined && standing.has(keyOf(finding)) && !again;
  };
  const current = own.filter((finding) => !isAftermath(finding));
  const present = current.filter(isPresent);
  const seen = present.filter(({ unmeasured }) => unmeasured === undefined);
  const ends = current
    .filter((finding) => open.states?.[keyOf(finding)] !== 'ended')
    .map(({ ended }) => (ended === null ? at : Date.parse(ended)));
  const calmSince =
    present.length > 0 ? null : (open.calmSince ?? (ends.length > 0 ? Math.max(...ends) : at));

  const badness = badnessOf(seen, report);
  const worse = badness > open.badness;
  const lead = nextLead(open.incident, seen, worse);
  const all = new Map([...open.incident.findings, ...own].map((it) => [keyOf(it), it]));
  const { states = {}, ...changes } = timeline(open, own, round);
  const incident: Incident = {
    ...open.incident,
    ...changes,
    end: calmSince === null ? null : Math.max(calmSince, open.incident.start),
    clearing: calmSince !== null && current.length > 0,
    lead,
    findings: [...all.values()].slice(0, mostFindings).map(({ id, subject }) => ({ id, subject })),
  };
  if (worse) {
    // The report's headline is about its leading finding, which may belong to another incident.
    const leads = seen[0] === report.findings.find(isPresent);
    Object.assign(incident, { status: statusOf(seen), worstAt: at });
    incident.headline = leads ? report.headline : lead.summary;
  }
  return { incident, standing: own.map(keyOf), states, calmSince, badness: Math.max(badness, open.badness) };
}
