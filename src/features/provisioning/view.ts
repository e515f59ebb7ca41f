import type { Section } from '../../core/view.ts';
import { provisioningSummaries } from './rules/facts.ts';
import type { ClusterReport } from '../../core/report.ts';
import { millis } from '../../core/format.ts';
import { known, when } from '../../core/words.ts';
import type { Table } from '../../core/table.ts';

function pendingTable(cluster: ClusterReport): Table {
  return {
    head: ['Not done', 'Layer', 'Reached'],
    rows: (cluster.provisioning?.clusterApi?.pending ?? []).map(({ object, layer, since, stalled }) => [
      object,
      stalled ? { text: layer, tone: 'warning' } : layer,
      known(since, (time) => when(time, cluster)),
    ]),
  };
}

function slowestTasksTable({ provisioning }: ClusterReport): Table {
  const tasks = (provisioning?.kubespray ?? []).flatMap(({ slowest }) => slowest);
  return {
    head: ['Slowest tasks', 'Took'],
    rows: tasks.map(({ task, seconds }) => [task, millis(seconds * 1000)]),
  };
}

export function provisioningSection(cluster: ClusterReport): Section {
  const blocks = [
    { bullets: provisioningSummaries(cluster.provisioning) },
    { label: 'Cluster API objects that are not done', table: pendingTable(cluster) },
    { label: "kubespray's slowest tasks", table: slowestTasksTable(cluster) },
  ];
  return { id: 'provisioning', title: 'Provisioning', blocks };
}
