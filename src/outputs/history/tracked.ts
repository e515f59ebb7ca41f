// What an incident remembers of each of its findings, and which of them keep it going.
import { isBad } from '../../core/health.ts';
import type { ClusterReport, Finding, Severity } from '../../core/report.ts';
import type { FindingType } from '../../core/rule.ts';
import type { Incident, Mark } from './types.ts';

/** Where nothing explains one by the other, findings are one fault only if they began this close together. */
export const togetherMs = 300_000;
/** A cause may take this much longer to show than its effect. */
export const lateMs = 60_000;

/** What incidents need of the findings' declarations, by ID. */
export type Traits = Record<string, { outage: boolean; looksBackOn: FindingType['looksBackOn'] } | undefined>;

export interface IncidentRound {
  at: number;
  /** The round before it, if there was one. */
  previousAt: number | null;
  /** Rounds are missing between the two. */
  paused: boolean;
  /**
   * Set in the first two rounds of a run, since a rate takes two: the last round before the run, or null if that was long
   * ago. A fault that shows in them may have begun at any time since.
   */
  unwatchedSince?: number | null | undefined;
  report: ClusterReport;
  traits: Traits;
  /** What this round brought. */
  marks: Mark[];
  /** The time before this belongs to incidents that a pause has cut off. */
  notBefore: number;
}

export interface Tracked {
  /** As the timeline last gave it. */
  state: Severity | 'ended';
  /** In how many rounds it was seen. */
  rounds: number;
  /** Another finding has explained it. Its role changes back when that one ends, but this does not. */
  explained: boolean;
}

export interface OpenIncident {
  incident: Incident;
  /** Its findings that are still in the report, by key. */
  tracked: Record<string, Tracked | undefined>;
  /** The last round in which it was seen to go on. */
  seenAt: number;
  /** In how many rounds its lead was seen. */
  leadRounds?: number | undefined;
  /** The rounds since it ended. */
  calmRounds: number;
  /** Requests were slow or failed during it. */
  suffered: boolean;
  /** Of its worst round. */
  badness: number;
}

export function keyOf({ id, subject }: Pick<Finding, 'id' | 'subject'>): string {
  return `${id} ${subject}`;
}

/** Losing sight of a fault is not its end. */
export function isPresent({ cleanRounds, ended, unmeasured }: Finding): boolean {
  return unmeasured !== undefined || (cleanRounds === 0 && ended === null);
}

export function isLead(finding: Pick<Finding, 'id' | 'subject'>, { incident }: OpenIncident): boolean {
  return keyOf(finding) === keyOf(incident.lead);
}

/** A master is being worked on, and nothing else is wrong for it. */
export function isPlanned({ id, subject }: Finding, report: ClusterReport): boolean {
  const { maintenance = [] } = report;
  return id === 'master-in-maintenance' && maintenance.some((it) => it.master === subject && it.excused);
}

export function isSuffering({ outcomes }: ClusterReport): boolean {
  return outcomes.some(isBad);
}

/** It is reported for a while after its last restart or election, and this round brought no new one. */
export function isLookingBack(
  finding: Finding,
  open: OpenIncident,
  { traits, marks }: IncidentRound,
): boolean {
  const event = traits[finding.id]?.looksBackOn;
  if (event === undefined || !open.tracked[keyOf(finding)]) return false;
  const isOwn = ({ kind, subject }: Mark): boolean =>
    kind === event && (kind === 'election' || subject === finding.subject);
  return !isLead(finding, open) || !marks.some(isOwn);
}

/** It is only a sign of the fault. Most such findings are judged over a window, and so outlast it. */
export function isEffect(finding: Finding, open: OpenIncident): boolean {
  if (isLead(finding, open)) return open.incident.lead.role === 'symptom' && open.suffered;
  return finding.role === 'symptom' || Boolean(open.tracked[keyOf(finding)]?.explained);
}

/** Whether the finding shows that the incident goes on. An effect does so only while somebody suffers. */
export function holdsOpen(finding: Finding, open: OpenIncident, round: IncidentRound): boolean {
  if (!isPresent(finding) || isLookingBack(finding, open, round)) return false;
  if (finding.severity === 'critical' || !isEffect(finding, open)) return true;
  return round.report.outcomes.length === 0 || isSuffering(round.report);
}
