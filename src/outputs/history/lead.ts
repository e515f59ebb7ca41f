// Which finding an incident is named after, and which round shows it best. Both follow the report's roles and rank.
import { statusOrder } from '../../core/report.ts';
import type { ClusterReport, Finding, Role } from '../../core/report.ts';
import { isLead, isSuffering, keyOf } from './tracked.ts';
import type { IncidentRound, OpenIncident } from './tracked.ts';
import type { Incident } from './types.ts';

const roles: Role[] = ['cause', 'suspected', 'symptom', 'incidental'];
/** One more than a title lists. */
const mostSubjects = 4;

/** Higher is nearer to a cause. */
export function weightOf({ role }: Pick<Finding, 'role'>): number {
  return -roles.indexOf(role);
}

export function leadOf({ id, subject, role, summary, component, resource }: Finding): Incident['lead'] {
  return { id, subject, role, summary, component, resource };
}

export function statusOf(findings: { severity: string }[]): Incident['status'] {
  const levels = ['critical', 'warning'] as const;
  return levels.find((level) => findings.some(({ severity }) => severity === level)) ?? 'unknown';
}

/**
 * Orders rounds: by status, then by whether requests suffer, by the number of findings, by the lead's evidence, which a
 * deeper probe adds to a round later, and by the slowest read.
 */
function badnessOf(findings: Finding[], lead: Finding, report: ClusterReport): number {
  const reads = [...report.members, ...report.apiServers].map((each) => each.reads?.maxMs ?? 0);
  const rank = statusOrder.length - statusOrder.indexOf(statusOf(findings));
  const slowest = Math.min(Math.max(0, ...reads), 1e6 - 1);
  const detail = Math.min(findings.length, 999) * 100 + Math.min(lead.evidence.length, 99);
  return rank * 1e12 + Number(isSuffering(report)) * 1e11 + detail * 1e6 + slowest;
}

function isEarlierOrWorse({ began, severity }: Finding, { start, status }: Incident): boolean {
  return (began !== null && Date.parse(began) <= start) || (severity === 'critical' && status !== 'critical');
}

/** A cause keeps the lead when it ends before its effects do. */
function takesLead(first: Finding, seen: Finding[], open: OpenIncident): boolean {
  const { incident, tracked } = open;
  const current = seen.find((it) => isLead(it, open));
  if (current && current.explainedBy.length > 0) return true;
  if (tracked[keyOf(first)]?.explained) return false;
  if (weightOf(first) !== weightOf(incident.lead)) return weightOf(first) > weightOf(incident.lead);
  if (first.id !== incident.lead.id) return current !== undefined || isEarlierOrWorse(first, incident);
  // A located fault keeps its key when the figures move it to another resource.
  if (first === current) return first.resource !== (incident.lead.resource ?? first.resource);
  // Of two guesses at one fault, the one that was seen for longer is the better.
  const rounds = tracked[keyOf(first)]?.rounds ?? 0;
  return !current && first.role !== 'cause' && rounds > (open.leadRounds ?? Infinity);
}

/** A guess that comes when the lead is gone is another name for the same fault, not a second subject. */
function subjectsOf(open: OpenIncident, seen: Finding[]): string[] {
  const { lead, subjects = [], maintenance } = open.incident;
  const counts = maintenance || lead.role === 'cause' || seen.some((it) => isLead(it, open));
  const alike = seen.filter(
    ({ id, role }) => counts && id === lead.id && (maintenance || role === lead.role),
  );
  return [...new Set([lead.subject, ...subjects, ...alike.map(({ subject }) => subject)])].slice(
    0,
    mostSubjects,
  );
}

function withLead(open: OpenIncident, seen: Finding[]): OpenIncident {
  const [first] = seen;
  if (!first || open.incident.maintenance || !takesLead(first, seen, open)) return open;
  // The worst round is kept as the evidence, so it must be one that shows the lead.
  return { ...open, badness: 0, incident: { ...open.incident, lead: leadOf(first), subjects: [] } };
}

/** `seen` is what shows the incident in this round, in the report's order. */
export function withLeadAndWorst(before: OpenIncident, seen: Finding[], round: IncidentRound): OpenIncident {
  const { at, report } = round;
  const open = withLead(before, seen);
  const status = statusOf([...seen, { severity: open.incident.status }]);
  const incident = { ...open.incident, status, subjects: subjectsOf(open, seen) };
  const { lead, maintenance } = incident;
  const shown = seen.find((it) =>
    maintenance ? it.id === lead.id : isLead(it, open) && weightOf(it) >= weightOf(lead),
  );
  const badness = shown ? badnessOf(seen, shown, report) : 0;
  if (!shown || badness <= open.badness) return { ...open, incident };

  // The report's headline is about its first finding, which may belong to another incident.
  const headline = seen[0] === report.findings[0] ? report.headline : shown.summary;
  return { ...open, badness, incident: { ...incident, worstAt: at, headline } };
}
