import type { MemberFacts } from '../../../core/facts.ts';
import { bytes, list, plural } from '../../../core/format.ts';
import type { ClusterReport } from '../../../core/report.ts';
import type { Thresholds } from '../../../core/thresholds.ts';
import { voterProblem, withDetail } from '../../../core/voters.ts';
import type { PlanContext } from './context.ts';
import { fullShareOfQuota } from './need.ts';

/** The write-ahead log grows meanwhile, by whole segments of 64 MB, and etcd dies if it cannot add one. */
export const walMarginBytes = 128e6;

/** The copy is a little over the size in use. check_room in assets/defrag/steps.sh reckons alike. */
export function roomNeeded({ dbSizeInUseBytes }: MemberFacts): number {
  return (dbSizeInUseBytes ?? 0) * 1.1 + walMarginBytes;
}

export function diskOf(
  report: ClusterReport,
  member: MemberFacts,
): { path: string; freeBytes: number } | null {
  return report.masters.find(({ address }) => address === member.address)?.disk ?? null;
}

/** What is in use would fill the quota even in a fresh file. */
export function isFull({ dbSizeInUseBytes, quotaBytes }: MemberFacts): boolean {
  return quotaBytes !== null && (dbSizeInUseBytes ?? 0) >= quotaBytes * fullShareOfQuota;
}

function unhealthy(member: MemberFacts, limits: Thresholds): string | undefined {
  const sized = member.dbSizeBytes !== null && member.dbSizeInUseBytes !== null;
  const unsized = `${member.name} did not tell how much of its database is in use, which takes etcd 3.4 or later.`;
  return voterProblem(member, limits.lagEntries) ?? (sized ? undefined : unsized);
}

function leadership({ report, voters, leader, limits }: PlanContext): string[] {
  const answering = voters.filter(({ state }) => state === 'up');
  const leaderless = answering.filter(({ hasLeader }) => hasLeader === false).map(({ name }) => name);
  const elections = report.quorum.elections ?? 0;
  const reason = [
    leaderless.length > 0 && `none is known to ${list(leaderless)}`,
    new Set(answering.map(({ term }) => term)).size > 1 && 'the members disagree on the term',
    !leader && 'no single member was seen to lead',
    elections >= limits.elections && `${plural(elections, 'election')} in the last ten minutes`,
  ].find(Boolean);
  return reason ? [`There is no stable leader: ${reason}.`] : [];
}

/** etcdctl splits `--endpoints` as CSV, so a comma would send one defrag to several members. */
function addresses({ voters, endpoint }: PlanContext): string[] {
  return voters.flatMap((member) => {
    const url = endpoint(member);
    if (member.state !== 'up') return [];
    if (!url || !/^[^\s,"\p{C}]+$/u.test(url))
      return [`${member.name} has no client URL that etcdctl can use.`];
    const first = voters.find((other) => endpoint(other) === url);
    return first && first !== member
      ? [
          `${first.name} and ${member.name} share the client URL ${url}, so a command cannot pick one of them.`,
        ]
      : [];
  });
}

function room({ report, chosen }: PlanContext): string[] {
  return chosen.flatMap((member) => {
    const disk = diskOf(report, member);
    if (!disk || disk.freeBytes >= roomNeeded(member)) return [];
    const sizes = `${bytes(disk.freeBytes)} free under ${disk.path}, ${bytes(roomNeeded(member))} needed`;
    return `The disk of ${member.name} lacks room for the copy that a defrag writes: ${sizes}.`;
  });
}

/**
 * The size in use falls only at a write after a compaction, and NOSPACE allows none. So it proves that live
 * data fills the quota only if no history is left and no compaction has dropped any. Otherwise the script tries.
 */
function fullOfLiveData({ voters, noSpace }: PlanContext): string[] {
  const full = voters.find(
    (member) =>
      isFull(member) && member.compactedKeysTotal === 0 && member.compactRevision === member.revision,
  );
  if (!noSpace || !full) return [];
  const use = `${bytes(full.dbSizeInUseBytes ?? 0)} in use against a quota of ${bytes(full.quotaBytes ?? 0)}`;
  const remedy = 'Delete keys or raise --quota-backend-bytes, then plan again.';
  return [`A defrag will not help: ${full.name} has ${use}, with no history left to compact. ${remedy}`];
}

export function blockersOf(context: PlanContext): string[] {
  const { report, voters, limits, alarms } = context;
  if (report.clusterId === null || voters.length === 0) {
    if (!context.hasEtcd) {
      return [
        'A plan needs access to etcd itself, which a kubeconfig does not give. ' +
          'Run it as root on a master, or add --endpoints, --cacert, --cert and --key. An SQL datastore has no defrag.',
      ];
    }
    const gap = report.notMeasured.find(({ source }) => source.startsWith('etcd'));
    return [withDetail('etcd could not be asked', report.members[0]?.problem ?? gap?.detail)];
  }
  return [
    ...alarms
      .filter((alarm) => alarm !== 'NOSPACE')
      .map((alarm) => `A ${alarm} alarm stands. Replace or restore the damaged member first.`),
    ...voters.flatMap((member) => unhealthy(member, limits) ?? []),
    // It may well answer now, and fail again while another member is paused.
    ...report.findings.flatMap(({ id, summary }) =>
      id === 'etcd-restarting' ? `${summary} Fix that first.` : [],
    ),
    ...leadership(context),
    ...addresses(context),
    ...room(context),
    ...fullOfLiveData(context),
  ];
}
