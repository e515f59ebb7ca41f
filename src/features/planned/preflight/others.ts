import { isActive } from '../../../core/causes.ts';
import { bytes, duration, percent, plural } from '../../../core/format.ts';
import type { Master } from '../../../core/masters.ts';
import { sum } from '../../../core/numbers.ts';
import { majorityOf, voterProblem, withDetail } from '../../../core/voters.ts';
import { isStandingCordon, plannedOf } from '../facts.ts';
import { risky, safe, unknown, unsafe } from './types.ts';
import type { Question, Reason } from './types.ts';

/** Balancers take a few checks to send to a server again, and its caches take time to fill. */
const settleMs = 30_000;

/** Any of these on another master is a second master that cannot be counted on. */
const unsteady = new Set(['etcd-restarting', 'etcd-member-lagging', 'etcd-leader-flapping', 'etcd-alarm']);
/** The checks below say these better. */
const covered = new Set([
  'etcd-no-fault-tolerance',
  'etcd-member-down',
  'apiserver-down',
  'master-in-maintenance',
  'maintenance-overrun',
]);

function quorum({ report, master }: Question): Reason[] {
  const voters = report.members.filter(({ learner }) => !learner);
  if (report.quorum.voters === null) {
    return [
      unknown("etcd's members could not be listed. Give planeprobe access to etcd, or run it on a master."),
    ];
  }
  const rest = voters.filter((member) => !master.members.includes(member));
  const needed = majorityOf(voters.length);
  const tally = `${rest.length} of ${plural(voters.length, 'voter')} would be left, and quorum needs ${needed}.`;
  if (rest.length < needed) return [unsafe(`etcd would stop: ${tally}`)];
  const problems = rest.flatMap((member) => {
    // A member that lags cannot answer a linearizable read in time, and has a finding of its own.
    const problem = voterProblem(member, Infinity);
    const unseen = member.state === 'unknown' || (member.state === 'up' && !member.reads);
    return problem ? (unseen ? unknown : unsafe)(`etcd: ${problem}`) : [];
  });
  return problems.length > 0 ? problems : [safe(`${tally} Each has just answered a linearizable read.`)];
}

function justStarted({ name, members, apiServers }: Master, now: number): Reason[] {
  const starts = [...members, ...apiServers].flatMap(({ startedAt }) =>
    startedAt ? Date.parse(startedAt) : [],
  );
  const ageMs = now - Math.max(...starts);
  if (Math.abs(ageMs) >= settleMs) return [];
  return [unsafe(`etcd or the API server on ${name} started ${duration(ageMs)} ago. Let it settle.`)];
}

function beingWorkedOn({ report, now }: Question, other: Master): Reason[] {
  const { cordonedSince, boot } = plannedOf(report, other) ?? {};
  const reasons = justStarted(other, now);
  if (cordonedSince) {
    const judge = isStandingCordon(cordonedSince, now) ? risky : unsafe;
    reasons.push(judge(`${other.name} has been cordoned for ${duration(now - Date.parse(cordonedSince))}.`));
  }
  if (boot?.stopping) reasons.push(unsafe(`${other.name} is shutting down, or has a shutdown scheduled.`));
  const node = report.nodes?.listed.find(({ name }) => name === other.node);
  if (node && ['silent', 'not-ready', 'starting'].includes(node.state)) {
    reasons.push(unsafe(`The Node ${node.name} is not Ready.`));
  }
  for (const { state, problem } of other.apiServers) {
    if (state === 'unknown')
      reasons.push(unknown(withDetail(`The API server on ${other.name} could not be asked`, problem)));
    else if (state !== 'up')
      reasons.push(unsafe(withDetail(`The API server on ${other.name} does not serve`, problem)));
  }
  return reasons;
}

/** Its clients spread over the others. Half of a server's memory is caches, which each of them has already. */
function memoryRoom({ name, host }: Master, residentBytes: number): Reason[] {
  const [free, more] = [host?.memory?.availableBytes ?? Infinity, residentBytes / 2];
  return free < more
    ? [risky(`${name} has ${bytes(free)} of memory available, and may need ${bytes(more)} more.`)]
    : [];
}

function cpuRoom({ name, host }: Master, morePercent: number): Reason[] {
  const busy = sum([host?.apiServer?.cpuPercent, host?.etcd?.cpuPercent, morePercent]);
  const share = busy / (host?.cpu?.cores ?? Infinity);
  return share > 80
    ? [risky(`etcd and the API server would take about ${percent(share)} of the CPUs of ${name}.`)]
    : [];
}

function room({ master, others }: Question): Reason[] {
  const takers = others.filter(({ apiServers }) => apiServers.length > 0);
  const { residentBytes, cpuPercent } = master.host?.apiServer ?? {};
  return takers.flatMap((taker) => [
    ...memoryRoom(taker, (residentBytes ?? 0) / takers.length),
    ...cpuRoom(taker, (cpuPercent ?? 0) / takers.length),
  ]);
}

/** What is wrong only on this master is no reason to keep it up. */
function findingsElsewhere({ report, master }: Question): Reason[] {
  return report.findings.flatMap((finding) => {
    const { id, area, hosts, severity, role, summary } = finding;
    const own = hosts.length > 0 && hosts.every((host) => host === master.name);
    if (!isActive(finding) || area !== 'control-plane' || own || covered.has(id)) return [];
    const harmful = severity === 'critical' && role !== 'incidental';
    return harmful || unsteady.has(id) ? unsafe(summary) : risky(summary);
  });
}

export function othersCarryOn(question: Question): Reason[] {
  const { report, others } = question;
  return [
    ...quorum(question),
    ...others.flatMap((other) => beingWorkedOn(question, other)),
    ...(report.planned.cordonsSeen
      ? []
      : [risky('The Nodes could not be listed, so a cordoned master would go unseen.')]),
    ...room(question),
    ...findingsElsewhere(question),
  ];
}
