import { InputError } from '../../../core/errors.ts';
import { plural } from '../../../core/format.ts';
import { findMaster, mastersOf, noSuchMaster } from '../../../core/masters.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { majorityOf, voterProblem } from '../../../core/voters.ts';
import type { Draft } from './draft.ts';
import { targetOf } from './site.ts';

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
  return [
    ...rest.flatMap((member) => voterProblem(member, maxLagEntries) ?? []),
    ...learners.map(
      ({ name }) => `${name} is a learner, and etcd allows one at a time. Promote or remove it first.`,
    ),
    ...(rest.some(({ alarms }) => alarms.includes('NOSPACE'))
      ? ['A NOSPACE alarm stands, so no master can join. See `planeprobe plan`.']
      : []),
  ];
}

export function draftReplace(report: ClusterReport, name: string, maxLagEntries: number): Draft {
  const old = findMaster(report, name);
  if (!old && report.quorum.held)
    throw new InputError(
      `${noSuchMaster(report, name)} One whose member is already removed only has to join again.`,
    );
  const title = `Plan to replace ${old?.name ?? name}`;
  if (!old)
    return {
      title,
      why: report.headline,
      blockers: ['etcd was not seen to have quorum.'],
      warnings: [],
      targets: [],
    };

  const healthy = mastersOf(report).filter(
    ({ address, members, apiServers }) =>
      address !== old.address && members.length > 0 && apiServers.every(({ state }) => state === 'up'),
  );
  const [helper] = healthy.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const blockers = quorumBlockers(report, old, maxLagEntries);
  if (!helper && blockers.length === 0) blockers.push('No other master has an API server that serves.');
  const endpoint = report.planned.masters.find(({ address }) => address === helper?.address)?.boot?.endpoint;
  if (endpoint?.addresses.every((address) => address === old.address)) {
    blockers.push(
      `The cluster's endpoint, ${endpoint.name}, is ${old.name} itself, so nothing could join. Point it at another master first.`,
    );
  }
  if (old.members.length > 1)
    blockers.push(`${old.name} has several members, and the plan is for one on each master.`);

  const members = report.members.length + 1 - old.members.length;
  const work = helper && { old: targetOf(old), helper: targetOf(helper), members };
  const corrupt = report.members.some(({ alarms }) => alarms.includes('CORRUPT'));
  return {
    title,
    why: whyReplace(old),
    blockers,
    warnings: [
      ...(members <= 3 ? [`Until ${old.name} has joined again, etcd cannot lose another member.`] : []),
      ...(corrupt
        ? [
            'A CORRUPT alarm blocks writes. Once the member is removed, run `etcdctl alarm disarm` before you go on.',
          ]
        : []),
    ],
    targets: work ? [work.old, work.helper] : [],
    steps: work && ((procedure, site) => procedure.replace(site, work)),
  };
}
