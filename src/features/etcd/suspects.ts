import { bytes, list, millis, percent, plural } from '../../core/format.ts';
import { alarmsWereRead, fragmentedPercent } from './rules/database.ts';
import { quotaUse } from '../../core/quota.ts';
import type { MemberFacts } from '../../core/facts.ts';
import { highest, sum } from '../../core/numbers.ts';
import { busyApiServer, diskPhrase, within } from '../../core/phrases.ts';
import type { Situation } from '../../core/rule.ts';
import {
  clearIf,
  notMeasured,
  reasons,
  uncovered,
  worstBy,
  type Assess,
  type Unseen,
} from '../../core/verdict.ts';

function unseen({ id, subject }: MemberFacts): Unseen {
  return { label: subject, subject: id };
}

export const database: Assess = (situation) => {
  const { window, limits, partial } = situation;
  const blind = window.members.filter(({ dbSizeBytes }) => dbSizeBytes === null);
  const gaps = reasons(situation, 'etcd-status', blind.map(unseen), 'size unknown');
  const largest = worstBy(window.members, ({ dbSizeBytes }) => dbSizeBytes);
  if (!largest?.dbSizeBytes) return notMeasured();
  const use = quotaUse(window.members);
  const free = highest(window.members.map(fragmentedPercent));
  const asked = alarmsWereRead(situation);
  const defrags = window.members.some(({ state }) => state === 'defragmenting');
  const because = [
    `The largest file is ${use?.phrase ?? bytes(largest.dbSizeBytes)}`,
    asked && 'no alarm',
    free !== null &&
      free >= limits.fragmentedPercent &&
      `${percent(free)} is free pages, which alone slows nothing`,
  ].filter(Boolean);
  const caveats = [
    free === null && 'the in-use size is unknown, and so is fragmentation',
    largest.quotaBytes === null && 'the quota was not read',
    !asked && 'alarms were not read',
  ].filter((gap) => typeof gap === 'string');
  // Every member holds the same data, so in files one member's size speaks for the rest.
  const [blocking, noted] = partial ? [[], [...gaps, ...caveats]] : [gaps, caveats];
  return clearIf(
    !defrags && (use?.share ?? Infinity) < limits.quotaWarningPercent,
    `${because.join('; ')}.`,
    blocking,
    noted,
  );
};

/** From Kubernetes 1.31 a flood of lists is served from the cache, so etcd's silence clears nothing. */
function apiServerGaps({ window, limits, past }: Situation): string[] {
  const { apiServers, apiServerLoad, queues } = window;
  const counted = apiServerLoad.filter(({ heaviest }) => heaviest).map(({ subject }) => subject);
  const blind = apiServers
    .filter(({ subject, state }) => state !== 'down' && !counted.includes(subject))
    .map(({ subject }) => subject);
  const needed = past
    ? "two readings of the API servers' /metrics"
    : "the API servers' metrics, through a kubeconfig,";
  const unseen = blind.length > 0 || counted.length === 0;
  const busy = apiServerLoad.flatMap(({ subject, heaviest, watches }) => [
    heaviest &&
      heaviest.open >= (heaviest.verb === 'list' ? limits.clientLists : limits.clientRequests) / 2 &&
      `${subject}: ${plural(heaviest.open, 'request')} to ${heaviest.verb} ${heaviest.resource} open on average`,
    watches &&
      watches.count >= watches.limit / 2 &&
      `${subject}: ${plural(watches.count, 'watch', 'watches')} of ${watches.resource}`,
  ]);
  return [
    unseen &&
      `${blind.length > 0 ? `${list(blind)}: ` : ''}lists from an API server's cache never reach etcd; ${needed} would show them`,
    ...busy,
    ...queues.map(
      ({ subject, level, throttled }) => throttled && `${subject}: requests queue${level && ` in ${level}`}`,
    ),
  ].filter((gap) => typeof gap === 'string');
}

export const requests: Assess = (situation) => {
  const { window, limits, evidence } = situation;
  const { count, by, groups } = window.slowRequests;
  const blind = window.members.filter(({ slowRequests }) => slowRequests === null);
  if (count === null) return notMeasured();
  const gaps = [
    ...reasons(situation, 'etcd-metrics', blind.map(unseen), 'its slow requests were not counted'),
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

  const unread = window.members.filter(
    ({ id, slowRequests }) => slowRequests && !evidence.value('etcd-log', id),
  );
  const logGaps = reasons(
    situation,
    'etcd-log',
    unread.map(unseen),
    "etcd's log, through a kubeconfig or SSH, would show their size",
  );
  if (!by)
    return clearIf(false, `${plural(count, 'slow request')} of unknown size ${within(window)}${traffic}.`, [
      ...gaps,
      ...logGaps,
    ]);
  const most = highest(groups.map(({ maxBytes }) => maxBytes)) ?? 0;
  const sized = sum(groups.map((group) => group.count));
  const because = `${by.range} of ${plural(count, 'slow request')} were large ranges; the largest answer was ${bytes(most)} (large is ${bytes(limits.largeResponseBytes)})${traffic}.`;
  return clearIf(quiet && by.range === 0 && sized > 0 && most < limits.largeResponseBytes, because, [
    ...gaps,
    ...logGaps,
  ]);
};

/** Fewer syncs than this say little about a disk. */
const enoughSyncs = 10;

export const disk: Assess = (situation) => {
  const { window, limits } = situation;
  const blind = window.members
    .filter(({ fsync }) => !fsync)
    .map(({ id, subject }) => ({ label: subject, subject: id }));
  // A sync that hangs is never counted, so the quick ones before it prove nothing.
  const stuck = window.members.filter(({ fsync, problem }) => fsync && problem);
  const gaps = [
    ...reasons(situation, 'etcd-metrics', blind, 'needs two readings of its metrics'),
    ...stuck.map(({ subject, problem }) => `${subject}: ${problem ?? ''}`),
  ];
  const worst = worstBy(
    window.members.filter(({ fsync }) => fsync),
    ({ fsync }) => fsync?.p99Ms,
  );
  if (!worst?.fsync) {
    return notMeasured(
      situation.past ? [] : gaps,
      situation.past ? 'Its log shows only syncs of over a second.' : '',
    );
  }
  if (worst.fsync.count === 0)
    return clearIf(false, `Nothing was written ${within(window)}, so the disks were not tried.`, gaps);
  const few = window.members.filter(({ fsync }) => fsync && fsync.count < enoughSyncs);
  const commitMs = highest(window.members.map(({ commit }) => commit?.p99Ms));
  const quick =
    (worst.fsync.p99Ms ?? Infinity) <= limits.fsyncHealthyMs && (commitMs ?? 0) <= limits.commitHealthyMs;
  const commits = commitMs === null ? '' : `; commit p99 ${millis(commitMs)}`;
  const healthy = `healthy is a p99 under ${millis(limits.fsyncHealthyMs)} and ${millis(limits.commitHealthyMs)}`;
  return clearIf(
    quick,
    `Worst member, ${worst.subject}: ${diskPhrase('WAL sync', worst.fsync)}${commits} (${healthy}).`,
    [
      ...gaps,
      ...uncovered(situation, window.members.length - blind.length),
      ...few.map(({ subject, fsync }) => `${subject}: only ${plural(fsync?.count ?? 0, 'sync')}`),
    ],
  );
};
