import { iso } from '../text/format.ts';
import type { Area, Finding, Role, Severity } from './report.ts';
import type { Draft, Situation } from './rule.ts';
import { rules } from './rules.ts';

const areas: Area[] = ['control-plane', 'nodes', 'provisioning'];
const roles: Role[] = ['cause', 'suspected', 'symptom', 'incidental'];
const severities: Severity[] = ['critical', 'warning', 'info'];

/** A node outage can make thousands of findings. */
const maxRelated = 8;

function keyOf({ id, subject }: Pick<Finding, 'id' | 'subject'>): string {
  return `${id}\0${subject}`;
}

export function namesCause({ role }: Pick<Finding, 'role'>): boolean {
  return role === 'cause' || role === 'suspected';
}

/** An area that is unwell comes before one with only notes; within it, the likeliest cause comes first. */
function ranked(findings: Finding[], weights: Map<string, number>): Finding[] {
  const unwell = new Set(findings.filter(({ severity }) => severity !== 'info').map(({ area }) => area));
  const rankOf = (finding: Finding): number[] => [
    Number(!unwell.has(finding.area)),
    areas.indexOf(finding.area),
    Number(finding.cleanRounds > 0),
    roles.indexOf(finding.role),
    namesCause(finding) ? 0 : severities.indexOf(finding.severity),
    -(weights.get(keyOf(finding)) ?? 0),
    severities.indexOf(finding.severity),
  ];
  return findings
    .map((finding) => ({ finding, rank: rankOf(finding) }))
    .sort((a, b) => a.rank.map((place, index) => place - (b.rank[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ finding }) => finding);
}

function tied(findings: Finding[]): Finding[] {
  const byHost = new Map<string, Finding[]>();
  for (const finding of findings.filter(
    ({ severity, cleanRounds }) => severity !== 'info' && cleanRounds === 0,
  )) {
    for (const host of finding.hosts)
      byHost.set(host, [...(byHost.get(host) ?? []), finding].slice(0, maxRelated + 1));
  }
  return findings.map((finding) => {
    const beside = finding.hosts.flatMap((host) => byHost.get(host) ?? []);
    const others = beside.includes(finding) ? [...new Set(beside)].filter((other) => other !== finding) : [];
    return { ...finding, related: others.slice(0, maxRelated).map(({ id, subject }) => ({ id, subject })) };
  });
}

/** Runs the rules, and keeps each earlier finding until it has been absent for enough rounds. */
export function findingsOf(situation: Situation, previous: readonly Finding[]): Finding[] {
  const before = new Map(previous.map((finding) => [keyOf(finding), finding]));
  const drafts: Draft[] = [];
  const weights = new Map<string, number>();
  const found = new Map<string, Finding>();
  for (const rule of rules) {
    for (const draft of rule.run(situation, [...drafts])) {
      const { id, subject, severity, role, summary, evidence, next, suspects = [], weight = 0 } = draft;
      const key = keyOf(draft);
      if (found.has(key)) continue;
      const hosts = draft.hosts ?? (subject === situation.topology.cluster ? [] : [subject]);
      const since = before.get(key)?.since ?? iso(situation.now);
      drafts.push(draft);
      weights.set(key, weight);
      found.set(key, {
        id,
        subject,
        area: rule.area,
        severity,
        role,
        summary,
        evidence,
        next,
        hosts,
        suspects,
        related: [],
        since,
        cleanRounds: 0,
      });
    }
  }
  const clearing = previous
    .filter((finding) => !found.has(keyOf(finding)))
    .map((finding) => ({ ...finding, cleanRounds: finding.cleanRounds + 1 }))
    .filter(({ cleanRounds }) => cleanRounds < situation.limits.cleanRounds);
  return tied(ranked([...found.values(), ...clearing], weights));
}
