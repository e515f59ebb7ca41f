// Who suffers, by the figures that users feel.
import { learned } from '../../core/baseline.ts';
import type { Baseline } from '../../core/baseline.ts';
import { hostsUnder } from '../../core/facts.ts';
import { figureKey } from '../../core/figure.ts';
import type { FigureType } from '../../core/figure.ts';
import { components, dependsOn, mayExplain } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import type { Readings } from '../../core/rule.ts';
import { componentPhrase } from '../../core/words.ts';
import { figureTypes } from '../../features/features.ts';
import type { Course } from '../figures/courses.ts';
import { lostPercent } from './displacement.ts';
import { hasErrors, isAtLimit, isFromClue, isStrong, leadsOf, signsOf } from './leads.ts';
import type { Lead, Sign } from './leads.ts';

/** What is known of the past, and how to read any figure's course. */
export interface History {
  baseline: Baseline | undefined;
  read: (name: string, type: FigureType) => Course[];
}

/** Over the servers that refuse, the served requests must have fallen by a fair part of what is refused. */
function displacesServed({ figures }: Readings, sign: Sign, history: History): boolean {
  const { name, type, value, unusual } = sign;
  const served = figureTypes[type.displaces ?? ''];
  // What was refused all along took the place of nothing.
  if (!type.displaces || !served || !unusual.by.includes('past')) return false;
  const refusing = figures.filter((it) => it.name === name && it.unusual).map(({ subject }) => subject);
  const courses = history.read(type.displaces, served).filter(({ subject }) => refusing.includes(subject));
  return lostPercent(type.displaces, courses, history.baseline) >= value / 4;
}

/** Slowness can come of anything. A refusal comes of something that fails, or of a setting, also the caller's. */
export function mayHarm(lead: Lead, harm: Sign['type']['harm'], effect: Place): boolean {
  const { signs, place, clues } = lead;
  if (harm !== 'refused') return mayExplain(place, effect);
  if (isFromClue(lead) && place.resource !== 'config' && place.resource !== 'certificate') return false;
  if (signs.length > 0) {
    const fails = hasErrors(lead) && place.resource !== 'queue';
    return fails && mayExplain(place, effect);
  }
  const isCaller = dependsOn(place.component, effect.component);
  // Of what differs in routine work, only a server's own version decides what it accepts.
  const decides = place.component === effect.component || !clues.every(({ routine }) => routine);
  return decides && (isCaller || mayExplain(place, effect));
}

function standsAlone(readings: Readings, sign: Sign, history: History): boolean {
  const { by } = sign.unusual;
  if (sign.type.harm !== 'refused') return by.includes('limit');
  if (displacesServed(readings, sign, history)) return true;
  const isNew = learned(history.baseline, figureKey(sign)) === null;
  return isNew && by.includes('limit') && sign.value >= readings.limits.apiRefusedPercent;
}

/** Settings differ and change in a healthy cluster too, so they bear out only what is new or uneven. */
function settingsBearOut({ limits }: Readings, { clues, place }: Lead, sign: Sign): boolean {
  const {
    type,
    value,
    unusual: { by },
  } = sign;
  const isOfCluster = place.hosts.length === 0;
  if (clues.every(({ routine }) => routine)) {
    const enough = by.includes('past') ? limits.apiRefusedPercent / 2 : limits.apiRefusedPercent;
    const refusesMany = type.harm === 'refused' && type.unit === 'percent' && value >= enough;
    return refusesMany && by.includes('peers') && !isOfCluster;
  }
  if (!by.some((reason) => reason !== 'limit')) return false;
  if (type.harm !== 'refused') return !isOfCluster;
  return by.includes('limit') || (!isOfCluster && type.limit === undefined && by.includes('peers'));
}

/** That a server has more to do, and does it, shows no fault. */
function isMerelyBusy(lead: Lead): boolean {
  return !isAtLimit(lead) && lead.signs.every(({ type }) => type.kind === 'demand' || type.kind === 'use');
}

function bearsOut(readings: Readings, lead: Lead, sign: Sign): boolean {
  const { window } = readings;
  // Every log has errors, so they make no harm of what is under its limit.
  if (isFromClue(lead)) return false;
  if (lead.signs.length === 0 ? !settingsBearOut(readings, lead, sign) : isMerelyBusy(lead)) return false;
  if (lead.signs.length > 0 && lead.signs.every(({ type }) => type.mirrors)) return false;
  const exposed = { ...sign.place, hosts: sign.place.hosts.flatMap((host) => hostsUnder(window, host)) };
  return mayHarm(lead, sign.type.harm, exposed);
}

/** The servers count planeprobe's refused requests too. The report tells of those as an access that fails. */
function mayBeOurOwn({ evidence, limits }: Readings, { type, value }: Sign): boolean {
  if (!type.countsOurDenials || value >= limits.apiRefusedPercent) return false;
  return evidence.current().some(({ missing }) => missing?.detail.includes('RBAC denies'));
}

function outcomeOf({ name, type, subject, value, unusual, place }: Sign): Outcome {
  return {
    part: components[place.component].hop,
    subject,
    state: type.harm === 'slow' ? 'slow' : 'failing',
    figure: name,
    ms: type.unit === 'ms' ? value : null,
    detail: `at ${componentPhrase(place.component, subject)}, ${unusual.text}`,
  };
}

/**
 * A figure that users feel is harm once it lasts and is past its limit. Below that, it counts only while something
 * that can explain it is unusual too. Of each kind of harm to one component, the worst speaks for the rest.
 */
export function figureOutcomes(readings: Readings, history: History): Outcome[] {
  const lasting = signsOf(readings).filter(
    (sign) => sign.type.harm && sign.unusual.lasting && !mayBeOurOwn(readings, sign),
  );
  const leads = lasting.length > 0 ? leadsOf(readings).filter(isStrong) : [];
  const harm = lasting.filter(
    (sign) => standsAlone(readings, sign, history) || leads.some((lead) => bearsOut(readings, lead, sign)),
  );
  const worst = harm.filter(
    (sign) =>
      harm.find(({ subject, type }) => subject === sign.subject && type.harm === sign.type.harm) === sign,
  );
  return worst.map(outcomeOf);
}
