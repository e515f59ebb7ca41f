import { statusOrder } from '../../core/report.ts';
import type { ClusterReport, Finding } from '../../core/report.ts';
import type { Incident } from './types.ts';

interface OpenIncident {
  incident: Incident;
  /** Only findings of one family share an incident. */
  family: string;
  /** Its findings that have not cleared. */
  standing: string[];
  /** The first round in which none of them was seen. It becomes the end unless one comes back. */
  calmSince: number | null;
  badness: number;
}

export interface Ledger {
  nextId: number;
  open: OpenIncident[];
}

/** A finding that appears this soon after an incident began is part of it. */
const joinMs = 600_000;
const mostFindings = 20;

function keyOf({ id, subject }: Pick<Finding, 'id' | 'subject'>): string {
  return `${id} ${subject}`;
}

/** Housekeeping can stand for weeks, and would keep an outage's incident open for as long. */
function familyOf({ area, role }: Finding): string {
  return role === 'incidental' ? `${area} housekeeping` : area;
}

/** Being blind is an incident too. */
function matters(finding: Finding, { status }: ClusterReport): boolean {
  return finding.severity !== 'info' || (status === 'unknown' && finding.id === 'etcd-unreachable');
}

function statusOf(findings: Finding[]): Incident['status'] {
  const levels = ['critical', 'warning'] as const;
  return levels.find((level) => findings.some(({ severity }) => severity === level)) ?? 'unknown';
}

/** Orders the rounds of an incident: by status, then by the number of findings, then by the slowest read. */
function badnessOf(findings: Finding[], report: ClusterReport): number {
  const reads = [...report.members, ...report.apiServers].map((each) => each.reads?.maxMs ?? 0);
  const rank = statusOrder.length - statusOrder.indexOf(statusOf(findings));
  return rank * 1e12 + findings.length * 1e6 + Math.min(Math.max(0, ...reads), 1e6 - 1);
}

/** Takes one round into account. `touched` holds the incidents that were open before it or are now. */
export function advance(
  ledger: Ledger,
  report: ClusterReport,
  at: number,
): { ledger: Ledger; touched: Incident[] } {
  const findings = report.findings.filter((finding) => matters(finding, report));
  const owners = new Map(ledger.open.flatMap((open) => open.standing.map((key) => [key, open] as const)));
  const groups = new Map(ledger.open.map((open): [OpenIncident, Finding[]] => [open, []]));
  let { nextId } = ledger;

  for (const finding of findings) {
    const known = owners.get(keyOf(finding));
    if (!known && finding.cleanRounds > 0) continue;
    const owner =
      known ??
      [...groups.keys()].findLast(
        ({ family, incident }) => family === familyOf(finding) && at - incident.start <= joinMs,
      ) ??
      begin(nextId++, finding, at);
    const group = groups.get(owner) ?? [];
    groups.set(owner, group);
    group.push(finding);
  }

  const leading = findings.find(({ cleanRounds }) => cleanRounds === 0);
  const updated = [...groups].map(([open, own]) => update(open, own, report, leading, at));
  return {
    ledger: { nextId, open: updated.filter(({ incident }) => incident.end === null) },
    touched: updated.map(({ incident }) => incident),
  };
}

function begin(id: number, finding: Finding, at: number): OpenIncident {
  return {
    incident: {
      id,
      start: at,
      end: null,
      interrupted: false,
      status: 'unknown',
      headline: '',
      worstAt: at,
      findings: [],
    },
    family: familyOf(finding),
    standing: [],
    calmSince: null,
    badness: 0,
  };
}

function update(
  open: OpenIncident,
  own: Finding[],
  report: ClusterReport,
  leading: Finding | undefined,
  at: number,
): OpenIncident {
  const seen = own.filter(({ cleanRounds }) => cleanRounds === 0);
  const [first] = seen;
  const calmSince = first ? null : (open.calmSince ?? at);
  const all = new Map(
    [...open.incident.findings, ...own].map(({ id, subject }) => [keyOf({ id, subject }), { id, subject }]),
  );
  const incident = {
    ...open.incident,
    end: own.length === 0 ? calmSince : null,
    findings: [...all.values()].slice(0, mostFindings),
  };
  const next = { ...open, incident, standing: own.map(keyOf), calmSince };

  const badness = badnessOf(seen, report);
  if (!first || badness <= open.badness) return next;
  // The report's headline is about its leading finding, which may belong to another incident.
  const headline = first === leading ? report.headline : first.summary;
  return { ...next, badness, incident: { ...incident, status: statusOf(seen), headline, worstAt: at } };
}

/** Ends what was open when planeprobe last looked, at `lastAt`. */
export function interrupt({ open }: Ledger, lastAt: number): Incident[] {
  return open.map(({ incident, calmSince }) => ({
    ...incident,
    end: calmSince ?? lastAt,
    interrupted: calmSince === null,
  }));
}
