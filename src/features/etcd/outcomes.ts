import type { MemberFacts } from '../../core/facts.ts';
import type { Outcome } from '../../core/health.ts';
import { showsSlowness, wholeLogOf } from './measure/whole-log.ts';
import { pageOutcomes } from './single-page.ts';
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
  const latest = situation.round.members.find(({ id }) => id === member.id);
  // If etcd counted none slow, and Status takes as long, the time goes on the way, as over a VPN.
  const statuses = situation.evidence.recent('etcd-status', member.id, situation.windowMs);
  const wayMs = lowest(statuses.map(({ from, to }) => to - from)) ?? 0;
  const onTheWay =
    member.slowRequests === 0 &&
    !member.reads?.failed &&
    (latest?.reads?.p50Ms ?? 0) - wayMs < situation.limits.slowReadMs;
  return (!onTheWay && readsAreSlow(latest?.reads, member.reads)) || warnsOfSlowRequests(situation, member);
}

/** Why no member could be asked. Undefined if one could, or if nothing was to be asked. */
export function blindness(measurements: Measurements): string | undefined {
  const { evidence, partial } = measurements;
  const { members, quorum } = measurements.window;
  if (deadEndpoint(measurements)) return undefined;
  const listing = evidence.latest('member-list', 'cluster')?.missing;
  // That is an answer, and the quorum rule reports it.
  if (listing?.reason === 'no-leader' && members.length === 0 && quorum.held === null) return undefined;
  const asked = listing ?? members.find(({ id }) => !isStandIn(id));
  if (partial || members.some(({ state }) => state !== 'unknown') || !asked) return undefined;
  const failed = members.find(({ id, endpoint }) => endpoint && evidence.latest('etcd-status', id)?.missing);
  return `etcd could not be asked: ${listing?.detail ?? failed?.problem ?? 'no member answered'}`;
}

/** Of a member that nobody reads from, as when only its metrics are known. */
function byCounters(member: MemberFacts): Outcome {
  const { subject, hasLeader, slowRequests } = member;
  const [state, how] = !hasLeader
    ? (['unknown', 'had no leader when it was last seen, which may be an election'] as const)
    : slowRequests === null
      ? (['unknown', 'has a leader, but its slow requests were not counted twice'] as const)
      : (['ok', 'has a leader, and counts no run of slow requests'] as const);
  return { part: 'etcd', subject, state, ms: null, detail: `${etcdOn(member)} ${how}` };
}

export function etcdOutcomes(measurements: Measurements): Outcome[] {
  const blind = blindness(measurements);
  const common = { part: 'etcd', ms: null } as const;
  const { subject: dead } = deadEndpoint(measurements) ?? {};
  if (dead) return [{ ...common, subject: dead, state: 'failing', detail: `etcd on ${dead} is down` }];
  const own = measurements.window.members.flatMap((member): Outcome[] => {
    const { subject, state, hasLeader, learner, reads } = member;
    const slow = state === 'defragmenting' || isMemberSlow(measurements, member);
    const timed = readsOutcome('etcd', subject, etcdOn(member), reads, slow).map((outcome) =>
      // Quick reads of our own do not say why it counts as slow.
      !reads?.slow && member.slowRequests && warnsOfSlowRequests(measurements, member)
        ? { ...outcome, detail: `${etcdOn(member)} logged ${plural(member.slowRequests, 'slow request')}` }
        : outcome,
    );
    // In an election it is without a leader for a moment, and then answers a read.
    const out = state === 'down' || (hasLeader === false && !reads?.p50Ms);
    if (measurements.partial && state === 'up' && !out && timed.length === 0)
      return [{ ...common, subject, state: 'ok', detail: `${etcdOn(member)} answers` }];
    if (measurements.partial && state === 'unknown' && timed.length === 0)
      return pageOutcomes(measurements, member);
    const counted = state === 'up' && !measurements.evidence.latest('etcd-reads', member.id);
    if (counted && !out && timed.length === 0) return [byCounters(member)];
    if (!out || learner) return timed;
    const detail = `${etcdOn(member)} ${state === 'down' ? 'is down' : 'has no leader'}`;
    return [{ ...common, subject, state: 'failing', detail }, ...timed];
  });
  return blind
    ? [{ ...common, subject: measurements.topology.cluster, state: 'unknown', detail: blind }, ...own]
    : own;
}
