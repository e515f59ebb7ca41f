import type { ClusterReport } from '../../diagnosis/report.ts';
import { number } from '../../text/format.ts';
import { known, when } from '../words.ts';
import { flagged, notApplicable } from './table.ts';
import type { Table } from './table.ts';

/** Nothing counts etcd's restarts, so its rows hold only its start. */
export function restartsTable(cluster: ClusterReport): Table {
  const { apiServers, members } = cluster;
  const age = (at: string | null): string | null => known(at, (time) => when(time, cluster));
  const counted = apiServers.some((it) => it.restartsTotal !== null || it.startedAt !== null);
  const dated = members.some((it) => it.startedAt !== null);
  return {
    head: ['Process', 'Started', 'Restarts', 'Last exit'],
    rows: [
      ...(counted ? apiServers : []).map((it) => [
        `API server on ${it.subject}`,
        flagged(age(it.lastRestartAt ?? it.startedAt), cluster, ['apiserver-restarting'], [it.subject]),
        known(it.restartsTotal, number),
        it.restartsTotal === 0
          ? notApplicable
          : flagged(it.lastRestartReason, cluster, ['apiserver-oom-killed'], [it.subject]),
      ]),
      ...(dated ? members : []).map((it) => [
        `etcd on ${it.subject}`,
        age(it.startedAt),
        notApplicable,
        notApplicable,
      ]),
    ],
  };
}
