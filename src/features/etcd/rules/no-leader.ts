import { duration } from '../../../core/format.ts';
import type { Detection, Situation } from '../../../core/rule.ts';
import { lastSign, wholeLogOf } from '../measure/whole-log.ts';

/** An election takes a second or two. */
const electionMs = 5000;

/** A leader that is missing, where the member list is not known to be whole. */
export function noLeader(situation: Situation): Detection[] {
  const { evidence, window, topology } = situation;
  if (window.quorum.held || window.members.some(({ hasLeader }) => hasLeader)) return [];
  const witnesses = window.members.flatMap((member) => {
    if (member.hasLeader === false)
      return [`${member.subject} knows of no leader${situation.evidence.cite('etcd-status', member.id)}`];
    const log = wholeLogOf(evidence, member.id);
    const lost = lastSign(log, 'etcd-leader-lost');
    const lastedMs = (log?.to ?? 0) - (lost?.lastAt ?? Infinity);
    if (!lost || lost.ended || lastedMs < electionMs) return [];
    return [
      `${member.subject} had been without a leader for ${duration(lastedMs)} at its last line (${lost.cite})`,
    ];
  });
  if (witnesses.length === 0) return [];
  return [
    {
      id: 'etcd-no-quorum',
      subject: topology.cluster,
      severity: 'critical',
      proof: witnesses.length > 1 ? 'confirmed' : 'unconfirmed',
      summary:
        witnesses.length > 1
          ? 'etcd had no leader.'
          : 'An etcd member had no leader: quorum was lost, or that member was cut off.',
      evidence: witnesses,
      next: 'Add the output of `etcdctl endpoint status` from every master. Do not remove members or force a new cluster before you have copied a data folder.',
    },
  ];
}
