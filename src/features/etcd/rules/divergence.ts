import { list, number, plural } from '../../../core/format.ts';
import { etcdOn } from '../../../core/phrases.ts';
import type { Detection, Rule } from '../../../core/rule.ts';
import { raceRevisions } from '../measure/divergence.ts';
import { ofAnotherCluster } from '../observations.ts';

export const diverged: Rule = ({ window, evidence, topology, past }) => {
  const compared = window.members.filter(({ revisionGap }) => revisionGap !== null);
  const differing = compared.filter(({ revisionGap }) => revisionGap);
  if (differing.length === 0) return [];
  const doubtful = past && differing.every(({ revisionGap }) => Math.abs(revisionGap ?? 0) <= raceRevisions);
  const common = {
    id: 'etcd-members-diverged',
    severity: doubtful ? 'warning' : 'critical',
    proof: doubtful ? 'unconfirmed' : 'confirmed',
    evidence: [
      ...compared.map(({ id, subject, revision }) => {
        const applied = evidence.value('etcd-status', id)?.appliedIndex ?? 0;
        return `${subject}: revision ${number(revision ?? 0)} at applied index ${number(applied)}${evidence.cite('etcd-status', id)}`;
      }),
      doubtful && 'writes during one call can make so small a gap: take the status again',
    ],
    next:
      'Do not defragment or restart. ' +
      'Save a snapshot of each member, confirm with `etcdctl endpoint hashkv --cluster`, and replace the member that differs.',
  } satisfies Partial<Detection>;
  if (differing.length === compared.length) {
    const hosts = differing.map(({ subject }) => subject);
    const summary =
      `etcd's members have diverged: ${list(hosts)} differ in revision at the same applied index, ` +
      'and no majority shows which is right.';
    return [{ ...common, subject: topology.cluster, hosts, summary }];
  }
  return differing.map((member) => {
    const gap = member.revisionGap ?? 0;
    const distance = `${plural(Math.abs(gap), 'revision')} ${gap < 0 ? 'behind' : 'ahead of'}`;
    const summary = `The data of ${etcdOn(member)} has diverged: it is ${distance} the others at the same applied index.`;
    return { ...common, subject: member.subject, summary };
  });
};

/** If none is left of the old cluster, it was restored or rebuilt as a whole. */
export const inAnotherCluster: Rule = ({ window: { members, clusterId }, evidence }) => {
  if (!members.some(({ state }) => state === 'up')) return [];
  return members
    .filter(({ id }) => evidence.latest('etcd-status', id)?.missing?.detail === ofAnotherCluster)
    .map(({ subject, endpoint }) => ({
      id: 'etcd-cluster-id-mismatch',
      subject,
      severity: 'critical',
      proof: 'confirmed',
      summary: `etcd on ${subject} belongs to another cluster than its peers, so its clients read and write other data.`,
      evidence: [
        `its peers list it as a member of ${clusterId ?? 'their cluster'}, and ${endpoint ?? 'it'} answers with another ID`,
      ],
      next: `Take the API server on ${subject} out of the balancer, then replace that member.`,
    }));
};
