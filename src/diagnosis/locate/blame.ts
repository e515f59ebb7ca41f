// Who is to blame: the last component down the graph that is unusual while what depends on it suffers.
import { canCause, mayExplain, shareHost } from '../../core/graph.ts';
import type { Place } from '../../core/graph.ts';
import { isBad } from '../../core/health.ts';
import type { Outcome } from '../../core/health.ts';
import { exposureOf, placeOfOutcome } from '../../core/places.ts';
import type { Situation } from '../../core/rule.ts';
import { figureTypes } from '../../features/features.ts';
import { mayHarm } from './harm.ts';
import { hasErrors, isAtLimit, isFromClue, isStrong, leadsOf, ownLeadOf, signsOf } from './leads.ts';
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
export function placeOf({ leads }: Pick<Suspicion, 'leads'>): Place {
  const all = [...new Set(leads.flatMap(({ place }) => place.hosts))];
  const common = all.filter((host) => leads.every(({ place }) => place.hosts.includes(host)));
  const { component = 'apiserver', resource = 'calls' } = leads[0]?.place ?? {};
  return { component, resource, hosts: component === 'network' && common.length > 0 ? common : all };
}

/** Trouble below an API server gets to the balancer only through that server, so it would show there too. */
function mayReachBalancer({ health }: Situation, { place, decisive }: Lead): boolean {
  if (decisive || (place.component !== 'host' && place.component !== 'etcd')) return true;
  const ofServers = health.outcomes.filter(
    ({ part, subject }) => part === 'apiserver' && place.hosts.includes(subject),
  );
  return ofServers.length === 0 || ofServers.some(({ state }) => state !== 'ok');
}

/** A server that is not ready beside a member that is slow or fails is waiting for it, whatever holds that one up. */
function waitsForEtcd({ health }: Situation, { place, decisive }: Lead): boolean {
  if (decisive || place.component !== 'apiserver' || place.resource !== 'process') return false;
  return health.outcomes.some((it) => it.part === 'etcd' && isBad(it) && place.hosts.includes(it.subject));
}

/** A server that is short of something, or busy, answers late before it answers with errors. */
function failsTooQuickly({ health, figures }: Situation, lead: Lead, { state, subject }: Outcome): boolean {
  const onlySlows = lead.signs.every(({ type }) => type.kind !== 'errors' && type.at[1] !== 'queue');
  if (state !== 'failing' || lead.decisive || lead.signs.length === 0 || !onlySlows) return false;
  const felt = signsOf({ figures }).filter((it) => it.subject === subject && it.type.harm);
  const isLate = felt.some(
    ({ type, unusual }) => type.timesOut ?? (type.harm === 'slow' && unusual.by.includes('limit')),
  );
  return felt.some(({ type }) => type.harm === 'failing') && !isLate && !health.slowThrough.includes(subject);
}

function covers(situation: Situation, lead: Lead, outcome: Outcome): boolean {
  if (failsTooQuickly(situation, lead, outcome)) return false;
  const effect = exposureOf(situation, placeOfOutcome(situation, outcome));
  const harm = figureTypes[outcome.figure ?? '']?.harm;
  return mayHarm(lead, harm, effect) && (outcome.part !== 'balancer' || mayReachBalancer(situation, lead));
}

export function isSameKind(a: Lead, b: Lead): boolean {
  const isNamed = a.place.component === 'service' || a.place.component === 'client';
  const samePlace = a.place.component === b.place.component && a.place.resource === b.place.resource;
  return samePlace && (!isNamed || a.subject === b.subject || !a.signs[0]?.part);
}

/** A host that has as much of it, and through which nobody suffers, shows that the trouble lies elsewhere. */
function isHarmlessElsewhere(lead: Lead, all: Lead[], suffering: Place): boolean {
  if (lead.signs.length === 0 || lead.signs.some(({ type }) => type.decisive)) return false;
  // On such a host, a program waits more than its peers only because it has more to do.
  const isWaiting = lead.signs.every(({ type }) => type.kind === 'saturation');
  const hosts = all.filter((host) => isWaiting && lacksWith(lead, host));
  return [lead, ...hosts].some((own) =>
    all.some(
      (other) =>
        isSameKind(own, other) && !shareHost(other.place, suffering) && other.degree >= own.degree * asMuch,
    ),
  );
}

/** A program's errors say why it has stopped. */
function stopped(cause: Lead, { signs, place }: Lead): boolean {
  const isOwn = cause.place.component === 'host' || cause.place.component === place.component;
  return isFromClue(cause) && isOwn && signs.length > 0 && place.resource === 'process';
}

/** During and after a fault, an API server tries again and lists everything anew. */
function isRetried(cause: Lead, { place }: Lead): boolean {
  const isFailure = cause.decisive && hasErrors(cause);
  return isFailure && place.component === 'etcd' && place.resource === 'load';
}

function losesPackets(lead: Lead): boolean {
  return lead.place.component === 'network' && hasErrors(lead) && isAtLimit(lead);
}

function causes(situation: Situation, cause: Lead, effect: Lead): boolean {
  if (effect.decisive && effect.place.resource !== 'process') return false;
  if (stopped(cause, effect) || isRetried(cause, effect)) return shareHost(cause.place, effect.place);
  // A busy host is late. It loses no packets.
  if (losesPackets(effect) && cause.place.resource === 'cpu' && !cause.decisive) return false;
  // A change to the whole cluster is a cause only where nothing else is found.
  if (cause.signs.length === 0 && cause.place.hosts.length === 0) return false;
  return mayExplain(cause.place, exposureOf(situation, effect.place));
}

/** The program lacks what its host looks short of. */
function lacksWith(program: Lead, host: Lead): boolean {
  const isSame = program.place.resource === host.place.resource && host.place.component === 'host';
  return isSame && shareHost(program.place, host.place) && canCause(host.place, program.place);
}

/** One program's own quota makes its host look short. A limit that holds back several is the host's. */
function limitExplains(cause: Lead, effect: Lead, all: Lead[]): boolean {
  const heldBack = (host: Lead): Lead[] => all.filter((it) => it.decisive && lacksWith(it, host));
  if (lacksWith(effect, cause)) return heldBack(cause).length > 1;
  return !effect.decisive && heldBack(effect).length === 1 && heldBack(effect)[0] === cause;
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
    causes(situation, cause, effect) || limitExplains(cause, effect, all);
  const roots = relevant.filter(
    (effect) => !relevant.some((cause) => explains(cause, effect)) && !waitsForEtcd(situation, effect),
  );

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
