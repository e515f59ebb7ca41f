import type { MemberFacts } from '../../diagnosis/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { bytes, list, number, percent } from '../../text/format.ts';
import { known, when } from '../words.ts';
import { flagged } from './table.ts';
import type { Cell, Table } from './table.ts';

function share(part: number | null, whole: number | null): number | null {
  return part === null || !whole ? null : (100 * part) / whole;
}

/** The share of the file that holds no data. */
export function freeCell(member: MemberFacts, cluster: ClusterReport): Cell {
  const used = share(member.dbSizeInUseBytes, member.dbSizeBytes);
  const text = known(used, (value) => percent(Math.max(0, 100 - value)));
  return flagged(text, cluster, ['etcd-fragmented'], [member.subject]);
}

export function quotaCell(member: MemberFacts, cluster: ClusterReport): Cell {
  const text = known(share(member.dbSizeBytes, member.quotaBytes), percent);
  return flagged(text, cluster, ['etcd-quota-near', 'etcd-alarm'], [member.subject]);
}

export function databaseTable(cluster: ClusterReport): Table {
  const measured = cluster.members.some(({ dbSizeBytes }) => dbSizeBytes !== null);
  return {
    head: ['Member', 'File', 'In use', 'Free in file', 'Quota', 'Of quota'],
    rows: (measured ? cluster.members : []).map((member) => [
      member.name,
      known(member.dbSizeBytes, bytes),
      known(member.dbSizeInUseBytes, bytes),
      freeCell(member, cluster),
      known(member.quotaBytes, bytes),
      quotaCell(member, cluster),
    ]),
  };
}

export function databaseNotes(cluster: ClusterReport): string[] {
  const { compacting, growthBytesPerHour, quotaReachedAt, objects } = cluster.database;
  const alarms = new Set(cluster.members.flatMap((member) => member.alarms));
  const most = objects.slice(0, 5).map(({ resource, count }) => `${number(count)} ${resource}`);
  return [
    alarms.size > 0 && `Alarm: ${list(alarms)}.`,
    known(compacting, (is) => (is ? 'Compaction is advancing.' : 'Compaction is not advancing.')),
    growthBytesPerHour !== null &&
      growthBytesPerHour > 0 &&
      `It grows by ${bytes(growthBytesPerHour)} an hour.`,
    known(quotaReachedAt, (at) => `At this rate it reaches the quota ${when(at, cluster)}.`),
    most.length > 0 && `Most objects: ${list(most)}.`,
  ].filter((note) => typeof note === 'string');
}
