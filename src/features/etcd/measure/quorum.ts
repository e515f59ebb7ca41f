import { increase } from '../../../core/counters.ts';
import type { MemberFacts, QuorumFacts } from '../../../core/facts.ts';
import { highest, lowest } from '../../../core/numbers.ts';
import type { Scope } from '../../../core/scope.ts';
import { holdsEvents, isStandIn } from '../../../core/topology.ts';
import { majorityOf } from '../../../core/voters.ts';

const electionSpanMs = 10 * 60_000;

/** Terms that had a leader. A member that is cut off may run its own term up, and every member logs each one. */
function electionsOf({ evidence, topology, past }: Scope): number | null {
  const ids = topology.members.map(({ id }) => id);
  const statuses = ids.flatMap((id) => evidence.recent('etcd-status', id, electionSpanMs));
  const terms = new Set(statuses.flatMap(({ value }) => (value.hasLeader ? (value.term ?? []) : [])));
  const logs = ids.flatMap((id) => evidence.recent('etcd-log', id, past ? Infinity : electionSpanMs));
  const logged = logs.flatMap(({ value }) => value.elections);
  const times = [...new Map(logged.map(({ term, at }) => [term, at ?? evidence.now])).values()];
  const upTo = (end: number): number =>
    times.filter((at) => at > end - electionSpanMs && (!past || at <= end)).length;
  // Of the past, the worst ten minutes count, whenever they were.
  const recent = highest([evidence.now, ...(past ? times : [])].map(upTo));
  // A member that rejoins counts a change of leader that the others did not see.
  const counted = ids.map(
    (id) =>
      increase(evidence.samples('etcd-metrics', id, electionSpanMs), (value) => value.leaderChanges)?.amount,
  );
  return highest([terms.size > 0 ? terms.size - 1 : null, logs.length > 0 ? recent : null, lowest(counted)]);
}

/** The API server's small read is a linearizable read of etcd, though not of the one for Events. */
export function readThroughApiServer({ evidence, topology }: Pick<Scope, 'evidence' | 'topology'>): boolean {
  if (topology.members.some(holdsEvents)) return false;
  return topology.apiServers.some(({ id }) => evidence.value('apiserver-reads', id)?.ms.length);
}

export function measureQuorum(scope: Scope, members: MemberFacts[]): QuorumFacts {
  const { evidence } = scope;
  const voters = members.filter(({ learner, role }) => !learner && role !== 'learner');
  const [leader] = members
    .filter(({ role }) => role === 'leader')
    .sort((a, b) => (b.term ?? 0) - (a.term ?? 0));
  const wasRead =
    voters.some(({ id }) => evidence.value('etcd-reads', id)?.ms.length) || readThroughApiServer(scope);
  const seen = { leader: leader?.name ?? null, elections: electionsOf(scope) };
  // Files and pods may show only some of the members.
  if (scope.partial || voters.every(({ id }) => isStandIn(id)))
    return { held: wasRead || null, voters: null, mayFail: null, ...seen };

  const majority = majorityOf(voters.length);
  const spare =
    voters.filter(({ state, hasLeader }) => state !== 'down' && hasLeader !== false).length - majority;
  // Where no read is tried, a leader that a majority follows has to do.
  const isFollowed = leader !== undefined && voters.filter(({ hasLeader }) => hasLeader).length >= majority;
  const isHeld = wasRead || (isFollowed && evidence.each('etcd-reads').length === 0);
  if (spare < 0) return { held: isHeld, voters: voters.length, mayFail: 0, ...seen };
  const mayFail = voters.some(({ state }) => state === 'unknown') ? null : spare;
  return { held: isHeld || null, voters: voters.length, mayFail, ...seen };
}
