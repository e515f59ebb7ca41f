import type { Rule } from '../../../core/rule.ts';
import { list, plural } from '../../../core/format.ts';
import { noLeader } from './no-leader.ts';
import { majorityOf } from '../../../core/voters.ts';

const mayHaveLost = 'etcd may have lost quorum: the members that answer have no leader.';
const bringBack =
  'Bring back the members that are down or cut off. Do not remove members or force a new cluster before you have copied a data folder.';

export const quorum: Rule = (situation) => {
  const {
    members,
    quorum: { held, voters, mayFail },
  } = situation.window;
  // Newer releases list their members only after a login, which needs a leader.
  const listing = situation.evidence.latest('member-list', 'cluster')?.missing;
  if (voters === null && held === null && listing?.reason === 'no-leader') {
    return [
      {
        id: 'etcd-no-quorum',
        subject: situation.topology.cluster,
        severity: 'critical',
        proof: 'unconfirmed',
        summary: mayHaveLost,
        evidence: [listing.detail],
        next: bringBack,
      },
    ];
  }
  if (voters === null) return noLeader(situation);
  const subject = situation.topology.cluster;
  const majority = majorityOf(voters);
  const out = members.filter(
    ({ learner, state, hasLeader }) => !learner && (state === 'down' || hasLeader === false),
  );
  const down = out.filter(({ state }) => state === 'down').map((member) => member.subject);
  const needs = `${plural(voters, 'voter')}, of which quorum needs ${majority}`;
  // The few that can be asked may be cut off from a majority that planeprobe cannot see.
  const leaderless =
    held === null &&
    members.some(({ hasLeader }) => hasLeader === false) &&
    !members.some(({ hasLeader }) => hasLeader);
  if (held === false || leaderless) {
    return [
      {
        id: 'etcd-no-quorum',
        subject,
        severity: 'critical',
        proof: leaderless ? 'unconfirmed' : 'confirmed',
        summary: leaderless
          ? mayHaveLost
          : voters === 1 && down.length > 0
            ? `etcd's only member, on ${list(down)}, is down.`
            : `etcd has lost quorum${down.length > 0 ? `: it is down on ${list(down)}` : ': no member has a leader'}.`,
        evidence: [
          needs,
          'no linearizable read succeeded',
          ...out.map(({ name, problem }) => `${name}: ${problem ?? 'no leader'}`),
        ],
        next: bringBack,
        hosts: down,
        dependsOn: out.map((member) => member.subject),
      },
    ];
  }
  const designed = voters - majority;
  if (mayFail === 0 && (designed === 0 || down.length > 0 || out.some(({ reads }) => !reads?.p50Ms))) {
    return [
      {
        id: 'etcd-no-fault-tolerance',
        subject,
        severity: designed === 0 ? 'info' : 'warning',
        proof: designed === 0 ? 'no-effect' : 'indirect',
        summary: 'No further etcd member may fail: the next failure stops the control plane.',
        evidence: [needs, ...out.map(({ name }) => `${name} is out`)],
        next:
          designed === 0
            ? 'Run three voters; two tolerate no more failures than one.'
            : 'Restart and defragment nothing until every member is back.',
      },
    ];
  }
  if (voters % 2 === 1) return [];
  return [
    {
      id: 'etcd-even-members',
      subject,
      severity: 'info',
      proof: 'no-effect',
      summary: `${voters} voters tolerate ${plural(designed, 'failure')}, the same as ${voters - 1}.`,
      evidence: [needs],
      next: `Unless a member is being replaced, run ${voters - 1} or ${voters + 1}.`,
    },
  ];
};
