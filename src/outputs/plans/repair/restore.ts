import { InputError } from '../../../core/errors.ts';
import { list, number, plural } from '../../../core/format.ts';
import { findMaster, mastersOf, noSuchMaster } from '../../../core/masters.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { majorityOf } from '../../../core/voters.ts';
import type { RestoreRequest } from '../types.ts';
import type { Draft } from './draft.ts';
import { targetOf } from './site.ts';

const revisionOf = ({ members: [member] }: Master): number => member?.revision ?? -1;
const answers = ({ members: [member] }: Master): boolean => member?.state === 'up';
const isSound = ({ members: [member] }: Master): boolean =>
  !member?.revisionGap && !member?.alarms.includes('CORRUPT');

function named(report: ClusterReport, name: string): Master {
  const master = findMaster(report, name);
  if (!master) throw new InputError(noSuchMaster(report, name));
  return master;
}

/** Its host was looked at as root, and has no data where the others have theirs. */
function isWiped({ planned }: ClusterReport, master: Master): boolean {
  const boot = planned.masters.find(({ address }) => address === master.address)?.boot;
  const moved = planned.masters.some((it) => ![null, undefined, '/var/lib/etcd'].includes(it.boot?.dataDir));
  return !answers(master) && boot?.root === true && !boot.etcdData && (boot.dataDir !== null || !moved);
}

/** A restore beside members that come back gives two clusters, and loses what only they hold. */
function mayReturn(report: ClusterReport, lost: Master[]): string[] {
  if (report.quorum.held) {
    return [
      'etcd has quorum, so nothing needs a restore. For one master, see `planeprobe plan replace`. To go back to a snapshot on purpose, add --roll-back.',
    ];
  }
  const voters = report.members.filter(({ learner }) => !learner);
  const left = voters.filter(({ address }) => !lost.some((master) => master.address === address));
  if (left.length < majorityOf(voters.length)) return [];
  const silent = left.filter(({ state }) => state !== 'up').map(({ subject }) => subject);
  if (silent.length === 0)
    return [
      'A majority of the members runs, so quorum returns once they reach each other. Repair the network or their certificates.',
    ];
  return [
    `Quorum may simply return: the data of ${list(silent)} may be whole. Try to start them first. If it is gone for good, say so with --lost ${silent.join(',')}.`,
  ];
}

function whySource(source: Master, candidates: Master[], { snapshot, from }: RestoreRequest): string {
  if (snapshot !== undefined)
    return `${snapshot} is restored on ${source.name}, where that file must be. Every change since it was taken is lost.`;
  const others = candidates.filter((it) => it.address !== source.address && answers(it));
  const rivals = list(
    others.map((it) => `${it.name} is at ${number(revisionOf(it))}${isSound(it) ? '' : ' and damaged'}`),
  );
  const best =
    others.length > 0 ? `it has the newest sound data (${rivals})` : 'it is the only member that answers';
  const state = answers(source)
    ? `Every write up to its revision, ${number(revisionOf(source))}, is kept.`
    : 'How far its data goes is not known.';
  return `The data comes from ${source.name}, because ${from === undefined ? best : 'you chose it'}. ${state} Writes that it had not applied when the others went are lost: those of the last moment, or of all the time that it was cut off.`;
}

function sourceBlockers(source: Master | undefined, { snapshot, from }: RestoreRequest): string[] {
  if (!source)
    return [
      'Every master is lost. Build one again from a backup of /etc/kubernetes, and name it with --from.',
    ];
  if (snapshot !== undefined || from !== undefined) return [];
  if (!answers(source))
    return [
      'No member answers, so their data cannot be compared. Name a master with --from, or a file with --snapshot.',
    ];
  return isSound(source)
    ? []
    : [`The data of ${source.name} is damaged. Use --snapshot, or insist with --from.`];
}

export function draftRestore(report: ClusterReport, request: RestoreRequest): Draft {
  const title = 'Plan to restore etcd';
  const masters = mastersOf(report).filter(({ members }) => members.length > 0);
  if (masters.length === 0) {
    const blocker =
      "etcd's members could not be listed, so the steps cannot be filled in. `planeprobe playbook etcdctl` has them.";
    return { title, why: report.headline, blockers: [blocker], warnings: [], targets: [] };
  }
  const declared = request.lost.map((name) => named(report, name).address);
  const lost = masters.filter((it) => declared.includes(it.address) || isWiped(report, it));
  const candidates = masters
    .filter((it) => !lost.includes(it))
    .sort(
      (a, b) =>
        Number(isSound(b)) - Number(isSound(a)) ||
        revisionOf(b) - revisionOf(a) ||
        (a.name < b.name ? -1 : 1),
    );
  // For a snapshot any master will do, and the choice must not move with the writes.
  const first = candidates.toSorted(
    (a, b) => Number(answers(b)) - Number(answers(a)) || (a.name < b.name ? -1 : 1),
  )[0];
  const picked = request.snapshot === undefined ? candidates[0] : first;
  const source = request.from === undefined ? picked : named(report, request.from);
  const alive = lost.filter(answers).map(({ name }) => `${name} answers, so it is not lost.`);
  const blockers = [
    ...(request.rollBack ? [] : [...alive, ...mayReturn(report, lost)]),
    ...sourceBlockers(source, request),
  ];
  if (!source) return { title, why: report.headline, blockers, warnings: [], targets: [] };

  const others = masters.filter(({ address }) => address !== source.address).map(targetOf);
  const work = {
    source: targetOf(source),
    others,
    snapshot: request.snapshot ?? null,
    rollBack: request.rollBack,
  };
  const silent = others.filter(({ member }) => member?.state !== 'up').map(({ name }) => name);
  const stayOff = `${list(silent)} must not start again with the old data: that could give a second cluster behind the same address.`;
  const alone = `The cluster serves again once ${source.name} has started. The steps after that bring back ${plural(others.length, 'master')}, and can wait for their hosts.`;
  return {
    title,
    why: report.quorum.held && !request.rollBack ? report.headline : whySource(source, candidates, request),
    blockers,
    warnings: [...(silent.length > 0 ? [stayOff] : []), ...(others.length > 0 ? [alone] : [])],
    targets: [work.source, ...others],
    steps: (procedure, site) => procedure.restore(site, work),
  };
}
