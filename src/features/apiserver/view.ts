import { signalsOf } from '../../core/view.ts';
import type { Section, Signal } from '../../core/view.ts';
import type { ClusterReport } from '../../core/report.ts';
import { millis, number } from '../../core/format.ts';
import { known, when } from '../../core/words.ts';
import { apiRow, memberRow, sideBySide } from '../../core/side-by-side.ts';
import { notApplicable } from '../../core/table.ts';
import type { Table } from '../../core/table.ts';

function restartsTable(cluster: ClusterReport): Table {
  const age = (at: string | null): string | null => known(at, (time) => when(time, cluster));
  return sideBySide(cluster, [
    apiRow('API server restarts', (it) => known(it.restartsTotal, number)),
    apiRow('API server started', (it) => age(it.lastRestartAt ?? it.startedAt), 'apiserver-restarting'),
    apiRow(
      'API server exit',
      (it) => (it.restartsTotal === 0 ? notApplicable : it.lastRestartReason),
      'apiserver-oom-killed',
    ),
    memberRow('etcd started', (it) => age(it.startedAt)),
  ]);
}

export function restartsSection(cluster: ClusterReport): Section {
  return {
    id: 'restarts',
    title: 'Restarts',
    blocks: [{ label: 'Restarts by master', table: restartsTable(cluster) }],
  };
}

const server = signalsOf(
  (report) => report.apiServers,
  ({ subject }) => subject,
  'apiServerDown',
);

export const apiServerSignals: Signal[] = [
  server('apiServerDown', ({ state }) => (state === 'down' || state === 'not-ready' ? 1 : null)),
  server('apiReadMs', (it) => it.reads?.maxMs, 'API read', millis, 50),
];
