import { increase } from '../../../core/counters.ts';
import { onStalledHost } from '../../../core/facts.ts';
import { number } from '../../../core/format.ts';
import { etcdOn, readsPhrase } from '../../../core/phrases.ts';
import type { Rule } from '../../../core/rule.ts';
import { deadEndpoint } from '../measure/unlisted.ts';
import { whyUnreachable } from '../outcomes.ts';

export const unreachable: Rule = (situation) => {
  const { window, evidence, topology } = situation;
  const failed = window.members.filter(
    ({ id, state, endpoint }) =>
      state === 'unknown' && endpoint && evidence.latest('etcd-status', id)?.missing,
  );
  const why = whyUnreachable(situation);
  if (why) {
    // Only info, so that the status is unknown: nothing is known to be wrong with etcd.
    return [
      {
        id: 'etcd-unreachable',
        subject: topology.cluster,
        severity: 'info',
        proof: 'no-effect',
        summary: `${why}.`,
        evidence: failed.map(({ name, problem }) => `${name}: ${problem ?? ''}`),
        next: "Fix planeprobe's access; `planeprobe check-config` tries each one. This does not say that etcd is down.",
      },
    ];
  }
  return failed.map((member) => ({
    id: 'etcd-unreachable',
    subject: member.subject,
    severity: 'warning',
    // In a paste, it is the user's own etcdctl that got no answer.
    proof: situation.partial ? 'indirect' : 'no-effect',
    summary: `${etcdOn(member)} could not be asked, and is not known to be down.`,
    evidence: [`${member.endpoint ?? ''}: ${member.problem ?? ''}${evidence.cite('etcd-status', member.id)}`],
    next: 'Run `etcdctl endpoint status` on that master. If it answers there, the fault is in the network path to it.',
  }));
};

export const memberDown: Rule = (situation) => {
  const { window, evidence } = situation;
  const common = { id: 'etcd-member-down', severity: 'critical', proof: 'confirmed' } as const;
  const dead = deadEndpoint(situation);
  if (dead) {
    const summary = `etcd on ${dead.subject} is down, and no other member answers.`;
    const next = `Read etcd's log on ${dead.subject}, and start it again. The API server recovers by itself once etcd is back.`;
    return [{ ...common, ...dead, summary, next }];
  }
  return window.members
    .filter(({ state }) => state === 'down')
    .map((member) => ({
      ...common,
      ...(onStalledHost(window, member) && { proof: 'indirect' }),
      ...(member.learner && { proof: 'no-effect' }),
      subject: member.subject,
      severity: member.learner || window.quorum.mayFail ? 'warning' : 'critical',
      summary: `${etcdOn(member)} is down.`,
      evidence: [`member ${member.name}: ${member.problem ?? ''}${evidence.cite('etcd-status', member.id)}`],
      next: `See whether ${member.subject} is up and its etcd runs, and read its log before restarting it. Leave the other members alone.`,
    }));
};

export const memberIsolated: Rule = ({ round: { members, quorum } }) =>
  members
    // During an election it would be without a leader for a moment, and then answer a read.
    .filter(({ hasLeader, reads }) => hasLeader === false && quorum.held && (reads?.p50Ms ?? null) === null)
    .map((member) => ({
      id: 'etcd-member-isolated',
      subject: member.subject,
      severity: quorum.mayFail || member.learner ? 'warning' : 'critical',
      proof: member.learner ? 'no-effect' : 'confirmed',
      summary: `${etcdOn(member)} runs but is cut off from the other members.`,
      evidence: [
        `it knows of no leader, while the others have quorum${quorum.leader ? ` under ${quorum.leader}` : ''}`,
        member.reads && readsPhrase(member.reads),
      ],
      next:
        `Check the route, the firewall and the peer certificates between ${member.subject} and the other masters on the peer port. ` +
        'Its API server cannot serve until then.',
    }));

export const defragmenting: Rule = ({ round, evidence }) =>
  round.members.flatMap((member) => {
    const busy = member.state === 'defragmenting';
    const done = increase(evidence.samples('etcd-metrics', member.id, 0), (value) => value.defrag?.seconds);
    // One that has just ended matters only as the reason why this round was slow.
    if (!busy && !(done?.amount && member.reads?.slow)) return [];
    return {
      id: 'etcd-member-defragmenting',
      subject: member.subject,
      severity: 'warning',
      proof: 'confirmed',
      summary: `${etcdOn(member)} ${busy ? 'is being' : 'has just been'} defragmented, which blocks it.`,
      evidence: [busy ? 'etcd_disk_defrag_inflight is 1' : `the defrag took ${number(done?.amount ?? 0)} s`],
      next: 'Let it finish. Do not restart the member, and do not start on another until this one answers.',
    };
  });
