import { restartsAmong } from '../../../core/counters.ts';
import { sum } from '../../../core/numbers.ts';
import type { Rule, Situation } from '../../../core/rule.ts';
import { number, plural } from '../../../core/format.ts';
import { etcdOn } from '../../../core/phrases.ts';

export const lagging: Rule = ({ window, limits, evidence }) =>
  window.members
    .filter(({ lagEntries, state }) => state === 'up' && (lagEntries ?? 0) >= limits.lagEntries)
    .map((member) => ({
      id: 'etcd-member-lagging',
      subject: member.subject,
      // A learner is there to catch up.
      severity: member.learner ? 'info' : 'warning',
      proof: member.learner ? 'no-effect' : 'indirect',
      summary: `${etcdOn(member)} is ${number(member.lagEntries ?? 0)} entries behind.`,
      evidence: [`raft index ${number(member.raftIndex ?? 0)}${evidence.cite('etcd-status', member.id)}`],
      next: `Look at ${member.subject}'s disk, CPU and link to the leader. Do not defragment or restart other members meanwhile.`,
    }));

const electionSpanMs = 10 * 60_000;

/** Each time that a member is stopped on purpose, it may hand the lead on. A loop of restarts has a finding of its own. */
function recentRestarts({ window, evidence, now }: Situation): number {
  const counts = window.members.map(({ id, startedAt }) => {
    const isYoung = now - Date.parse(startedAt ?? '') < electionSpanMs;
    return Math.max(Number(isYoung), restartsAmong(evidence.recent('etcd-metrics', id, electionSpanMs)));
  });
  return sum(counts);
}

export const leaderFlapping: Rule = (situation) => {
  const { window, topology, limits, past } = situation;
  const { elections, leader } = window.quorum;
  if (!elections || elections - (past ? 0 : recentRestarts(situation)) < limits.elections) return [];
  return [
    {
      id: 'etcd-leader-flapping',
      subject: topology.cluster,
      severity: 'warning',
      proof: 'indirect',
      summary: `etcd has held ${plural(elections, 'election')} within ten minutes.`,
      evidence: [
        leader ? `the leader is now ${leader}` : 'no leader is known',
        'writes stop during each election',
      ],
      next: "Unless members are being restarted on purpose, look at the former leaders' disk, CPU and network.",
    },
  ];
};
