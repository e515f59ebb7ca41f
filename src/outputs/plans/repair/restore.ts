import { InputError } from '../../../core/errors.ts';
import { list, number, plural } from '../../../core/format.ts';
import { findMaster, mastersOf, noSuchMaster } from '../../../core/masters.ts';
import type { Master } from '../../../core/masters.ts';
import type { ClusterReport } from '../../../core/report.ts';
import { majorityOf } from '../../../core/voters.ts';
import type { RestoreRequest } from '../types.ts';
import { byName, targetOf } from './site.ts';
import type { Draft, Target } from './site.ts';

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
function mayReturn(report: ClusterReport, lost: Master[]): string | undefined {
  if (report.quorum.held) {
    const instead =
      'For one master, see `planeprobe plan replace`. To go back to a snapshot on purpose, add --roll-back.';
    return `etcd has quorum, so nothing needs a restore. ${instead}`;
  }
  const voters = report.members.filter(({ learner }) => !learner);
  const left = voters.filter(({ address }) => !lost.some((master) => master.address === address));
  if (left.length < majorityOf(voters.length)) return undefined;
  const silent = left.filter(({ state }) => state !== 'up').map(({ subject }) => subject);
  if (silent.length === 0)
    return 'A majority of the members runs, so quorum returns once they reach each other. Repair the network or their certificates.';
  const gone = voters.filter(({ state }) => state !== 'up').map(({ subject }) => subject);
  const advice = `Try to start them first. If the data is gone for good, say so with --lost ${gone.join(',')}.`;
  return `Quorum may simply return: the data of ${list(silent)} may be whole. ${advice}`;
}

/** `candidates` are the masters that are not lost, the best data first. */
function whySnapshot(
  source: Master,
  candidates: Master[],
  { snapshot = '', rollBack }: RestoreRequest,
): string {
  const survivor = candidates.find((it) => answers(it) && isSound(it));
  const sentences = [
    `${snapshot} is restored on ${source.name}. The file must be there, or --from must name the master that has it.`,
    'Every change since it was taken is lost.',
    !rollBack &&
      survivor &&
      `${survivor.name} still has its own data. Without --snapshot, the plan keeps that.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

function whySurvivor(source: Master, candidates: Master[], { from }: RestoreRequest): string {
  const rivals = candidates
    .filter((it) => it.address !== source.address && answers(it))
    .map((it) => `${it.name} is at ${number(revisionOf(it))}${isSound(it) ? '' : ' and damaged'}`);
  const alone = answers(source) ? 'it is the only member that answers' : 'it is not known to be lost';
  const best = rivals.length > 0 ? `it has the newest sound data (${list(rivals)})` : alone;
  return [
    `The data comes from ${source.name}, because ${from === undefined ? best : 'you chose it'}.`,
    answers(source)
      ? `Every write up to its revision, ${number(revisionOf(source))}, is kept.`
      : 'How far its data goes is not known.',
    'Writes that it had not applied when the others went are lost: those of the last moment, or of all the time that it was cut off.',
  ].join(' ');
}

function sourceBlocker(
  source: Master,
  lost: Master[],
  { snapshot, from }: RestoreRequest,
): string | undefined {
  if (snapshot !== undefined) return undefined;
  if (lost.some(({ address }) => address === source.address))
    return `The data of ${source.name} is lost. Name another master with --from, or a file with --snapshot.`;
  if (from !== undefined) return undefined;
  if (!answers(source))
    return 'No member answers, so their data cannot be compared. Name a master with --from, or a file with --snapshot.';
  return isSound(source)
    ? undefined
    : `The data of ${source.name} is damaged. Use --snapshot, or insist with --from.`;
}

function sourceOf(
  report: ClusterReport,
  candidates: Master[],
  { snapshot, from }: RestoreRequest,
): Master | undefined {
  if (from !== undefined) return named(report, from);
  if (snapshot === undefined) return candidates[0];
  // For a snapshot any master will do, and the choice must not move with the writes.
  return candidates.toSorted((a, b) => Number(answers(b)) - Number(answers(a)) || byName(a, b))[0];
}

function warningsOf(source: Master, others: Target[], rollBack: boolean): string[] {
  const silent = others.filter(({ member }) => member?.state !== 'up').map(({ name }) => name);
  const rest = `The steps after that bring back ${plural(others.length, 'master')}, and can wait for their hosts.`;
  return [
    rollBack &&
      'This stops the whole control plane: etcd and the API server on every master. Running pods go on, but kubectl and controllers do not work.',
    silent.length > 0 &&
      `${list(silent)} must not start again with the old data: that could give a second cluster behind the same address.`,
    others.length > 0 && `The cluster serves again once ${source.name} has started. ${rest}`,
  ].filter((text) => typeof text === 'string');
}

export function draftRestore(report: ClusterReport, request: RestoreRequest): Draft {
  const { snapshot = null, rollBack } = request;
  const blocked = (blocker: string): Draft => ({ why: report.headline, blockers: [blocker] });
  const masters = mastersOf(report).filter(({ members }) => members.length > 0);
  if (masters.length === 0)
    return blocked(
      "etcd's members could not be listed, so the steps cannot be filled in. `planeprobe playbook etcdctl` has them.",
    );
  const declared = request.lost.map((name) => named(report, name).address);
  const lost = masters.filter((it) => declared.includes(it.address) || isWiped(report, it));
  const candidates = masters
    .filter((it) => !lost.includes(it))
    .sort((a, b) => Number(isSound(b)) - Number(isSound(a)) || revisionOf(b) - revisionOf(a) || byName(a, b));
  const source = sourceOf(report, candidates, request);
  if (!source)
    return blocked(
      'Every master is lost. Build one again from a backup of /etc/kubernetes, and name it with --from and --snapshot.',
    );

  const alive = lost.filter(answers).map(({ name }) => `${name} answers, so it is not lost.`);
  // All that follows would rest on a wrong list.
  if (!rollBack && alive.length > 0)
    return blocked(`${alive.join(' ')} Name only masters whose data is gone with --lost.`);
  const blockers = [rollBack ? undefined : mayReturn(report, lost), sourceBlocker(source, lost, request)];
  const others = masters.filter(({ address }) => address !== source.address).map(targetOf);
  const revision = Math.max(0, ...masters.map(revisionOf));
  const work = { source: targetOf(source), others, snapshot, rollBack, revision };
  const why = snapshot === null ? whySurvivor : whySnapshot;
  return {
    why: report.quorum.held && !rollBack ? report.headline : why(source, candidates, request),
    blockers: blockers.filter((text) => text !== undefined),
    warnings: warningsOf(source, others, rollBack),
    targets: [work.source, ...others],
    steps: (procedure, site) => procedure.restore(site, work),
  };
}
