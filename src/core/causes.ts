// Which finding explains which, from the graph of components. The order of the input changes nothing.
import { mayExplain } from './graph.ts';
import type { Place } from './graph.ts';
import type { Finding, FindingState, Role } from './report.ts';
import type { Detection, FindingType, Proof } from './rule.ts';

export type Declarations = Readonly<Record<string, FindingType | undefined>>;

/** A detection with its place and the time at which it was first seen. */
export interface Candidate extends Detection {
  hosts: string[];
  /** Where it lies as a cause. */
  place: Place;
  /** The same, with every host on which its own cause may lie. */
  exposed: Place;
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

export function stateOf(finding: Pick<Finding, 'cleanRounds' | 'unmeasured' | 'ended'>): FindingState {
  if (finding.unmeasured) return 'unmeasured';
  if (finding.cleanRounds > 0) return 'recovered-confirming';
  return finding.ended === null ? 'active' : 'ended';
}

export function isClearing(finding: Finding): boolean {
  return stateOf(finding) === 'recovered-confirming';
}

/** It needs attention and has not ended. */
export function isActive({ severity, cleanRounds, ended }: Finding): boolean {
  return severity !== 'info' && cleanRounds === 0 && ended === null;
}

/** A mere risk spoils nothing until it is critical. */
export function doesHarm({ id, severity }: Pick<Finding, 'id' | 'severity'>, types: Declarations): boolean {
  return severity === 'critical' || (severity === 'warning' && types[id]?.impact !== 'risk');
}

/** `slackMs` is how much longer a cause may take to show than its effect. */
function fitsInTime(cause: Candidate, effect: Candidate, slackMs: number): boolean {
  // An undated cause may be older than its first sighting, so that is compared with the effect's first sighting.
  const lateMs = cause.began ? cause.began - (effect.began ?? effect.since) : cause.since - effect.since;
  const overMs = (effect.began ?? effect.ended ?? effect.since) - (cause.ended ?? Infinity);
  return lateMs <= slackMs && overMs <= slackMs;
}

function isException(cause: Candidate, effect: Candidate, types: Declarations): boolean {
  const linked = (where: 'here' | 'anywhere'): boolean =>
    Boolean(types[effect.id]?.explainedBy?.[where]?.includes(cause.id)) ||
    Boolean(types[cause.id]?.explains?.[where]?.includes(effect.id));
  const here = (effect.dependsOn ?? effect.hosts).some((host) => cause.hosts.includes(host));
  return linked('anywhere') || (here && linked('here'));
}

/** By the graph, or by a declared exception. */
export function isLinked(cause: Candidate, effect: Candidate, types: Declarations): boolean {
  if (isException(cause, effect, types)) return true;
  if (types[cause.id]?.spreads === false || !doesHarm(cause, types)) return false;
  // Of the risks, only restarts are the work of another fault.
  if (types[effect.id]?.impact === 'risk' && effect.place.resource !== 'process') return false;
  // One host stops only what runs on it.
  const stopsAll = effect.place.resource === 'process' && effect.place.hosts.length === 0;
  if (stopsAll && cause.place.component === 'host') return false;
  return mayExplain(cause.place, effect.exposed);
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
      isLinked(cause, effect, types) &&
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
