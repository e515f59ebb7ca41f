// Who suffers, by the figures that users feel.
import { learned } from '../../core/baseline.ts';
import type { Baseline } from '../../core/baseline.ts';
import { hostsUnder } from '../../core/facts.ts';
import { figureKey } from '../../core/figure.ts';
import { components, mayExplain } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import { sum } from '../../core/numbers.ts';
import type { Readings } from '../../core/rule.ts';
import { componentPhrase } from '../../core/words.ts';
import { isAtLimit, isStrong, leadsOf, signsOf } from './leads.ts';
import type { Lead, Sign } from './leads.ts';

/** Of fewer served requests in a second, a fall is chance. */
const leastServed = 0.5;

/** Refused requests that take the place of served ones are not those of a stray client. Null without a baseline. */
function displacesServed({ figures }: Readings, sign: Sign, baseline?: Baseline): boolean | null {
  // Over all servers, since clients move between them.
  const rates = figures.filter(({ name }) => name === sign.type.displaces);
  const usual = rates.map((rate) => learned(baseline, figureKey(rate)));
  if (rates.length === 0 || usual.includes(null)) return null;
  if (sum(usual) < leastServed) return false;
  const refusedThere =
    figures.filter(({ name, unusual }) => name === sign.name && unusual).length / rates.length;
  const leastFall = Math.max(0.2, sign.value / 400) * refusedThere;
  return sum(rates.map(({ value }) => value)) < sum(usual) * (1 - leastFall);
}

/** Slowness can come of anything. A refusal comes of a setting, or of something that fails. */
export function fits({ signs, place, clues }: Lead, harm: Sign['type']['harm']): boolean {
  if (harm !== 'refused') return true;
  if (signs.length === 0) return !clues.every(({ routine }) => routine);
  return signs.some(({ type }) => type.kind === 'errors') && place.resource !== 'queue';
}

function standsAlone(readings: Readings, sign: Sign, baseline?: Baseline): boolean {
  if (!sign.unusual.by.includes('limit')) return false;
  if (sign.type.harm !== 'refused') return true;
  return displacesServed(readings, sign, baseline) ?? sign.value >= readings.limits.apiRefusedPercent;
}

/** Settings differ and change in a healthy cluster too, so they bear out only what is new or uneven. */
function settingsBearOut({ clues, place }: Lead, { type, unusual: { by } }: Sign): boolean {
  if (clues.every(({ routine }) => routine) || !by.some((reason) => reason !== 'limit')) return false;
  const isOfCluster = place.hosts.length === 0;
  if (type.harm !== 'refused') return !isOfCluster;
  return by.includes('limit') || (!isOfCluster && type.limit === undefined && by.includes('peers'));
}

/** That a server has more to do, and does it, shows no fault. */
function isMerelyBusy(lead: Lead): boolean {
  return !isAtLimit(lead) && lead.signs.every(({ type }) => type.kind === 'demand' || type.kind === 'use');
}

function bearsOut({ window }: Readings, lead: Lead, sign: Sign): boolean {
  if (lead.signs.length === 0 ? !settingsBearOut(lead, sign) : isMerelyBusy(lead)) return false;
  if (lead.signs.length > 0 && lead.signs.every(({ type }) => type.mirrors)) return false;
  const exposed = { ...sign.place, hosts: sign.place.hosts.flatMap((host) => hostsUnder(window, host)) };
  return fits(lead, sign.type.harm) && mayExplain(lead.place, exposed);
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
export function figureOutcomes(readings: Readings, baseline?: Baseline): Outcome[] {
  const lasting = signsOf(readings).filter(({ type, unusual }) => type.harm && unusual.lasting);
  const leads = lasting.length > 0 ? leadsOf(readings).filter(isStrong) : [];
  const harm = lasting.filter(
    (sign) => standsAlone(readings, sign, baseline) || leads.some((lead) => bearsOut(readings, lead, sign)),
  );
  const worst = harm.filter(
    (sign) =>
      harm.find(({ subject, type }) => subject === sign.subject && type.harm === sign.type.harm) === sign,
  );
  return worst.map(outcomeOf);
}
