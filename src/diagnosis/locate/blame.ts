// Who is to blame: the last component down the graph that is unusual while what depends on it suffers.
import { canCause, mayExplain, shareHost } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import { isBad } from '../../core/health.ts';
import type { Outcome } from '../../core/health.ts';
import { exposureOf, placeOfOutcome } from '../../core/places.ts';
import type { Situation } from '../../core/rule.ts';
import { figureTypes } from '../../features/features.ts';
import { mayHarm } from './harm.ts';
import { isStrong, leadsOf, ownLeadOf } from './leads.ts';
import type { Lead } from './leads.ts';

/** One resource of one kind of component, on each host where it is unusual. */
export interface Suspicion {
  leads: Lead[];
  /** The bad outcomes that it can account for. */
  covers: Outcome[];
  /** What is unusual because of it. */
  victims: Lead[];
  score: number;
}

/** From this share of a lead's degree on, another host has as much of it. */
const asMuch = 0.7;

/** Several bad links that meet at one host point to that host. */
export function placeOf({ leads }: Suspicion): Place {
  const all = [...new Set(leads.flatMap(({ place }) => place.hosts))];
  const common = all.filter((host) => leads.every(({ place }) => place.hosts.includes(host)));
  const { component = 'apiserver', resource = 'calls' } = leads[0]?.place ?? {};
  return { component, resource, hosts: component === 'network' && common.length > 0 ? common : all };
}

function covers(situation: Situation, lead: Lead, outcome: Outcome): boolean {
  const effect = exposureOf(situation, placeOfOutcome(situation, outcome));
  const harm = figureTypes[outcome.figure ?? '']?.harm;
  return mayHarm(lead, harm, effect);
}

function isSameKind(a: Lead, b: Lead): boolean {
  const isNamed = a.place.component === 'service' || a.place.component === 'client';
  const samePlace = a.place.component === b.place.component && a.place.resource === b.place.resource;
  return samePlace && (!isNamed || a.subject === b.subject || !a.signs[0]?.part);
}

/** A host that has as much of it, and through which nobody suffers, shows that the trouble lies elsewhere. */
function isHarmlessElsewhere(lead: Lead, all: Lead[], suffering: Place): boolean {
  if (lead.signs.length === 0 || lead.signs.some(({ type }) => type.decisive)) return false;
  return all.some(
    (other) =>
      isSameKind(lead, other) && !shareHost(other.place, suffering) && other.degree >= lead.degree * asMuch,
  );
}

function causes(situation: Situation, cause: Lead, effect: Lead): boolean {
  if (effect.decisive && effect.place.resource !== 'process') return false;
  // A change to the whole cluster is a cause only where nothing else is found.
  if (cause.signs.length === 0 && cause.place.hosts.length === 0) return false;
  return mayExplain(cause.place, exposureOf(situation, effect.place));
}

/** A program that its own quota holds back makes its host look short of the same resource. */
function showsOn(cause: Lead, effect: Lead): boolean {
  const isOwnLimit = cause.decisive && !effect.decisive && cause.place.resource === effect.place.resource;
  return isOwnLimit && shareHost(cause.place, effect.place) && canCause(effect.place, cause.place);
}

function weightOf({ degree, decisive }: Lead): number {
  return Math.log2(1 + degree) + (decisive ? 2.5 : 0);
}

/** The likeliest first. */
export function suspicionsOf(situation: Situation): Suspicion[] {
  const bad = situation.health.outcomes.filter(isBad);
  if (bad.length === 0) return [];
  const places = bad.map((outcome) => placeOfOutcome(situation, outcome));
  const nearly = situation.figures.filter(({ mayHurt }) => mayHurt).map(({ subject }) => subject);
  const hosts = places.flatMap((place) => place.hosts);
  const suffering = {
    component: 'apiserver',
    resource: 'calls',
    hosts: hosts.length > 0 ? [...hosts, ...nearly] : [],
  } as const;
  const strong = leadsOf(situation).filter(isStrong);
  // What fails beside slowness has mostly timed out, and was not decided where it is counted.
  const isSlow = (subject: string): boolean =>
    bad.some((it) => it.state === 'slow' && it.subject === subject);
  const unexplained = bad.filter(
    (it) => !isSlow(it.subject) && !strong.some((lead) => covers(situation, lead, it)),
  );
  const all = [...strong, ...unexplained.flatMap((it) => ownLeadOf(situation, it)).slice(0, 1)];
  const relevant = all.filter(
    (lead) => bad.some((it) => covers(situation, lead, it)) && !isHarmlessElsewhere(lead, all, suffering),
  );
  const explains = (cause: Lead, effect: Lead): boolean =>
    causes(situation, cause, effect) || showsOn(cause, effect);
  const roots = relevant.filter((effect) => !relevant.some((cause) => explains(cause, effect)));

  const suspicions: Suspicion[] = [];
  for (const root of roots) {
    if (suspicions.some(({ leads }) => leads.includes(root))) continue;
    // What several masters have alike is not put down to the one on which the harm showed first.
    const isAlike = (other: Lead): boolean =>
      roots.includes(other) || (other.signs.length > 0 && other.degree >= root.degree * asMuch);
    const leads = [
      root,
      ...all.filter((other) => other !== root && isSameKind(root, other) && isAlike(other)),
    ];
    const covered = bad.filter((outcome) => leads.some((lead) => covers(situation, lead, outcome)));
    const victims = relevant.filter((effect) => leads.some((lead) => explains(lead, effect)));
    const [own, ofVictims] = [leads, victims].map((some) => Math.max(0, ...some.map(weightOf)));
    const score = (((own ?? 0) + (ofVictims ?? 0) / 2) * covered.length) / bad.length;
    suspicions.push({ leads, covers: covered, victims, score });
  }
  return suspicions.sort((a, b) => b.score - a.score);
}
