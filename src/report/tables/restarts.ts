import type { ClusterReport } from '../../diagnosis/report.ts';
import { number } from '../../text/format.ts';
import { known, when } from '../words.ts';
import { apiRow, memberRow, sideBySide } from './side-by-side.ts';
import type { SideBySide } from './side-by-side.ts';
import { notApplicable } from './table.ts';

export function restartsTable(cluster: ClusterReport): SideBySide {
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
