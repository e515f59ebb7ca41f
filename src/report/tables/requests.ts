import type { ClusterReport } from '../../diagnosis/report.ts';
import { bytes, list, millis, number, plural } from '../../text/format.ts';
import { known } from '../words.ts';
import type { Table } from './table.ts';

const shownGroups = 8;

export function requestsTable({ slowRequests }: ClusterReport): Table {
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
export function requestNotes({ slowRequests: { count, maxMs, by, groups } }: ClusterReport): string[] {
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
