import type { MemberFacts } from '../../core/facts.ts';
import { shareOf } from '../../core/figure.ts';
import { bytes, list, millis, number, percent, plural } from '../../core/format.ts';
import type { ClusterReport } from '../../core/report.ts';
import { flagged, type Cell, type Table } from '../../core/table.ts';
import { signalsOf, type Bar, type Section, type Signal } from '../../core/view.ts';
import { known, when } from '../../core/words.ts';

function databaseRow(member: MemberFacts, cluster: ClusterReport): Cell[] {
  const { name, subject, dbSizeBytes: file, dbSizeInUseBytes: used, quotaBytes: quota } = member;
  const free = known(shareOf(used, file), (share) => percent(Math.max(0, 100 - share)));
  return [
    name,
    known(file, bytes),
    known(used, bytes),
    flagged(free, cluster, ['etcd-fragmented'], [subject]),
    known(quota, bytes),
    flagged(known(shareOf(file, quota), percent), cluster, ['etcd-quota-near', 'etcd-alarm'], [subject]),
  ];
}

function databaseNotes(cluster: ClusterReport): string[] {
  const { compacting, growthBytesPerHour, quotaReachedAt, objects } = cluster.database;
  const growth = growthBytesPerHour ?? 0;
  const alarms = new Set(cluster.members.flatMap((member) => member.alarms));
  const most = objects.slice(0, 5).map(({ resource, count }) => `${number(count)} ${resource}`);
  return [
    alarms.size > 0 && `Alarm: ${list(alarms)}.`,
    known(compacting, (is) => (is ? 'Compaction is advancing.' : 'Compaction is not advancing.')),
    growth > 0 && `It grows by ${bytes(growth)} an hour.`,
    known(quotaReachedAt, (at) => `At this rate it reaches the quota ${when(at, cluster)}.`),
    most.length > 0 && `Most objects: ${list(most)}.`,
  ].filter((note) => typeof note === 'string');
}

export function databaseSection(cluster: ClusterReport): Section {
  const { members } = cluster;
  const scale = Math.max(1, ...members.flatMap((it) => [it.quotaBytes ?? 0, it.dbSizeBytes ?? 0]));
  const rows = members.map(({ dbSizeBytes: file, dbSizeInUseBytes: used, quotaBytes: quota }): Bar => {
    if (file === null) return {};
    const track = (quota ?? 0) / scale;
    return used === null
      ? { track, outline: file / scale }
      : { track, hollow: file / scale, solid: used / scale };
  });
  const key = {
    solid: 'in use',
    hollow: 'free in the file',
    outline: 'file, use not measured',
    track: 'left of the quota',
  };
  const isMeasured = members.some(({ dbSizeBytes }) => dbSizeBytes !== null);
  const table = {
    head: ['Member', 'File', 'In use', 'Free in file', 'Quota', 'Of quota'],
    rows: isMeasured ? members.map((member) => databaseRow(member, cluster)) : [],
  };
  const blocks = [
    { label: 'Database by member', table, bars: { rows, key } },
    { note: databaseNotes(cluster) },
  ];
  return { id: 'database', title: 'Database', blocks };
}

const member = signalsOf(
  (report) => report.members,
  ({ name }) => name,
  'etcdDown',
);

/** One that answers is up, as in the table, even if its reads fail for lack of a quorum. */
function isDown({ state, subject }: MemberFacts, { outcomes }: ClusterReport): boolean {
  const failing = outcomes.some(
    (it) => it.part === 'etcd' && it.subject === subject && it.state === 'failing',
  );
  return state === 'down' || (state === 'unknown' && failing);
}

export const etcdSignals: Signal[] = [
  member('etcdDown', (it, report) => (isDown(it, report) ? 1 : null)),
  member('readMs', (it) => it.reads?.maxMs, 'etcd read', millis, 20),
  member('slowRequestsPerMinute', (it) => it.slowRequestsPerMinute, 'Slow requests a minute', number, 10),
  member('dbSizeBytes', (it) => it.dbSizeBytes),
  member('dbSizeInUseBytes', (it) => it.dbSizeInUseBytes),
  member('quotaBytes', (it) => it.quotaBytes),
];

const shownGroups = 8;

function requestsTable({ slowRequests }: ClusterReport): Table {
  const groups = slowRequests.groups
    .toSorted((a, b) => b.count - a.count || b.maxMs - a.maxMs)
    .slice(0, shownGroups);
  return {
    head: ['Request', 'Count', 'Slowest', 'Largest reply'],
    rows: groups.map((it) => [
      `${it.verb} ${it.resource}`,
      number(it.count),
      millis(it.maxMs),
      bytes(it.maxBytes),
    ]),
  };
}

/** Empty when there were none, or when nothing counted them. */
function requestNotes({ slowRequests: { count, maxMs, by, groups } }: ClusterReport): string[] {
  if (!count) return [];
  const slowest = known(maxMs, (ms) => `, the slowest ${millis(ms)}`) ?? '';
  const waits = [
    by?.disk && `${number(by.disk)} waited for the disk`,
    by?.raft && `${number(by.raft)} waited for raft`,
    by?.range && `${number(by.range)} spent the time reading keys`,
  ].filter((part) => typeof part === 'string');
  return [
    `${plural(count, 'slow request')} in etcd${slowest}.`,
    waits.length > 0 && `Of these, ${list(waits)}.`,
    groups.length === 0 && "Their resources are not known: only etcd's log names them.",
    groups.length > shownGroups &&
      `The ${shownGroups} commonest of ${number(groups.length)} kinds are listed.`,
  ].filter((note) => typeof note === 'string');
}

export function requestsSection(cluster: ClusterReport): Section {
  const blocks = [
    { text: requestNotes(cluster) },
    { label: 'Slow requests by resource', table: requestsTable(cluster) },
  ];
  return { id: 'requests', title: 'Slow requests', blocks };
}
