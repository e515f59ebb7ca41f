import { number } from '../../text/format.ts';
import { increase } from '../measure/counters.ts';
import { cite, etcdOn, readsPhrase } from '../phrases.ts';
import type { Draft, Rule } from '../rule.ts';

export const unreachable: Rule = {
  area: 'control-plane',
  ids: ['etcd-unreachable'],
  run({ window: { members }, evidence, topology }) {
    const failed = members.filter(
      ({ id, state, endpoint }) =>
        state === 'unknown' && endpoint && evidence.latest('etcd-status', id)?.missing,
    );
    const listing = evidence.latest('member-list', 'cluster')?.missing;
    const common = { id: 'etcd-unreachable', role: 'incidental' } as const;
    if (topology.origin === 'live' && members.every(({ state }) => state === 'unknown')) {
      // Only info, so that the status is unknown: nothing is known to be wrong with etcd.
      return [
        {
          ...common,
          subject: topology.cluster,
          severity: 'info',
          summary: `etcd could not be asked: ${listing?.detail ?? failed[0]?.problem ?? 'no member answered'}.`,
          evidence: failed.map(({ name, problem }) => `${name}: ${problem ?? ''}`),
          next: "Mend planeprobe's access; `planeprobe check-config` tries each one. This does not say that etcd is down.",
          weight: 100,
        },
      ];
    }
    return failed.map((member) => ({
      ...common,
      subject: member.subject,
      severity: 'warning',
      summary: `${etcdOn(member)} could not be asked, and is not known to be down.`,
      evidence: [
        `${member.endpoint ?? ''}: ${member.problem ?? ''}${cite({ topology, evidence }, 'etcd-status', member.id)}`,
      ],
      next: 'Run `etcdctl endpoint status` on that master. If it answers there, the fault lies on the way from planeprobe.',
    }));
  },
};

export const memberDown: Rule = {
  area: 'control-plane',
  ids: ['etcd-member-down'],
  run: (situation) =>
    situation.window.members
      .filter(({ state }) => state === 'down')
      .map((member) => ({
        id: 'etcd-member-down',
        subject: member.subject,
        severity: member.learner || situation.window.quorum.mayFail ? 'warning' : 'critical',
        role: member.learner ? 'incidental' : 'cause',
        summary: `${etcdOn(member)} is down.`,
        evidence: [
          `member ${member.name}: ${member.problem ?? ''}${cite(situation, 'etcd-status', member.id)}`,
        ],
        next: `See whether ${member.subject} is up and its etcd runs, and read its log before restarting it. Leave the other members alone.`,
        weight: 95,
      })),
};

export const memberIsolated: Rule = {
  area: 'control-plane',
  ids: ['etcd-member-isolated'],
  run: ({ round: { members, quorum } }) =>
    members
      // During an election it would be without a leader for a moment, and then answer a read.
      .filter(({ hasLeader, reads }) => hasLeader === false && quorum.held && (reads?.p50Ms ?? null) === null)
      .map((member) => ({
        id: 'etcd-member-isolated',
        subject: member.subject,
        severity: quorum.mayFail || member.learner ? 'warning' : 'critical',
        role: member.learner ? 'incidental' : 'cause',
        summary: `${etcdOn(member)} runs but is cut off from the other members.`,
        evidence: [
          `it knows of no leader, while the others have quorum${quorum.leader ? ` under ${quorum.leader}` : ''}`,
          ...(member.reads ? [readsPhrase(member.reads)] : []),
        ],
        next: `Check the route, the firewall and the peer certificates between ${member.subject} and the other masters on the peer port. Its API server cannot serve until then.`,
        weight: 93,
      })),
};

export const defragmenting: Rule = {
  area: 'control-plane',
  ids: ['etcd-member-defragmenting'],
  run: ({ round, evidence }) =>
    round.members.flatMap((member): Draft[] => {
      const busy = member.state === 'defragmenting';
      const done = increase(evidence.samples('etcd-metrics', member.id, 0), (value) => value.defrag?.seconds);
      // One that has just ended matters only as the reason why this round was slow.
      if (!busy && !(done?.amount && member.reads?.slow)) return [];
      return [
        {
          id: 'etcd-member-defragmenting',
          subject: member.subject,
          severity: 'warning',
          role: 'cause',
          summary: `${etcdOn(member)} ${busy ? 'is being' : 'has just been'} defragmented, which blocks it.`,
          evidence: [
            busy ? 'etcd_disk_defrag_inflight is 1' : `the defrag took ${number(done?.amount ?? 0)} s`,
          ],
          next: 'Let it finish. Do not restart the member, and do not start on another until this one answers.',
          suspects: ['database'],
          weight: 94,
        },
      ];
    }),
};
