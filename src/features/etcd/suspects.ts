import { bytes, list, millis, percent, plural } from '../../core/format.ts';
import { alarmsWereRead, fragmentedPercent } from './rules/database.ts';
import { quotaUse } from '../../core/quota.ts';
import type { MemberFacts } from '../../core/facts.ts';
import { highest } from '../../core/numbers.ts';
import type { Kind } from '../../core/observation.ts';
import { busyApiServer, diskPhrase, within } from '../../core/phrases.ts';
import type { Situation } from '../../core/rule.ts';
import { clearIf, notMeasured, reasons, uncovered, worstBy, type Assess } from '../../core/verdict.ts';

/** Why these members lack a figure: the failure of the observation `kind`, or else `otherwise`. */
function gapsOf(
  situation: Situation,
  kind: Kind,
  lacks: (member: MemberFacts) => unknown,
  otherwise: string,
): string[] {
  const lacking = situation.window.members
    .filter(lacks)
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  return reasons(situation, kind, lacking, otherwise);
}

export const database: Assess = (situation) => {
  const { window, limits, partial } = situation;
  const gaps = gapsOf(situation, 'etcd-status', (it) => it.dbSizeBytes === null, 'size unknown');
  const largest = worstBy(window.members, ({ dbSizeBytes }) => dbSizeBytes);
  if (!largest?.dbSizeBytes) return notMeasured();
  const use = quotaUse(window.members);
  const free = highest(window.members.map(fragmentedPercent));
  const alarmsKnown = alarmsWereRead(situation);
  const isDefragmenting = window.members.some(({ state }) => state === 'defragmenting');
  const isFine = !isDefragmenting && (use?.share ?? Infinity) < limits.quotaWarningPercent;
  const because = [
    `The largest file is ${use?.phrase ?? bytes(largest.dbSizeBytes)}`,
    alarmsKnown && 'no alarm',
    free !== null &&
      free >= limits.fragmentedPercent &&
      `${percent(free)} is free pages, which alone slows nothing`,
  ].filter(Boolean);
  const caveats = [
    free === null && 'the in-use size is unknown, and so is fragmentation',
    largest.quotaBytes === null && 'the quota was not read',
    !alarmsKnown && 'alarms were not read',
  ].filter((gap) => typeof gap === 'string');
  // Every member holds the same data, so in files one member's size speaks for the rest.
  const [blocking, noted] = partial ? [[], [...gaps, ...caveats]] : [gaps, caveats];
  return clearIf(isFine, `${because.join('; ')}.`, blocking, noted);
};

/** From Kubernetes 1.31 a flood of lists is served from the cache, so etcd's silence clears nothing. */
function apiServerGaps({ window, limits, past }: Situation): string[] {
  const { apiServers, apiServerLoad, queues } = window;
  const counted = apiServerLoad.filter(({ heaviest }) => heaviest).map(({ subject }) => subject);
  const uncounted = apiServers
    .filter(({ subject, state }) => state !== 'down' && !counted.includes(subject))
    .map(({ subject }) => subject);
  const needed = past
    ? "two readings of the API servers' /metrics"
    : "the API servers' metrics, through a kubeconfig,";
  const cacheGap = `lists from an API server's cache never reach etcd; ${needed} would show them`;
  const busy = apiServerLoad.flatMap(({ subject, heaviest, watches }) => [
    heaviest &&
      heaviest.open >= (heaviest.verb === 'list' ? limits.clientLists : limits.clientRequests) / 2 &&
      `${subject}: ${plural(heaviest.open, 'request')} to ${heaviest.verb} ${heaviest.resource} open on average`,
    watches &&
      watches.count >= watches.limit / 2 &&
      `${subject}: ${plural(watches.count, 'watch', 'watches')} of ${watches.resource}`,
  ]);
  return [
    uncounted.length > 0 ? `${list(uncounted)}: ${cacheGap}` : counted.length === 0 && cacheGap,
    ...busy,
    ...queues.map(
      ({ subject, level, throttled }) => throttled && `${subject}: requests queue${level && ` in ${level}`}`,
    ),
  ].filter((gap) => typeof gap === 'string');
}

