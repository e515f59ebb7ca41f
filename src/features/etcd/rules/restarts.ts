import { restartsAmong } from '../../../core/counters.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { duration, howOften, plural } from '../../../core/format.ts';
import { lowest } from '../../../core/numbers.ts';
import { etcdOn } from '../../../core/phrases.ts';
import type { Detection, Rule, Situation } from '../../../core/rule.ts';

/** An upgrade restarts a member twice: with its new manifest, and with the new kubelet. */
const tooMany = 3;
const spanMs = 10 * 60_000;
/** A member that has run for this long has recovered. */
const steadyMs = 2 * 60_000;

/** Each peer counts how often it lost this member. That is all that one reading can show of earlier restarts. */
function lostByPeers({ topology, evidence, now }: Situation, id: string): { times: number; overMs: number } {
  const counts = topology.members.flatMap((peer) => {
    const { peersLost = {}, startedAt = null } = evidence.value('etcd-metrics', peer.id) ?? {};
    const { [id]: own = 0, ...others } = peersLost;
    // A peer that was itself cut off has lost everyone as often.
    const times = own - (lowest(Object.values(others)) ?? 0);
    return peer.id === id || startedAt === null ? [] : { times, overMs: now - startedAt };
  });
  return counts.sort((a, b) => b.times - a.times)[0] ?? { times: 0, overMs: Infinity };
}

function restartLoop(situation: Situation, member: MemberFacts): Detection | [] {
  const samples = situation.evidence.recent('etcd-metrics', member.id, spanMs);
  const ageMs = situation.now - (samples.at(-1)?.value.startedAt ?? 0);
  const seen = restartsAmong(samples);
  // With earlier rounds to look at, an undated count adds nothing to one restart.
  if (ageMs > steadyMs || (seen < 2 && samples.length > 2)) return [];
  const { times, overMs } = lostByPeers(situation, member.id);
  // The peers' count has no dates, so it proves a loop only if it is large for the time that it covers.
  // It must also be higher, since a busy peer may lose a member more than once during one restart.
  const isSure = seen >= tooMany || (times > tooMany && overMs < times * spanMs);
  if (!isSure && times < 2 * tooMany) return [];
  return {
    id: 'etcd-restarting',
    subject: member.subject,
    severity: 'warning',
    proof: isSure ? 'confirmed' : 'unconfirmed',
    summary: `${etcdOn(member)} ${isSure ? 'keeps' : 'may keep'} restarting: it last started ${duration(ageMs)} ago.`,
    evidence: [
      seen > 0 && `${plural(seen, 'restart')} seen within ${duration(spanMs)}`,
      times > 0 && `a peer has lost it ${howOften(times)} more than its other peers, in ${duration(overMs)}`,
    ],
    next:
      `Read the end of etcd's previous log on ${member.subject}, and look there for OOM kills and failed liveness probes. ` +
      'Leave the other members alone.',
  };
}

export const restarting: Rule = (situation) =>
  situation.past ? [] : situation.window.members.flatMap((member) => restartLoop(situation, member));
