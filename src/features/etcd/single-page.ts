import type { MemberFacts } from '../../core/facts.ts';
import type { Outcome } from '../../core/health.ts';
import { etcdOn } from '../../core/phrases.ts';
import type { Measurements } from '../../core/rule.ts';

/** Of a member whose /metrics is all that the files hold. Its leader is of now, and its counters are since its start. */
export function pageOutcomes({ evidence, limits }: Measurements, member: MemberFacts): Outcome[] {
  const { hasLeader, slowRequests = null, fsync } = evidence.value('etcd-metrics', member.id) ?? {};
  const about = { part: 'etcd', subject: member.subject, ms: null } as const;
  if (hasLeader === false) return [{ ...about, state: 'failing', detail: `${etcdOn(member)} has no leader` }];
  if (!hasLeader || slowRequests === null || !fsync) return [];
  // Every member has a few in its life: up to one for a thousand writes.
  if (slowRequests >= Math.max(limits.slowRequests, fsync.count / 1000)) return [];
  return [
    {
      ...about,
      state: 'ok',
      detail: `${etcdOn(member)} has a leader, and few slow requests since its start`,
    },
  ];
}
