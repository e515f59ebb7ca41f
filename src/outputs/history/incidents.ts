// Which findings are one incident. Each new finding begins one of its own, and then those of one fault are joined.
import { canCause } from '../../core/graph.ts';
import type { ClusterReport, Finding } from '../../core/report.ts';
import { isOneOutage, outagesOf } from './outages.ts';
import type { Outage } from './outages.ts';
import { begin, combine, settledRounds, update } from './incident.ts';
import { holdsOpen, isEffect, isLead, isPlanned, isPresent, keyOf, lateMs, togetherMs } from './tracked.ts';
import type { IncidentRound, OpenIncident } from './tracked.ts';
import type { Incident } from './types.ts';

export interface Ledger {
  nextId: number;
  open: OpenIncident[];
}

/** An incident and its findings in this round. */
interface Part {
  open: OpenIncident;
  own: Finding[];
  /** The part that it has been joined to. */
  into?: Part;
}

/** What is dated by its last heartbeat may seem to begin this much before its cause. */
const heartbeatMs = 10_000;
/** Work that goes on within this time, also on another master, is one piece of maintenance. */
const maintenanceBreakMs = 900_000;

/** Being blind is an incident too. */
function matters(finding: Finding, report: ClusterReport): boolean {
  const blind = report.status === 'unknown' && finding.id === 'etcd-unreachable';
  return finding.severity !== 'info' || blind || isPlanned(finding, report);
}

function rootOf(part: Part): Part {
  return part.into ? (part.into = rootOf(part.into)) : part;
}

function join(part: Part, other: Part): void {
  if (rootOf(part) !== rootOf(other)) rootOf(part).into = rootOf(other);
}

const isMaintenance = ({ open }: Part): boolean => open.incident.maintenance === true;
const hasCause = (part: Part): boolean => part.open.incident.lead.role === 'cause' || isMaintenance(part);
const isNew = ({ open }: Part): boolean => open.incident.id === Infinity;
const startOf = ({ open }: Part): number => open.incident.start;

/** It is over. Findings that have yet to fade must not tie it to the next fault. */
function isSettled(part: Part, { report }: IncidentRound): boolean {
  if (isMaintenance(part)) return !report.findings.some((it) => isPlanned(it, report));
  return part.open.calmRounds >= settledRounds;
}

function latest(parts: Part[]): Part | undefined {
  return parts.toSorted((a, b) => startOf(b) - startOf(a))[0];
}

type Owners = Map<string, Part>;

/** `stay` in its incident, `leave` for another, or `wait`: some other fault is why requests suffer. */
function fateOf(
  finding: Finding,
  owner: Part,
  owners: Owners,
  round: IncidentRound,
): 'stay' | 'leave' | 'wait' {
  if (!isPresent(finding) || isPlanned(finding, round.report)) return 'stay';
  const { explainedBy } = finding;
  const hasOtherCause = explainedBy.length > 0 && explainedBy.every((it) => owners.get(keyOf(it)) !== owner);
  const leads = isLead(finding, owner.open) && !isMaintenance(owner);
  if (!isSettled(owner, round)) return hasOtherCause && hasCause(owner) && !leads ? 'leave' : 'stay';
  if (hasOtherCause) return 'leave';
  if (!holdsOpen(finding, owner.open, round)) return 'stay';
  const isOtherTrouble = (it: Finding): boolean =>
    isPresent(it) && it.severity !== 'info' && it.role !== 'incidental' && owners.get(keyOf(it)) !== owner;
  const mild = isEffect(finding, owner.open) && finding.severity !== 'critical';
  if (mild && round.report.findings.some(isOtherTrouble)) return 'wait';
  return leads ? 'stay' : 'leave';
}

/**
 * Some effects can be seen only once their cause is over, such as a lease that lapsed while etcd had no quorum. The
 * evidence dates them to its time.
 */
