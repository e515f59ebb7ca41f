import type { MemberFacts } from '../../../core/facts.ts';
import { bytes, list, millis, plural } from '../../../core/format.ts';
import { diskOf, isFull, roomNeeded } from './blockers.ts';
import type { PlanContext } from './context.ts';
import { forecastOf } from './forecast.ts';
import { knownBugs } from './known-bugs.ts';

const longPauseSeconds = 5;
/** The controller-manager and the scheduler give up their leases after this. */
const leaseSeconds = 10;

function names(members: MemberFacts[]): string {
  return list(members.map(({ name }) => name));
}

function size({ voters, options }: PlanContext): string[] {
  if (voters.length === 2) {
    return ['With two members there is no spare: if either fails during its defrag, quorum is lost.'];
  }
  if (voters.length > 2) return [];
  const move = options.moveLeader ? ' There is no other voter to hand leadership to.' : '';
  return [`With one member, its defrag is a full pause: no request is served meanwhile.${move}`];
}

function disks({ report, chosen, voters }: PlanContext): string[] {
  const unmeasured = chosen.filter((member) => !diskOf(report, member));
  const needed = bytes(Math.max(0, ...unmeasured.map(roomNeeded)));
  const tight = voters.filter(
    (member) =>
      (diskOf(report, member)?.freeBytes ?? Infinity) < roomNeeded(member) + (member.dbSizeBytes ?? 0),
  );
  return [
    unmeasured.length > 0 &&
      `Free disk space was not measured for ${names(unmeasured)}. ` +
        `A defrag writes a copy, so check with df that etcd's data folder has ${needed} free. SSH access would measure it.`,
    tight.length > 0 &&
      `The disk of ${names(tight)} has no room for both the snapshot and the defrag. Save the snapshot on another disk.`,
  ].filter((text) => typeof text === 'string');
}

function pauses({ chosen }: PlanContext): string[] {
  return chosen.flatMap((member) => {
    const seconds = forecastOf(member)?.pauseSeconds ?? 0;
    if (seconds <= longPauseSeconds) return [];
    const leases =
      seconds > leaseSeconds ? ' Its controller-manager and scheduler may lose their leases.' : '';
    return (
      `${member.name} will pause for about ${millis(seconds * 1000)}. ` +
      `Take ${member.host ?? 'its master'} out of the load balancer for its turn.${leases}`
    );
  });
}

function versions({ chosen }: PlanContext): string[] {
  return [...new Set(chosen.map(({ version }) => version))].flatMap((version) => {
    const bugs = knownBugs(version);
    const members = names(chosen.filter((member) => member.version === version));
    return bugs ? `etcd ${version ?? 'of unknown version'} on ${members} ${bugs}.` : [];
  });
}

function elections({ report }: PlanContext): string[] {
  const count = report.quorum.elections;
  return count
    ? [`${plural(count, 'election')} in the last ten minutes. Find out why before you start.`]
    : [];
}

function quota({ report, voters, noSpace }: PlanContext): string[] {
  if (!noSpace) return [];
  const full = voters.find(isFull);
  const learners = report.members.filter(({ learner }) => learner);
  return [
    full &&
      `${bytes(full.dbSizeInUseBytes ?? 0)} is in use against a quota of ${bytes(full.quotaBytes ?? 0)}. ` +
        'If that is live data and not history, a defrag will not help: the script then stops after the first member, ' +
        'and you must delete keys or raise --quota-backend-bytes.',
    voters.some(({ quotaBytes }) => quotaBytes === null) &&
      "The quota was not measured, which takes etcd's metrics. If live data fills it, a defrag will not help and the alarm will return.",
    learners.length > 0 &&
      `The file of ${names(learners)} stays as it is and can raise NOSPACE again. Remove or promote a learner first.`,
  ].filter((text) => typeof text === 'string');
}

export function warningsOf(context: PlanContext): string[] {
  return [quota, size, disks, pauses, elections, versions].flatMap((find) => find(context));
}
