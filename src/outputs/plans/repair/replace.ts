import { InputError } from '../../../core/errors.ts';
import { plural } from '../../../core/format.ts';
import { findMaster, mastersOf, noSuchMaster } from '../../../core/masters.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { majorityOf, voterProblem } from '../../../core/voters.ts';
import { byName, targetOf } from './site.ts';
import type { Draft } from './site.ts';

function whyReplace({ name, members: [member] }: Master): string {
  if (!member) return `${name} has no etcd member. It joins as a new master.`;
  if (member.revisionGap)
    return `The data of ${name} differs from the others'. It gets a fresh copy from the leader.`;
  const state = member.state === 'up' ? 'still answers' : 'does not answer';
  return `etcd on ${name} ${state}. Its member ${member.id} is removed, and the host joins as a new master, with a fresh copy of the data.`;
}

function quorumBlockers(report: ClusterReport, old: Master, maxLagEntries: number): string[] {
  if (report.quorum.held !== true) {
    return [
      'etcd was not seen to have quorum, and a member can be removed only with it. Bring members back, or see `planeprobe plan restore`.',
    ];
  }
  const voters = report.members.filter(({ learner }) => !learner);
  const rest = voters.filter((member) => !old.members.includes(member));
  const needed = majorityOf(voters.length);
  if (rest.length < needed) {
    return [
      `It would cost quorum: ${rest.length} of ${plural(voters.length, 'voter')} would be left, and quorum needs ${needed}. Add a master first.`,
    ];
  }
  const learners = report.members.filter((member) => member.learner && !old.members.includes(member));
  const noSpace = rest.some(({ alarms }) => alarms.includes('NOSPACE'));
  return [
    ...rest.map((member) => voterProblem(member, maxLagEntries)),
    ...learners.map(
      ({ name }) => `${name} is a learner, and etcd allows one at a time. Promote or remove it first.`,
    ),
    noSpace && 'A NOSPACE alarm stands, so no master can join. See `planeprobe plan`.',
  ].filter((text) => typeof text === 'string');
}

/** The master on which the cluster is changed. Under a CORRUPT alarm an API server may run without being ready. */
function helperFor(report: ClusterReport, old: Master, corrupt: boolean): Master | undefined {
  const usable = corrupt ? ['up', 'not-ready'] : ['up'];
  return mastersOf(report)
    .filter(({ address, members }) => address !== old.address && members.length > 0)
    .sort(byName)
    .find(({ apiServers }) => apiServers.every(({ state }) => usable.includes(state)));
}

function joinBlockers({ planned }: ClusterReport, old: Master, helper: Master): string[] {
  const endpoint = planned.masters.find(({ address }) => address === helper.address)?.boot?.endpoint;
  return [
    endpoint?.addresses.every((address) => address === old.address) &&
      `The cluster's endpoint, ${endpoint.name}, is ${old.name} itself, so nothing could join. Point it at another master first.`,
    old.members.length > 1 && `${old.name} has several members, and the plan is for one on each master.`,
  ].filter((text) => typeof text === 'string');
}

export function draftReplace(report: ClusterReport, name: string, maxLagEntries: number): Draft {
  const old = findMaster(report, name);
  if (!old && report.quorum.held)
    throw new InputError(
      `${noSuchMaster(report, name)} One whose member is already removed only has to join again.`,
    );
  if (!old) return { why: report.headline, blockers: ['etcd was not seen to have quorum.'] };

  const why = whyReplace(old);
  const corrupt = report.members.some(({ alarms }) => alarms.includes('CORRUPT'));
  const helper = helperFor(report, old, corrupt);
  const blockers = quorumBlockers(report, old, maxLagEntries);
  if (!helper)
    return {
      why,
      blockers: blockers.length > 0 ? blockers : ['No other master has an API server that serves.'],
    };

  const members = report.members.length + 1 - old.members.length;
  const work = { old: targetOf(old), helper: targetOf(helper), members, corrupt };
  return {
    why,
    blockers: [...blockers, ...joinBlockers(report, old, helper)],
    warnings: [
      members <= 3 && `Until ${old.name} has joined again, etcd cannot lose another member.`,
      corrupt &&
        'A CORRUPT alarm blocks writes until it is disarmed. That is safe only once the damaged member is stopped.',
    ].filter((text) => typeof text === 'string'),
    targets: [work.old, work.helper],
    steps: (procedure, site) => procedure.replace(site, work),
  };
}
