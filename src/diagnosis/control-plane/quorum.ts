import { list, plural } from '../../text/format.ts';
import { majorityOf } from '../measure/quorum.ts';
import type { Draft, Rule } from '../rule.ts';

export const quorum: Rule = {
  area: 'control-plane',
  ids: ['etcd-no-quorum', 'etcd-no-fault-tolerance', 'etcd-even-members'],
  run({
    window: {
      members,
      quorum: { held, voters, mayFail },
    },
    topology,
  }): Draft[] {
    if (voters === null) return [];
    const subject = topology.cluster;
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
          role: leaderless ? 'suspected' : 'cause',
          summary: leaderless
            ? 'etcd may have lost quorum: the members that answer have no leader.'
            : `etcd has lost quorum${down.length > 0 ? `: it is down on ${list(down)}` : ': no member has a leader'}.`,
          evidence: [
            needs,
            'no linearizable read succeeded',
            ...out.map(({ name, problem }) => `${name}: ${problem ?? 'no leader'}`),
          ],
          next: 'Bring back the members that are down or cut off. Do not remove members or force a new cluster before you have copied a data folder.',
          hosts: down,
          weight: 100,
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
          role: designed === 0 ? 'incidental' : 'symptom',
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
        role: 'incidental',
        summary: `${voters} voters tolerate ${plural(designed, 'failure')}, the same as ${voters - 1}.`,
        evidence: [needs],
        next: `Unless a member is being replaced, run ${voters - 1} or ${voters + 1}.`,
      },
    ];
  },
};