function asLateEffect(finding: Finding, parts: Part[], round: IncidentRound): [Part, Finding] | undefined {
  if (finding.began === null || finding.explainedBy.length > 0) return undefined;
  const began = Date.parse(finding.began);
  for (const part of parts.filter((it) => !isMaintenance(it) && !isSettled(it, round))) {
    const { start, startedAfter = start, end, lead } = part.open.incident;
    const { id, subject, role, component, resource } = lead;
    if (end === null || role !== 'cause' || !component || !resource) continue;
    const during = began >= startedAfter - heartbeatMs && began <= end;
    if (during && canCause({ component, resource, hosts: [] }, finding))
      return [part, { ...finding, role: 'symptom', explainedBy: [{ id, subject }] }];
  }
  return undefined;
}

function partsOf(before: OpenIncident[], findings: Finding[], round: IncidentRound): Part[] {
  const parts = before.map((open): Part => ({ open, own: [] }));
  const owners: Owners = new Map(
    parts.flatMap((part) => Object.keys(part.open.tracked).map((key) => [key, part] as const)),
  );
  for (const finding of findings) {
    const owner = owners.get(keyOf(finding));
    const fate = owner && fateOf(finding, owner, owners, round);
    const late = owner ? undefined : asLateEffect(finding, parts, round);
    if (late) late[0].own.push(late[1]);
    else if (owner && fate === 'stay') owner.own.push(finding);
    else if (owner && fate === 'wait') owner.own.push({ ...finding, cleanRounds: 1, unmeasured: undefined });
    else if (finding.cleanRounds === 0) {
      // Its own date is that of the incident that it leaves.
      const open = begin(owner ? { ...finding, began: null } : finding, round);
      parts.push({ open, own: [finding] });
    }
  }
  return parts;
}

/** Only the lead counts, so that two causes of one symptom stay two incidents. */
function joinByCause(parts: Part[]): void {
  const owners = new Map(parts.flatMap((part) => part.own.map((it) => [keyOf(it), part] as const)));
  // A cause that is known to have begun later did not begin an incident.
  const dates = new Map(
    parts.flatMap(({ own }) => own.map((it) => [keyOf(it), Date.parse(it.began ?? '') || 0])),
  );
  for (const part of parts.filter((it) => !isMaintenance(it))) {
    const leads = part.own.filter((it) => !hasCause(part) || isLead(it, part.open));
    const causes = leads
      .filter(isPresent)
      .flatMap(({ explainedBy }) => explainedBy)
      .filter((cause) => isNew(part) || (dates.get(keyOf(cause)) ?? 0) <= startOf(part) + lateMs);
    const others = causes.flatMap((it) => owners.get(keyOf(it)) ?? []).filter((it) => it !== part);
    // Work that begins later does not excuse an incident.
    const cause = latest(others.filter((it) => isNew(part) || !isMaintenance(it)));
    if (cause) join(part, cause);
  }
}

/** Two incidents that have stood side by side stay apart. */
const mayJoin = (part: Part, other: Part): boolean => isNew(part) || isNew(other);

/** `going` is in the order of their starts. */
function joinSameFault(going: Part[]): void {
  const last = new Map<string, Part>();
  for (const part of going) {
    for (const { id } of part.own.filter((it) => it.role !== 'symptom' && it.cleanRounds <= 1)) {
      const other = last.get(id);
      if (other && mayJoin(part, other) && startOf(part) - startOf(other) <= togetherMs) join(part, other);
      last.set(id, part);
    }
  }
}

/** Such as lost quorum and its dead members, or all that ends when a host does. */
function joinOutagesOfHost(going: Part[], { traits }: IncidentRound): void {
  const byHost = new Map<string, [Part, Outage][]>();
  for (const part of going) {
    for (const outage of outagesOf(part.own, startOf(part), traits)) {
      const earlier = byHost.get(outage.host) ?? [];
      for (const [other, first] of earlier) {
        if (mayJoin(part, other) && isOneOutage(first, outage)) join(part, other);
      }
      byHost.set(outage.host, [...earlier, [part, outage]]);
    }
  }
}

function areaOf({ own }: Part): string {
  return own[0]?.area ?? 'control-plane';
}

/** All its findings are about a master that is down for that work. */
function isAboutMasterOf(work: Part, { own }: Part): boolean {
  const down = work.own.filter(({ id, severity }) => id === 'master-in-maintenance' && severity !== 'info');
  return own.every(({ subject }) => down.some((it) => it.subject === subject));
}

