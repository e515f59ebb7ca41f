import { hasEtcdAccess } from '../../../core/config/hosts.ts';
import type { ClusterConfig } from '../../../core/config/schema.ts';
import type { MemberFacts } from '../../../core/facts.ts';
import { number, plural } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import type { QuietHour } from '../../history/types.ts';
import { accessOf, endpointOf } from '../access.ts';
import { planId } from '../id.ts';
import { blockersOf } from './blockers.ts';
import type { PlanContext } from './context.ts';
import { forecastOf } from './forecast.ts';
import { needOf } from './need.ts';
import { stepsOf } from './steps.ts';
import type { DefragPlan, PlanMember, PlanOptions, Step } from '../types.ts';
import { warningsOf } from './warnings.ts';

/** By code unit and not by locale, so that every machine arrives at the same order and ID. */
function byName(a: MemberFacts, b: MemberFacts): number {
  return `${a.name}\0${a.id}` < `${b.name}\0${b.id}` ? -1 : 1;
}

function when(quiet: QuietHour | null, noSpace: boolean): string {
  if (noSpace) return 'Now: etcd takes no writes until this is done.';
  if (!quiet)
    return 'Pick a quiet hour. After a full day of `planeprobe serve`, the plan names the quietest.';
  const hour = `${String(quiet.hourUtc).padStart(2, '0')}:00 UTC`;
  const writes = `${number(quiet.writesPerSecond)} writes a second, against the usual ${number(quiet.usualWritesPerSecond)}`;
  return `The quietest hour in ${plural(quiet.days, 'day')} of history starts at ${hour}: ${writes}.`;
}

function statusOf(blockers: string[], steps: Step[]): DefragPlan['status'] {
  if (blockers.length > 0) return 'blocked';
  return steps.length > 0 ? 'ready' : 'not-needed';
}

function planMember(
  { report, endpoint }: PlanContext,
  member: MemberFacts,
  leftOut: string | null,
): PlanMember {
  const { id, name, host, address, dbSizeBytes, dbSizeInUseBytes, quotaBytes } = member;
  const beside = report.apiServers.filter((server) => address !== null && server.address === address);
  return {
    id,
    name,
    host,
    endpoint: endpoint(member),
    role: member.learner ? 'learner' : member.role,
    dbSizeBytes,
    dbSizeInUseBytes,
    quotaBytes,
    forecast: forecastOf(member),
    leftOut: member.learner ? 'a learner, and etcd refuses to defragment learners' : leftOut,
    stalls: report.apiServers.length > 0 ? beside.map(({ subject }) => subject) : null,
    defragsTotal: member.defragsTotal,
    defragSecondsTotal: member.defragSecondsTotal,
    startedAt: member.startedAt,
  };
}

/** Pure. `exported` names the `ETCDCTL_*` variables of the shell that the commands will be pasted into. */
export function planDefrag(
  report: ClusterReport,
  cluster: ClusterConfig,
  options: PlanOptions,
  quietHour: QuietHour | null,
  exported: readonly string[] = [],
): DefragPlan {
  const members = report.members.toSorted(byName);
  const leaders = members.filter(({ role, learner }) => role === 'leader' && !learner);
  const voters = [...members.filter((each) => !each.learner && !leaders.includes(each)), ...leaders];
  const alarms = [...new Set(members.flatMap((member) => member.alarms))].sort();
  const noSpace = alarms.includes('NOSPACE');
  const { why, leftOut } = needOf(voters, cluster.thresholds, options.all, noSpace);
  const leader = leaders.length === 1 ? leaders[0] : undefined;
  const context: PlanContext = {
    report,
    hasEtcd: hasEtcdAccess(cluster),
    limits: cluster.thresholds,
    options,
    access: accessOf(cluster, exported),
    endpoint: (member) => endpointOf(cluster, member),
    voters,
    chosen: voters.filter(({ id }) => !leftOut.has(id)),
    leader,
    alarms,
    noSpace,
  };
  const blockers = blockersOf(context);
  const steps = blockers.length > 0 ? [] : stepsOf(context);
  const status = statusOf(blockers, steps);
  return {
    schemaVersion: 1,
    kind: 'defrag',
    id: planId(report, leader?.id ?? null, steps),
    cluster: report.name,
    clusterId: report.clusterId,
    observedAt: report.observedAt,
    status,
    why,
    blockers,
    warnings: status === 'ready' ? warningsOf(context) : [],
    options: { all: options.all, moveLeader: options.moveLeader },
    leaderId: leader?.id ?? null,
    position: leader && { term: leader.term, raftIndex: leader.raftIndex, revision: leader.revision },
    alarms,
    quietestHourUtc: quietHour?.hourUtc ?? null,
    when: when(quietHour, noSpace),
    where: context.access.where,
    members: [...new Set([...context.chosen, ...members])].map((member) =>
      planMember(context, member, leftOut.get(member.id) ?? null),
    ),
    steps,
  };
}
