// One incident from round to round: when it began and ended, and how much of that was seen.
import type { Finding } from '../../core/report.ts';
import { leadOf, weightOf, withLeadAndWorst } from './lead.ts';
import { eventsAfter, startOf, trackedAfter } from './timeline.ts';
import { holdsOpen, isEffect, isLookingBack, isPlanned, isPresent, isSuffering, keyOf } from './tracked.ts';
import type { IncidentRound, OpenIncident } from './tracked.ts';
import type { Incident, Unseen } from './types.ts';

const mostFindings = 20;
const mostUnseen = 20;
/** After this many calm rounds an incident is over, and takes in no new finding. */
export const settledRounds = 3;

function startBounds(
  finding: Finding,
  round: IncidentRound,
): Pick<Incident, 'foundStanding' | 'startedAfter'> {
  const { unwatchedSince, previousAt, paused, traits } = round;
  // An outage shows in the first round that looks.
  const watched = traits[finding.id]?.outage && previousAt !== null && !paused;
  if (finding.began !== null || unwatchedSince === undefined || watched) return { foundStanding: false };
  return unwatchedSince === null
    ? { foundStanding: true }
    : { foundStanding: false, startedAfter: unwatchedSince };
}

/** It has no ID until it is known to be part of no other. */
export function begin(finding: Finding, round: IncidentRound): OpenIncident {
  const planned = isPlanned(finding, round.report);
  const incident: Incident = {
    id: Infinity,
    start: startOf(finding, round),
    end: null,
    ...startBounds(finding, round),
    interrupted: false,
    clearing: false,
    ...(planned && { maintenance: true }),
    status: planned ? 'warning' : 'unknown',
    headline: finding.summary,
    worstAt: round.at,
    lead: leadOf(finding),
    findings: [],
    changes: [],
    changesLeftOut: 0,
  };
  return { incident, tracked: {}, seenAt: round.at, calmRounds: 0, suffered: false, badness: 0 };
}

function best(parts: OpenIncident[], score: (open: OpenIncident) => number): OpenIncident {
  return parts.reduce((winner, open) => (score(open) > score(winner) ? open : winner));
}

/** Incidents that have turned out to be one. The older come first. */
export function combine(parts: OpenIncident[]): OpenIncident {
  const all = parts.map(({ incident }) => incident);
  const oldest = best(parts, ({ incident }) => -incident.id);
  const leading = best(parts, ({ incident }) => (incident.maintenance ? 1 : weightOf(incident.lead)));
  const { start, foundStanding, startedAfter } = best(parts, ({ incident }) => -incident.start).incident;
  const { id, end, endedBy, unseen } = oldest.incident;
  const formerIds = all
    .flatMap((it) => [it.id, ...(it.formerIds ?? [])])
    .filter((it) => it !== id && it < Infinity);
  return {
    ...oldest,
    incident: {
      ...leading.incident,
      ...{ id, start, foundStanding, startedAfter, end, endedBy, unseen },
      ...(formerIds.length > 0 && { formerIds: formerIds.slice(0, mostFindings) }),
      status: all.some(({ status }) => status === 'critical') ? 'critical' : leading.incident.status,
      findings: all.flatMap(({ findings }) => findings),
      changes: all.flatMap(({ changes }) => changes),
      changesLeftOut: all.reduce((sum, { changesLeftOut }) => sum + changesLeftOut, 0),
    },
    tracked: Object.fromEntries(parts.flatMap(({ tracked }) => Object.entries(tracked))),
    suffered: parts.some(({ suffered }) => suffered),
    badness: leading.badness,
  };
}

/** The time since it was last seen, if planeprobe was stopped or could not measure it. */
function newlyUnseen(open: OpenIncident, blind: boolean, round: IncidentRound): Unseen | undefined {
  const { at, previousAt, paused } = round;
  const { start, startedAfter = start, end } = open.incident;
  if (previousAt === null || (end !== null && open.calmRounds >= settledRounds)) return undefined;
  if (paused) return startedAfter <= previousAt ? { from: previousAt, to: at, why: 'stopped' } : undefined;
  const wasBlind = end === null && open.seenAt < previousAt;
  return blind || wasBlind ? { from: previousAt, to: at, why: 'unmeasured' } : undefined;
}

