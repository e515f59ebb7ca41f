// Who suffers, by the figures that users feel.
import { learned } from '../../core/baseline.ts';
import type { Baseline } from '../../core/baseline.ts';
import { hostsUnder } from '../../core/facts.ts';
import { figureKey } from '../../core/figure.ts';
import { components, mayExplain } from '../../core/graph.ts';
import type { Outcome } from '../../core/health.ts';
import type { Readings } from '../../core/rule.ts';
import { componentPhrase } from '../../core/words.ts';
import { isStrong, leadsOf, signsOf } from './leads.ts';
import type { Lead, Sign } from './leads.ts';

/** The figure that counts the requests that were served. */
const served = 'apiserver_served_per_second';

/** Refused requests that take the place of served ones are not those of a stray client. Null without a baseline. */
function displacesServed({ figures }: Readings, sign: Sign, baseline?: Baseline): boolean | null {
  const now = figures.find(({ name, subject }) => name === served && subject === sign.subject);
  const usual = now ? learned(baseline, figureKey(now)) : null;
  if (!now || usual === null) return null;
  return sign.type.unit === 'percent' && now.value < usual * (1 - Math.max(0.2, sign.value / 400));
}

/** Slowness can come of anything. A refusal comes of a setting, or of something that fails. */
export function fits({ signs, place }: Lead, harm: Sign['type']['harm']): boolean {
  if (harm !== 'refused' || place.resource === 'config') return true;
  return signs.some(({ type }) => type.kind === 'errors') && place.resource !== 'queue';
}

function standsAlone(readings: Readings, sign: Sign, baseline?: Baseline): boolean {
  const pastLimit = sign.unusual.by.includes('limit');
  if (sign.type.harm !== 'refused') return pastLimit;
  const isMost = pastLimit && sign.value >= readings.limits.apiRefusedPercent;
  return displacesServed(readings, sign, baseline) ?? isMost;
}

function bearsOut({ window }: Readings, lead: Lead, { type, unusual, place }: Sign): boolean {
  if (lead.signs.length === 0) {
    // Settings differ and change in a healthy cluster too, so they bear out only what is new or uneven.
    const isNews = unusual.by.some((reason) => reason !== 'limit');
    if (!isNews || (lead.place.hosts.length === 0 && type.harm !== 'refused')) return false;
  }
  const exposed = { ...place, hosts: place.hosts.flatMap((host) => hostsUnder(window, host)) };
  return fits(lead, type.harm) && mayExplain(lead.place, exposed);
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