export const requests: Assess = (situation) => {
  const { window, limits, evidence } = situation;
  const { count, by, groups } = window.slowRequests;
  if (count === null) return notMeasured();
  const gaps = [
    ...gapsOf(
      situation,
      'etcd-metrics',
      (it) => it.slowRequests === null,
      'its slow requests were not counted',
    ),
    // Large LISTs may come from its cache, or have left etcd just before the window.
    ...window.masters.flatMap((master) => busyApiServer(window, master) ?? []),
    ...apiServerGaps(situation),
  ];
  const sent = highest(window.members.map(({ clientSentBytesPerSecond }) => clientSentBytesPerSecond));
  const traffic = sent === null ? '' : `; no member sends over ${bytes(sent)} a second to its clients`;
  // Large answers can be quick for etcd and still crush the API server.
  const quiet = (sent ?? 0) < limits.clientSentBytesPerSecond / 4;
  if (count === 0 && situation.past && (window.windowSeconds ?? 0) < 60)
    return clearIf(false, 'The logs hold no slow request, but cover less than a minute.', gaps);
  if (count === 0) return clearIf(quiet, `No slow request ${within(window)}${traffic}.`, gaps);

  const lacksLog = ({ id, slowRequests }: MemberFacts): unknown =>
    slowRequests && !evidence.value('etcd-log', id);
  gaps.push(
    ...gapsOf(
      situation,
      'etcd-log',
      lacksLog,
      "etcd's log, through a kubeconfig or SSH, would show their size",
    ),
  );
  const slow = plural(count, 'slow request');
  if (!by) return clearIf(false, `${slow} of unknown size ${within(window)}${traffic}.`, gaps);
  const most = highest(groups.map(({ maxBytes }) => maxBytes)) ?? 0;
  const areSmall = by.range === 0 && groups.length > 0 && most < limits.largeResponseBytes;
  const sizes = `the largest answer was ${bytes(most)} (large is ${bytes(limits.largeResponseBytes)})`;
  return clearIf(quiet && areSmall, `${by.range} of ${slow} were large ranges; ${sizes}${traffic}.`, gaps);
};

/** Fewer syncs than this say little about a disk. */
const enoughSyncs = 10;

export const disk: Assess = (situation) => {
  const { window, limits } = situation;
  const measured = window.members.filter(({ fsync }) => fsync);
  const gaps = [
    ...gapsOf(situation, 'etcd-metrics', (it) => !it.fsync, 'needs two readings of its metrics'),
    // A sync that hangs is never counted, so the quick ones before it prove nothing.
    ...measured.flatMap(({ subject, problem }) => (problem ? `${subject}: ${problem}` : [])),
  ];
  const worst = worstBy(measured, ({ fsync }) => fsync?.p99Ms);
  if (!worst?.fsync)
    return situation.past ? notMeasured([], 'Its log shows only syncs of over a second.') : notMeasured(gaps);
  if (worst.fsync.count === 0)
    return clearIf(false, `Nothing was written ${within(window)}, so the disks were not tried.`, gaps);
  gaps.push(...uncovered(situation, measured.length));
  for (const { subject, fsync } of measured)
    if (fsync && fsync.count < enoughSyncs) gaps.push(`${subject}: only ${plural(fsync.count, 'sync')}`);
  const commitMs = highest(window.members.map(({ commit }) => commit?.p99Ms));
  const quick =
    (worst.fsync.p99Ms ?? Infinity) <= limits.fsyncHealthyMs && (commitMs ?? 0) <= limits.commitHealthyMs;
  const commits = commitMs === null ? '' : `; commit p99 ${millis(commitMs)}`;
  const healthy = `healthy is a p99 under ${millis(limits.fsyncHealthyMs)} and ${millis(limits.commitHealthyMs)}`;
  const because = `Worst member, ${worst.subject}: ${diskPhrase('WAL sync', worst.fsync)}${commits} (${healthy}).`;
  return clearIf(quick, because, gaps);
};