/** Whether trouble with no known cause began with another fault, or one took the other's place. */
function coincides(part: Part, other: Part): boolean {
  const isSymptom = part.open.incident.lead.role === 'symptom';
  if (isNew(part) && isMaintenance(other) && isAboutMasterOf(other, part)) return true;
  if (areaOf(part) !== areaOf(other) || !mayJoin(part, other)) return false;
  if (isMaintenance(rootOf(other))) return isNew(part) && isSymptom;
  // Restarts and elections are often counted only once the fault is over.
  if (other.open.calmRounds > 0) return isSymptom;
  if ([part, other].some(({ own }) => !own.some(isPresent))) return true;
  const afterMs = startOf(part) - startOf(other);
  return afterMs >= -lateMs && afterMs <= (isSymptom ? togetherMs : lateMs);
}

function joinUnexplained(parts: Part[], { traits }: IncidentRound): void {
  const explained = new Set(parts.filter(hasCause).map(rootOf));
  // Housekeeping can stand for weeks, and would keep an outage's incident open for as long.
  const troubles = parts.filter(
    (part) =>
      isMaintenance(part) || part.own.some(({ id, role }) => role !== 'incidental' || traits[id]?.outage),
  );
  for (const part of troubles) {
    if (explained.has(rootOf(part)) || part.open.calmRounds > 0) continue;
    const fitting = troubles.filter((other) => rootOf(other) !== rootOf(part) && coincides(part, other));
    const other = latest(fitting.filter(hasCause)) ?? latest(fitting);
    if (other) join(part, other);
  }
}

function groupsOf(parts: Part[], round: IncidentRound): Part[][] {
  const [work, ...moreWork] = parts.filter(isMaintenance);
  if (work) for (const part of moreWork) join(part, work);
  const joinable = parts.filter((part) => !isSettled(part, round));
  joinByCause(joinable);
  const going = joinable
    .filter((part) => part.open.calmRounds === 0 && !isMaintenance(rootOf(part)))
    .sort((a, b) => startOf(a) - startOf(b));
  joinSameFault(going);
  joinOutagesOfHost(going, round);
  joinUnexplained(joinable, round);

  const groups = new Map(parts.map((part): [Part, Part[]] => [rootOf(part), []]));
  for (const part of parts) groups.get(rootOf(part))?.push(part);
  return [...groups.values()];
}

function isKept({ incident, tracked }: OpenIncident, at: number): boolean {
  if (!incident.maintenance) return Object.keys(tracked).length > 0;
  return incident.clearing || at - (incident.end ?? at) <= maintenanceBreakMs;
}

/** `touched` holds the incidents that were open before the round or are now; `joined`, IDs that are no more. */
export function advance(
  ledger: Ledger,
  round: IncidentRound,
): { ledger: Ledger; touched: Incident[]; joined: number[] } {
  const findings = round.report.findings.filter((finding) => matters(finding, round.report));
  const ranks = new Map(findings.map((finding, rank) => [keyOf(finding), rank]));
  const byRank = (a: Finding, b: Finding): number => (ranks.get(keyOf(a)) ?? 0) - (ranks.get(keyOf(b)) ?? 0);
  const before = ledger.open.filter((open) => isKept(open, round.at));
  let { nextId } = ledger;
  const updated = groupsOf(partsOf(before, findings, round), round).map((group) => {
    const whole = combine(group.map(({ open }) => open));
    if (whole.incident.id === Infinity) whole.incident.id = nextId++;
    return update(whole, group.flatMap(({ own }) => own).sort(byRank), round);
  });
  const touched = updated.map(({ incident }) => incident);
  const ids = new Set(touched.map(({ id }) => id));
  return {
    ledger: { nextId, open: updated.filter((open) => isKept(open, round.at)) },
    touched,
    joined: before.map(({ incident }) => incident.id).filter((id) => !ids.has(id)),
  };
}

/** Ends what was open where it was last seen. */
export function interrupt({ open }: Ledger): Incident[] {
  return open.map(({ incident, seenAt }) => ({
    ...incident,
    end: incident.end ?? seenAt,
    interrupted: incident.end === null,
    clearing: false,
  }));
}