function withUnseen(earlier: Unseen[] = [], added: Unseen | undefined): Unseen[] {
  const last = earlier.at(-1);
  if (!added) return earlier;
  // Past the limit the last one grows, which can only make the duration less sure.
  const joins = last && ((last.to === added.from && last.why === added.why) || earlier.length >= mostUnseen);
  return joins ? [...earlier.slice(0, -1), { ...last, to: added.to }] : [...earlier, added];
}

/** For the first round in which nothing shows the incident. */
function endBounds(
  open: OpenIncident,
  own: Finding[],
  round: IncidentRound,
): Pick<Incident, 'end' | 'endedBy'> {
  const { at, previousAt, paused } = round;
  const ending = own.filter(
    (it) => open.tracked[keyOf(it)]?.state !== 'ended' && !isLookingBack(it, open, round),
  );
  const dates = ending.flatMap(({ ended }) => (ended === null ? [] : Date.parse(ended)));
  if (dates.length > 0 && dates.length === ending.length)
    return { end: Math.max(open.incident.start, ...dates), endedBy: undefined };
  const watched = open.seenAt === at || (open.seenAt === previousAt && !paused);
  return watched ? { end: at, endedBy: undefined } : { end: open.seenAt, endedBy: at };
}

function findingsAfter({ lead, findings }: Incident, own: Finding[]): Incident['findings'] {
  const all = new Map(
    [lead, ...findings, ...own].map(({ id, subject }) => [keyOf({ id, subject }), { id, subject }]),
  );
  return [...all.values()].slice(0, mostFindings);
}

/** What can be named or kept as evidence. A finding that had ended when it was first reported still can. */
function visibleOf(open: OpenIncident, own: Finding[], holding: Finding[]): Finding[] {
  if (open.badness === 0 && holding.length === 0) return own.filter(({ cleanRounds }) => cleanRounds === 0);
  return holding.filter(({ unmeasured }) => unmeasured === undefined);
}

/** Too few rounds have been clean to be sure of its end. */
function mayReturn(open: OpenIncident, own: Finding[], round: IncidentRound): boolean {
  if (round.paused && open.calmRounds === 0) return true;
  const recent = open.calmRounds + 1 < settledRounds;
  return own.some((it) => !isLookingBack(it, open, round) && (isEffect(it, open) ? recent : !isPresent(it)));
}

/** Takes one round into account. `own` is its findings in that round, in the report's order. */
export function update(before: OpenIncident, own: Finding[], round: IncidentRound): OpenIncident {
  const holding = own.filter((finding) => holdsOpen(finding, before, round));
  const goesOn = holding.length > 0;
  const blind = goesOn && holding.every(({ unmeasured }) => unmeasured !== undefined);
  const calmRounds = goesOn ? 0 : before.calmRounds + 1;
  const open = withLeadAndWorst(before, visibleOf(before, own, holding), round);

  const incident = { ...open.incident, findings: findingsAfter(open.incident, own) };
  incident.unseen = withUnseen(incident.unseen, newlyUnseen(before, blind, round));
  // What fades after the end is no part of its story.
  if (goesOn || calmRounds <= settledRounds) Object.assign(incident, eventsAfter(open, own, round));
  if (goesOn) Object.assign(incident, { end: null, endedBy: undefined });
  else if (incident.end === null) Object.assign(incident, endBounds(before, own, round));
  incident.clearing = !goesOn && mayReturn(before, own, round);

  const tracked = trackedAfter(open, own, round);
  return {
    ...open,
    incident,
    tracked,
    leadRounds: tracked[keyOf(incident.lead)]?.rounds ?? open.leadRounds,
    seenAt: goesOn && !blind ? round.at : open.seenAt,
    calmRounds,
    suffered: open.suffered || (goesOn && isSuffering(round.report)),
  };
}
