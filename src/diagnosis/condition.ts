// The first sentence of the headline: is the control plane healthy?
import { isActive } from '../core/causes.ts';
import { list, millis, plural } from '../core/format.ts';
import { componentAt, dependsOn } from '../core/graph.ts';
import { isBad } from '../core/health.ts';
import type { Hop, Outcome } from '../core/health.ts';
import { median } from '../core/numbers.ts';
import type { ClusterReport, Finding, Suspect } from '../core/report.ts';
import type { FindingType, Situation } from '../core/rule.ts';
import { findingTypes, suspectTypes } from '../features/features.ts';

export type Judged = Omit<ClusterReport, 'name' | 'observedAt' | 'status' | 'headline'>;

export function suspectsIn({ suspects }: Judged, ...states: Suspect['state'][]): string {
  return list(suspects.filter(({ state }) => states.includes(state)).map(({ id }) => suspectTypes[id].name));
}

/** Negative if `a` waits for `b`. */
export function waitingFirst(a: Outcome, b: Outcome): number {
  const [first, second] = [componentAt(a.part), componentAt(b.part)];
  return Number(dependsOn(second, first)) - Number(dependsOn(first, second));
}

/** Failing before slow, then the slowest, then the nearest to the user. */
export function worstFirst(outcomes: Outcome[]): Outcome[] {
  const failing = ({ state }: Outcome): number => Number(state === 'failing');
  return outcomes
    .filter(isBad)
    .sort((a, b) => failing(b) - failing(a) || (b.ms ?? 0) - (a.ms ?? 0) || waitingFirst(a, b));
}

function isCritical({ findings }: Judged, state: FindingType['whenCritical']): boolean {
  return findings.some(
    (it) => findingTypes[it.id]?.whenCritical === state && it.severity === 'critical' && isActive(it),
  );
}

function slowWhere({ slowThrough, masters, outcomes }: Judged, { past, topology }: Situation): string {
  const everywhere = !past && masters.length > 1 && masters.every(({ name }) => slowThrough.includes(name));
  const placeOf = ({ part, subject }: Outcome): string[] => {
    if (part === 'balancer') return [`the balancer ${subject}`];
    if (part === 'client' || subject === topology.cluster) return [];
    return [everywhere && masters.some(({ name }) => name === subject) ? 'every master' : subject];
  };
  const places = new Set(outcomes.filter(({ state }) => state === 'slow').flatMap(placeOf));
  if (places.size === 0) return '';
  return `${past ? '' : ','} through ${list(places)}`;
}

function healthy(report: Judged): string {
  const timed = (hop: Hop): Outcome[] =>
    report.outcomes.filter(({ part, ms }) => part === hop && ms !== null);
  const [quick, noun] =
    timed('etcd').length > 0 && report.members.length > 0
      ? [timed('etcd'), 'etcd member']
      : [timed('apiserver'), 'API server'];
  const ms = median(quick.map((outcome) => outcome.ms));
  const count = new Set(quick.map(({ subject }) => subject)).size;
  const reads = ms === null ? '' : `: reads take ${millis(ms)} on ${plural(count, noun)}`;
  const failure = report.outcomes.find(({ part }) => part === 'probes');
  const whole = !failure && suspectsIn(report, 'not-measured') === '';
  const unseen = report.notCovered.length > 0 ? ` Not measured: ${list(report.notCovered)}.` : '';
  const verdict = `${whole ? 'The control plane' : 'What was measured'} is healthy${reads}.${unseen}`;
  return failure ? `${failure.detail}. ${verdict}` : verdict;
}

function blindOutcome({ outcomes }: Judged): Outcome | undefined {
  return outcomes.find(
    ({ state, part }) => state === 'unknown' && part !== 'provisioning' && part !== 'probes',
  );
}

/** Nothing can be said, or nothing is served. */
function outage(report: Judged, { past }: Situation): string | undefined {
  const { slow, outcomes, quorum, apiServers } = report;
  const blind = blindOutcome(report);
  // With no answer from anywhere, it is as likely that planeprobe is the one cut off.
  const cutOff = blind?.part === 'etcd' && !outcomes.some(({ state, ms }) => state === 'ok' && ms !== null);
  const readOnly = isCritical(report, 'read-only');
  const stopped = outcomes.some(({ state }) => state === 'failing') || quorum.held === false || readOnly;
  if (blind && !slow && (cutOff || !stopped)) return `${blind.detail}.`;
  const unserved = !past && apiServers.length > 0 && apiServers.every(({ state }) => state === 'down');
  if (quorum.held === false || isCritical(report, 'down') || unserved) return 'The control plane is down.';
  return readOnly ? 'The control plane is not taking writes.' : undefined;
}

/** The other servers stand in for one that is down. Nothing does so before the servers, or for the whole cluster. */
function reachesUsers({ slow }: Judged, outcome: Outcome, troubles: Finding[]): boolean {
  if (outcome.part === 'client' || outcome.part === 'balancer') return true;
  const ofServer = (it: Finding): boolean =>
    isActive(it) && it.resource !== 'calls' && it.hosts.includes(outcome.subject);
  return !slow && !troubles.some(ofServer);
}

function notSlow(report: Judged, { past }: Situation, troubles: Finding[]): string {
  const { slow, outcomes } = report;
  const etcdIsFine = outcomes.some(({ part, state }) => part === 'etcd' && state === 'ok');
  if (slow === null && past) return '';
  if (slow === null && (troubles.length > 0 || !etcdIsFine))
    return 'Whether the control plane is slow could not be measured.';
  if (isCritical(report, 'unserved'))
    return `${blindOutcome(report) ? 'No' : 'etcd is not slow, but no'} API server is serving.`;
  if (outcomes.some(({ state }) => state === 'failing'))
    return 'The control plane is degraded, but the rest of it is not slow.';
  if (troubles.length === 0) return healthy(report);
  // A slow webhook or disk holds up some requests before it shows in the figures of all.
  const some = troubles.some((it) => isActive(it) && findingTypes[it.id]?.impact === 'latency');
  return `The control plane ${some ? 'as a whole ' : ''}is not slow now.`;
}

/** `troubles` are the control plane's own findings, without the notes. */
export function conditionOf(report: Judged, situation: Situation, troubles: Finding[]): string {
  const stopped = outage(report, situation);
  if (stopped) return stopped;
  const { past } = situation;
  const failing = worstFirst(report.outcomes).find(
    (outcome) => outcome.state === 'failing' && reachesUsers(report, outcome, troubles),
  );
  if (failing && !isCritical(report, 'unserved'))
    return `The control plane ${past ? 'was' : 'is'} failing: ${failing.detail}.`;
  if (report.slow)
    return `The control plane ${past ? 'was slow' : 'is slow now'}${slowWhere(report, situation)}.`;
  return notSlow(report, situation, troubles);
}
