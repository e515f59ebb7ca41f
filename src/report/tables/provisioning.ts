import type { ClusterReport } from '../../diagnosis/report.ts';
import { millis } from '../../text/format.ts';
import { known, when } from '../words.ts';
import type { Table } from './table.ts';

export function pendingTable(cluster: ClusterReport): Table {
  return {
    head: ['Not done', 'Layer', 'Reached'],
    rows: (cluster.provisioning?.clusterApi?.pending ?? []).map(({ object, layer, since, stalled }) => [
      object,
      stalled ? { text: layer, tone: 'warning' } : layer,
      known(since, (time) => when(time, cluster)),
    ]),
  };
}

export function slowestTasksTable({ provisioning }: ClusterReport): Table {
  const tasks = (provisioning?.kubespray ?? []).flatMap(({ slowest }) => slowest);
  return {
    head: ['Slowest tasks', 'Took'],
    rows: tasks.map(({ task, seconds }) => [task, millis(seconds * 1000)]),
  };
}
