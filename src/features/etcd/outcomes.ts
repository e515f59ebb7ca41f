import type { MemberFacts } from '../../core/facts.ts';
import type { Outcome } from '../../core/health.ts';
import { showsSlowness, wholeLogOf } from './measure/whole-log.ts';
import { deadEndpoint } from './measure/unlisted.ts';
import { plural } from '../../core/format.ts';
import { highest, lowest, sum } from '../../core/numbers.ts';
import { etcdOn } from '../../core/phrases.ts';
import { readsAreSlow, readsOutcome } from '../../core/reads.ts';
import type { Measurements } from '../../core/rule.ts';
import { isStandIn } from '../../core/topology.ts';

/** etcd logs up to this many slow requests while it starts. */
const startUpSlowRequests = 6;

/** The default window and the round that overlaps its start. */
const usualWindowSeconds = 75;

/** One short pause delays every request in flight, so those that it barely made slow count for less. */
const brief = { timesSlowRead: 2.5, weight: 1 / 4 };

function weighedSlowRequests({ evidence, windowMs, limits }: Measurements, member: MemberFacts): number {
  const count = member.slowRequests ?? 0;
  const logs = evidence.recent('etcd-log', member.id, windowMs).map(({ value }) => value);
  const maxMs = highest(logs.map((log) => log.slowRequests.maxMs)) ?? Infinity;
  if (maxMs >= limits.slowReadMs * brief.timesSlowRead) return count;
  // Only the log tells how long they took. A large range is slow by its own work.
  const short = Math.min(count, sum(logs.map((log) => log.slowRequests.count - log.slowBy.range)));
  return count - short + short * brief.weight;
}

export function warnsOfSlowRequests(situation: Measurements, member: MemberFacts): boolean {
  const { round, window, limits, now, evidence } = situation;
  const log = wholeLogOf(evidence, member.id);
  if (log) return showsSlowness(evidence, log, limits.slowRequests);
  const windowStart = now - ((window.windowSeconds ?? 0) + 10) * 1000;
  const starting = member.startedAt !== null && Date.parse(member.startedAt) > windowStart;
  const count = weighedSlowRequests(situation, member) - (starting ? startUpSlowRequests : 0);
  // On a slow schedule, a handful spread over an hour is no pattern.
  const windows = situation.past ? 0 : (window.windowSeconds ?? 0) / usualWindowSeconds;
  const enough = count >= limits.slowRequests * Math.max(1, windows);
  return enough && Boolean(round.members.find(({ id }) => id === member.id)?.slowRequests);
}

export function isMemberSlow(situation: Measurements, member: MemberFacts): boolean {
  const { round, evidence, windowMs, limits } = situation;
  const { reads } = round.members.find(({ id }) => id === member.id) ?? {};
  // If etcd counted no slow request, and Status takes as long, the time is spent in the network, as over a VPN.
  const travelMs = lowest(
    evidence.recent('etcd-status', member.id, windowMs).map(({ from, to }) => to - from),
  );
  const ownMs = (reads?.p50Ms ?? 0) - (travelMs ?? 0);
  const isOnlyFar = member.slowRequests === 0 && !member.reads?.failed && ownMs < limits.slowReadMs;
  return (!isOnlyFar && readsAreSlow(reads, member.reads)) || warnsOfSlowRequests(situation, member);
}

/** Why no member could be asked. Undefined if one could, or if nothing was to be asked. */
export function whyUnreachable(measurements: Measurements): string | undefined {
  const { evidence, partial } = measurements;
  const { members, quorum } = measurements.window;
  if (deadEndpoint(measurements)) return undefined;
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  // That is an answer, and the quorum rule reports it.
  if (listing?.reason === 'no-leader' && members.length === 0 && quorum.held === null) return undefined;
  const wasAsked = listing !== undefined || members.some(({ id }) => !isStandIn(id));
  if (partial || !wasAsked || members.some(({ state }) => state !== 'unknown')) return undefined;
  const failed = members.find(({ id, endpoint }) => endpoint && evidence.latest('etcd-status', id)?.missing);
  return `etcd could not be asked: ${listing?.detail ?? failed?.problem ?? 'no member answered'}`;
}

function outcomeOf(member: MemberFacts, state: Outcome['state'], predicate: string): Outcome[] {
  return [
    { part: 'etcd', subject: member.subject, state, ms: null, detail: `${etcdOn(member)} ${predicate}` },
  ];
}

/** Of a member whose /metrics is all that the files hold. Its leader is of now, and its counters are since its start. */
function bySinglePage({ evidence, limits }: Measurements, member: MemberFacts): Outcome[] {
  const { hasLeader, slowRequests = null, fsync } = evidence.value('etcd-metrics', member.id) ?? {};
  if (hasLeader === false) return outcomeOf(member, 'failing', 'has no leader');
  if (!hasLeader || slowRequests === null || !fsync) return [];
  // Every member has a few in its life: up to one for a thousand writes.
  if (slowRequests >= Math.max(limits.slowRequests, fsync.count / 1000)) return [];
  return outcomeOf(member, 'ok', 'has a leader, and few slow requests since its start');
}

/** Of a member whose reads were not timed, as when only its status or its metrics are known. */
function withoutReads(measurements: Measurements, member: MemberFacts): Outcome[] {
  const { partial, evidence } = measurements;
  if (partial && member.state === 'unknown') return bySinglePage(measurements, member);
  if (member.state !== 'up' || member.hasLeader === false) return [];
  if (partial) return outcomeOf(member, 'ok', 'answers');
  if (evidence.latest('etcd-reads', member.id)) return [];
  // No request waits for a learner.
  if (member.learner) return [];
  if (!member.hasLeader)
    return outcomeOf(member, 'unknown', 'had no leader when it was last seen, which may be an election');
  if (member.slowRequests === null)
    return outcomeOf(member, 'unknown', 'has a leader, but its slow requests were not counted twice');
  return outcomeOf(member, 'ok', 'has a leader, and counts no run of slow requests');
}

function speedOf(measurements: Measurements, member: MemberFacts): Outcome[] {
  const { subject, state, reads, slowRequests } = member;
  const isSlow = state === 'defragmenting' || isMemberSlow(measurements, member);
  const [timed] = readsOutcome('etcd', subject, etcdOn(member), reads, isSlow);
  if (!timed) return withoutReads(measurements, member);
  if (reads?.slow || !slowRequests || !warnsOfSlowRequests(measurements, member)) return [timed];
  // Quick reads of our own do not say why it counts as slow.
  return [{ ...timed, detail: `${etcdOn(member)} logged ${plural(slowRequests, 'slow request')}` }];
}

function failureOf(member: MemberFacts): Outcome[] {
  if (member.learner) return [];
  if (member.state === 'down') return outcomeOf(member, 'failing', 'is down');
  // In an election it is without a leader for a moment, and then answers a read.
  return member.hasLeader === false && !member.reads?.p50Ms
    ? outcomeOf(member, 'failing', 'has no leader')
    : [];
}

export function etcdOutcomes(measurements: Measurements): Outcome[] {
  const { window, topology } = measurements;
  const dead = deadEndpoint(measurements)?.subject;
  if (dead)
    return [{ part: 'etcd', subject: dead, state: 'failing', ms: null, detail: `etcd on ${dead} is down` }];
  const outcomes = window.members.flatMap((it) => [...failureOf(it), ...speedOf(measurements, it)]);
  const detail = whyUnreachable(measurements);
  if (detail)
    outcomes.unshift({ part: 'etcd', subject: topology.cluster, state: 'unknown', ms: null, detail });
  return outcomes;
}
