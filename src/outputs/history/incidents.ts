// Which findings are one incident. Each new finding begins one of its own, and then those of one fault are joined.
import type { ClusterReport, Finding } from '../../core/report.ts';
import { begin, combine, isPresent, keyOf, update, upgradedIncident } from './incident.ts';
import type { IncidentRound, OpenIncident } from './incident.ts';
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

/** With no declared link between them, findings are one fault only if they began this close together. */
const togetherMs = 300_000;
/** A cause may take this much longer to show than its effect. */
const lateMs = 60_000;

/** Being blind is an incident too. */
function matters(finding: Finding, { status }: ClusterReport): boolean {
  return finding.severity !== 'info' || (status === 'unknown' && finding.id === 'etcd-unreachable');
}

function rootOf(part: Part): Part {
  return part.into ? (part.into = rootOf(part.into)) : part;
}

function join(part: Part, other: Part): void {
  if (rootOf(part) !== rootOf(other)) rootOf(part).into = rootOf(other);
}

const hasCause = ({ open }: Part): boolean => open.incident.lead.role === 'cause';
const isNew = ({ open }: Part): boolean => open.standing.length === 0;
const startOf = ({ open }: Part): number => open.incident.start;

function latest(parts: Part[]): Part | undefined {
  return parts.toSorted((a, b) => startOf(b) - startOf(a))[0];
}

function partsOf(ledger: Ledger, findings: Finding[], round: IncidentRound): Part[] {
  const parts = ledger.open.map((open): Part => ({
    open: { ...open, incident: upgradedIncident(open.incident) },
    own: [],
  }));
  const owners = new Map(parts.flatMap((part) => part.open.standing.map((key) => [key, part] as const)));
  for (const finding of findings) {
    const owner = owners.get(keyOf(finding));
    // A symptom that outlasts its cause, and now has another, must not tie the two faults together.
    const moved =
      owner &&
      hasCause(owner) &&
      finding.cleanRounds === 0 &&
      keyOf(finding) !== keyOf(owner.open.incident.lead) &&
      finding.explainedBy.length > 0 &&
      finding.explainedBy.every((cause) => owners.get(keyOf(cause)) !== owner);
    if (owner && !moved) owner.own.push(finding);
    else if (finding.cleanRounds === 0) parts.push({ open: begin(finding, round), own: [finding] });
  }
  return parts;
}

/** Only the lead counts, so that two causes of one symptom stay two incidents. */
function joinByCause(parts: Part[]): void {
  const owners = new Map(parts.flatMap((part) => part.own.map((it) => [keyOf(it), part] as const)));
  for (const part of parts) {
    const leads = part.own.filter((it) => !hasCause(part) || keyOf(it) === keyOf(part.open.incident.lead));
    const causes = leads.filter(isPresent).flatMap(({ explainedBy }) => explainedBy);
    const cause = latest(causes.flatMap((it) => owners.get(keyOf(it)) ?? []).filter((it) => it !== part));
    if (cause) join(part, cause);
  }
}

/** The same fault on several hosts, or several outages of one host, such as lost quorum and its dead members. */
function joinAlike(parts: Part[], { traits }: IncidentRound): void {
  const tiesOf = ({ id, subject, hosts, suspects, role, cleanRounds }: Finding): string[] => [
    ...(role !== 'symptom' && cleanRounds <= 1 ? [id] : []),
    // What implicates a suspect lists the hosts that suffer from it, and those are not down.
    ...hosts
      .filter((host) => traits[id]?.outage && (suspects.length === 0 || host === subject))
      .map((host) => `down ${host}`),
  ];
  const last = new Map<string, Part>();
  for (const part of parts.toSorted((a, b) => startOf(a) - startOf(b))) {
    for (const tie of part.own.flatMap(tiesOf)) {
      const other = last.get(tie);
      const fresh = other && (isNew(part) || isNew(other));
      if (fresh && startOf(part) - startOf(other) <= togetherMs) join(part, other);
      last.set(tie, part);
    }
  }
}

/** Trouble with no known cause goes with the fault that began with it, or that took its place. */
function joinUnexplained(parts: Part[], { traits }: IncidentRound): void {
  const explained = new Set(parts.filter(hasCause).map(rootOf));
  // Housekeeping can stand for weeks, and would keep an outage's incident open for as long.
  const troubles = parts.filter(
    ({ open, own }) =>
      open.calmSince === null && own.some(({ id, role }) => role !== 'incidental' || traits[id]?.outage),
  );
  for (const part of troubles) {
    if (explained.has(rootOf(part))) continue;
    const fits = (other: Part): boolean => {
      const afterMs = startOf(part) - startOf(other);
      const replaced = [part, other].some(({ own }) => !own.some(isPresent));
      return (
        rootOf(other) !== rootOf(part) &&
        other.own[0]?.area === part.own[0]?.area &&
        (isNew(part) || isNew(other)) &&
        (replaced || (afterMs >= -lateMs && afterMs <= togetherMs))
      );
    };
    const fitting = troubles.filter(fits);
    const other = latest(fitting.filter(hasCause)) ?? latest(fitting);
    if (other) join(part, other);
  }
}

/** `touched` holds the incidents that were open before the round or are now; `joined`, IDs that are no more. */
export function advance(
  ledger: Ledger,
  round: IncidentRound,
): { ledger: Ledger; touched: Incident[]; joined: number[] } {
  const findings = round.report.findings.filter((finding) => matters(finding, round.report));
  const parts = partsOf(ledger, findings, round);
  joinByCause(parts);
  joinAlike(parts, round);
  joinUnexplained(parts, round);

  const groups = new Map(parts.map((part): [Part, Part[]] => [rootOf(part), []]));
  for (const part of parts) groups.get(rootOf(part))?.push(part);
  let { nextId } = ledger;
  const updated = [...groups.values()].map((group) => {
    const whole = combine(group.map(({ open }) => open));
    if (whole.incident.id === Infinity) whole.incident.id = nextId++;
    const own = new Set(group.flatMap((part) => part.own));
    return update(
      whole,
      findings.filter((finding) => own.has(finding)),
      round,
    );
  });
  const touched = updated.map(({ incident }) => incident);
  const kept = new Set(touched.map(({ id }) => id));
  return {
    ledger: { nextId, open: updated.filter(({ standing }) => standing.length > 0) },
    touched,
    joined: ledger.open.map(({ incident }) => incident.id).filter((id) => !kept.has(id)),
  };
}

/** Ends what was open when planeprobe last looked, at `lastAt`. */
export function interrupt({ open }: Ledger, lastAt: number): Incident[] {
  return open.map(({ incident, calmSince }) => ({
    ...upgradedIncident(incident),
    end: calmSince ?? lastAt,
    interrupted: calmSince === null,
    clearing: false,
  }));
}
