// Turns detections into roles and rank, from the declarations alone. The order of its input changes nothing.
import type { Area, Finding, Role, Severity } from './report.ts';
import { impacts } from './rule.ts';
import type { Detection, FindingType, Proof } from './rule.ts';

export type Declarations = Readonly<Record<string, FindingType | undefined>>;

/** A detection with its place and the time at which it was first seen. */
export interface Candidate extends Detection {
  hosts: string[];
  since: number;
}

const roleByProof: Record<Proof, Role> = {
  confirmed: 'cause',
  unconfirmed: 'suspected',
  indirect: 'symptom',
  'no-effect': 'incidental',
};

export function keyOf({ id, subject }: Pick<Finding, 'id' | 'subject'>): string {
  return `${id}\0${subject}`;
}

export function namesCause({ role }: Pick<Finding, 'role'>): boolean {
  return role === 'cause' || role === 'suspected';
}

/** It was measured again and not seen. It stays for a few rounds, in case it comes back. */
export function isClearing({ cleanRounds, unmeasured }: Finding): boolean {
  return cleanRounds > 0 && !unmeasured;
}

/** It needs attention and has not ended. */
export function isActive({ severity, cleanRounds, ended }: Finding): boolean {
  return severity !== 'info' && cleanRounds === 0 && ended === null;
}

/** `slackMs` is how much longer a cause may take to show than its effect. */
function fitsInTime(cause: Candidate, effect: Candidate, slackMs: number): boolean {
  // An undated cause may be older than its first sighting, so that is compared with the effect's first sighting.
  const lateMs = cause.began ? cause.began - (effect.began ?? effect.since) : cause.since - effect.since;
  const overMs = (effect.began ?? effect.ended ?? effect.since) - (cause.ended ?? Infinity);
  return lateMs <= slackMs && overMs <= slackMs;
}

function isDeclared(cause: Candidate, effect: Candidate, types: Declarations): boolean {
  const linked = (where: 'here' | 'anywhere'): boolean =>
    Boolean(types[effect.id]?.explainedBy?.[where]?.includes(cause.id)) ||
    Boolean(types[cause.id]?.explains?.[where]?.includes(effect.id));
  return (
    linked('anywhere') ||
    (linked('here') && (effect.dependsOn ?? effect.hosts).some((host) => cause.hosts.includes(host)))
  );
}

/** The findings that explain one, and the role that follows. */
export function explain(
  effect: Candidate,
  all: readonly Candidate[],
  types: Declarations,
  slackMs: number,
): { role: Role; causes: Candidate[] } {
  // What harms nothing belongs to no fault, unless its rule has words for that case.
  const open = (effect.proof !== 'no-effect' || effect.ifExplained !== undefined) && !effect.standsAlone;
  const causes = all.filter(
    (cause) =>
      open &&
      cause.severity !== 'info' &&
      cause.proof !== 'no-effect' &&
      // A guess does not overrule a measurement.
      !(cause.proof === 'unconfirmed' && effect.proof === 'confirmed') &&
      isDeclared(cause, effect, types) &&
      (cause.accountsFor?.(effect) ?? true) &&
      fitsInTime(cause, effect, slackMs),
  );
  return { role: causes.length > 0 ? 'symptom' : roleByProof[effect.proof], causes };
}

/** All that each finding explains, directly or through others, by its key. */
export function effectsOf(findings: readonly Finding[]): Map<string, Set<Finding>> {
  const effects = new Map(findings.map((finding) => [keyOf(finding), new Set<Finding>()]));
  const byKey = new Map(findings.map((finding) => [keyOf(finding), finding]));
  for (const effect of findings) {
    const causes = new Set(effect.explainedBy.map(keyOf));
    for (const key of causes) {
      effects.get(key)?.add(effect);
      for (const deeper of byKey.get(key)?.explainedBy ?? []) causes.add(keyOf(deeper));
    }
  }
  return effects;
}

const areas: Area[] = ['control-plane', 'nodes', 'provisioning'];
const roles: Role[] = ['cause', 'suspected', 'symptom', 'incidental'];
const severities: Severity[] = ['critical', 'warning', 'info'];

/** An area with a fault comes before one with only notes. Within it, the likeliest cause comes first. */
export function ranked(
  findings: readonly Finding[],
  types: Declarations,
  sizeOf: (finding: Finding) => number,
): Finding[] {
  const effects = effectsOf(findings);
  const active = new Set(findings.filter(isActive).map(({ area }) => area));
  const troubled = new Set(findings.filter(({ severity }) => severity !== 'info').map(({ area }) => area));
  const rankOf = (finding: Finding): number[] => {
    const explained = [...(effects.get(keyOf(finding)) ?? [])];
    return [
      Number(!active.has(finding.area)) + Number(!troubled.has(finding.area)),
      areas.indexOf(finding.area),
      Number(finding.cleanRounds > 0 || finding.ended !== null),
      roles.indexOf(finding.role),
      severities.indexOf(finding.severity),
      impacts.indexOf(types[finding.id]?.impact ?? 'risk'),
      // What concerns the whole cluster comes before what concerns one host.
      Number(finding.hosts.includes(finding.subject)),
      -explained.filter(({ subject }) => finding.hosts.includes(subject)).length,
      -explained.length,
    ];
  };
  const byName = (a: string, b: string): number => Number(a > b) - Number(a < b);
  return findings
    .map((finding) => ({ finding, rank: rankOf(finding) }))
    .sort(
      ({ finding: a, rank: first }, { finding: b, rank: second }) =>
        first.map((place, index) => place - (second[index] ?? 0)).find(Boolean) ??
        (byName(a.id, b.id) || sizeOf(b) - sizeOf(a) || byName(a.subject, b.subject)),
    )
    .map(({ finding }) => finding);
}
