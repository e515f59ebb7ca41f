import type { Rule } from '../../../core/rule.ts';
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

export const leaderFlapping: Rule = ({ window, topology, limits, now, past }) => {
  const { elections, leader } = window.quorum;
  // In a rolling restart, each member may hand the lead on once.
  const restarted = window.members.filter(
    ({ startedAt }) => !past && now - Date.parse(startedAt ?? '') < 10 * 60_000,
  );
  if (!elections || elections < limits.elections || elections <= restarted.length) return [];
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
