import type { Rule, Situation } from '../../../core/rule.ts';
import { number, plural } from '../../../core/format.ts';
import { etcdOn } from '../../../core/phrases.ts';

export const lagging: Rule = (situation) =>
  situation.window.members
    .filter(({ lagEntries, state }) => state === 'up' && (lagEntries ?? 0) >= situation.limits.lagEntries)
    .map((member) => ({
      id: 'etcd-member-lagging',
      subject: member.subject,
      // A learner is there to catch up.
      severity: member.learner ? 'info' : 'warning',
      proof: member.learner ? 'no-effect' : 'indirect',
      summary: `${etcdOn(member)} is ${number(member.lagEntries ?? 0)} entries behind.`,
      evidence: [
        `raft index ${number(member.raftIndex ?? 0)}${situation.evidence.cite('etcd-status', member.id)}`,
      ],
      next: `Look at ${member.subject}'s disk, CPU and link to the leader. Do not defragment or restart other members meanwhile.`,
    }));

/** In a rolling restart, each member may hand the lead on once. */
function handovers({ window: { members }, now, past }: Situation): number {
  const restarted = members.filter(({ startedAt }) => now - Date.parse(startedAt ?? '') < 10 * 60_000);
  return past ? 0 : restarted.length;
}

export const leaderFlapping: Rule = (situation) => {
  const { topology, limits } = situation;
  const { quorum } = situation.window;
  return (quorum.elections ?? 0) >= Math.max(limits.elections, handovers(situation) + 1)
    ? [
        {
          id: 'etcd-leader-flapping',
          subject: topology.cluster,
          severity: 'warning',
          proof: 'indirect',
          summary: `etcd has held ${plural(quorum.elections ?? 0, 'election')} within ten minutes.`,
          evidence: [
            quorum.leader ? `the leader is now ${quorum.leader}` : 'no leader is known',
            'writes stop during each election',
          ],
          next: "Unless members are being restarted on purpose, look at the former leaders' disk, CPU and network.",
        },
      ]
    : [];
};
