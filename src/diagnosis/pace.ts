import type { MemberFacts, ReadLatency } from './facts.ts';
import { logShowsTrouble } from './files/course.ts';
import { lowest } from './measure/numbers.ts';
import type { Situation } from './rule.ts';

/** etcd logs up to this many slow requests while it starts. */
const startUpSlowRequests = 6;

/** The default window and the round that overlaps its start. */
const usualWindowSeconds = 75;

/** One slow read is a hiccup. Three are a pattern, and so is half of a few. */
function isSlow(reads: ReadLatency | null | undefined): boolean {
  return Boolean(reads && (reads.slow >= 3 || (reads.slow > 0 && reads.slow * 2 >= reads.count)));
}

/** In this round, or often in the window and again in this round. */
export function readsAreSlow(round: ReadLatency | null | undefined, window: ReadLatency | null): boolean {
  return (
    isSlow(round) || Boolean(round?.slow && window && isSlow(window) && window.slow * 10 >= window.count)
  );
}

export function warnsOfSlowRequests(situation: Situation, member: MemberFacts): boolean {
  const { round, window, limits, now, evidence } = situation;
  if (evidence.value('etcd-log-course', member.id))
    return logShowsTrouble(evidence, member.id, limits.slowRequests);
  const windowStart = now - ((window.windowSeconds ?? 0) + 10) * 1000;
  const starting = member.startedAt !== null && Date.parse(member.startedAt) > windowStart;
  const count = (member.slowRequests ?? 0) - (starting ? startUpSlowRequests : 0);
  // On a slow schedule, a handful spread over an hour is no pattern.
  const windows = situation.topology.origin === 'live' ? (window.windowSeconds ?? 0) / usualWindowSeconds : 0;
  const enough = count >= limits.slowRequests * Math.max(1, windows);
  return enough && Boolean(round.members.find(({ id }) => id === member.id)?.slowRequests);
}

export function isMemberSlow(situation: Situation, member: MemberFacts): boolean {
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

/** Whether the control plane is slow now, and through which masters. */
export function paceOf(situation: Situation): { slow: boolean | null; slowThrough: string[] } {
  const { round, window } = situation;
  const members = window.members.filter(
    (member) => member.state === 'defragmenting' || isMemberSlow(situation, member),
  );
  const servers = window.apiServers.filter(({ id, reads }) =>
    readsAreSlow(round.apiServers.find((server) => server.id === id)?.reads, reads),
  );
  const slowThrough = [...new Set([...members, ...servers].map(({ subject }) => subject))];
  const timed = [...window.members, ...window.apiServers].some(({ reads }) => reads !== null);
  return { slow: slowThrough.length > 0 ? true : timed ? false : null, slowThrough };
}
