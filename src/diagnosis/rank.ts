import { effectsOf, isActive, isClearing, keyOf } from '../core/causes.ts';
import type { Declarations } from '../core/causes.ts';
import type { Area, Finding, Role, Severity } from '../core/report.ts';
import { impacts } from '../core/rule.ts';

const areas: Area[] = ['control-plane', 'nodes', 'provisioning'];
const roles: Role[] = ['cause', 'suspected', 'symptom', 'incidental'];
const severities: Severity[] = ['critical', 'warning', 'info'];

export interface Weights {
  /** How bad it is, among the findings of its ID. */
  sizeOf: (finding: Finding) => number;
  /** Whether it accounts for something that users suffer now. */
  hurts: (finding: Finding) => boolean;
}

/** Seen now; not measured or over; recovered; and last the notes. */
function presence(finding: Finding): number {
  if (finding.severity === 'info') return finding.cleanRounds > 0 ? 4 : 3;
  if (isActive(finding)) return 0;
  return isClearing(finding) ? 2 : 1;
}

/** Each finding's fault: the finding, its causes, and all that they explain. */
function faultsOf(findings: readonly Finding[], effects: Map<string, Set<Finding>>): Map<Finding, Finding[]> {
  const faults = new Map(findings.map((finding) => [finding, [finding]]));
  for (const cause of findings) {
    const whole = [cause, ...(effects.get(keyOf(cause)) ?? [])];
    for (const part of whole) faults.get(part)?.push(...whole);
  }
  return faults;
}

function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** The worst fault that is happening now comes first, and within it the likeliest cause. */
export function ranked(findings: readonly Finding[], types: Declarations, weights: Weights): Finding[] {
  const effects = effectsOf(findings);
  const faults = faultsOf(findings, effects);
  const rankOf = (finding: Finding): number[] => {
    const fault = (faults.get(finding) ?? []).filter((it) => presence(it) === presence(finding));
    const explained = [...(effects.get(keyOf(finding)) ?? [])];
    const hurts = fault.some(weights.hurts);
    return [
      presence(finding),
      Number(finding.role === 'incidental'),
      Number(fault.every(({ id }) => types[id]?.looksBackOn) && !hurts),
      Math.min(...fault.map(({ severity }) => severities.indexOf(severity))),
      areas.indexOf(finding.area),
      Number(!hurts),
      roles.indexOf(finding.role),
      severities.indexOf(finding.severity),
      impacts.indexOf(types[finding.id]?.impact ?? 'risk'),
      // What concerns the whole cluster comes before what concerns one host.
      Number(finding.hosts.includes(finding.subject)),
      -explained.filter(({ subject }) => finding.hosts.includes(subject)).length,
      -explained.length,
    ];
  };
  const breakTie = (a: Finding, b: Finding): number =>
    compareText(a.id, b.id) || weights.sizeOf(b) - weights.sizeOf(a) || compareText(a.subject, b.subject);
  return findings
    .map((finding) => ({ finding, rank: rankOf(finding) }))
    .sort((a, b) => {
      const difference = a.rank.map((place, index) => place - (b.rank[index] ?? 0)).find(Boolean);
      return difference ?? breakTie(a.finding, b.finding);
    })
    .map(({ finding }) => finding);
}
