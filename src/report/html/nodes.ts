import type { ClusterReport } from '../../diagnosis/report.ts';
import { nodeNotes, nodesTable, podsTable, workloadNotes, workloadsTable } from '../tables/nodes.ts';
import type { Table } from '../tables/table.ts';
import { html } from './html.ts';
import type { Part } from './html.ts';
import { note, table } from './parts.ts';
import type { Section } from './section.ts';

/** These can run to a hundred rows. */
function folded(title: string, rows: Table, ...notes: string[]): Part {
  return (
    rows.rows.length > 0 &&
    html`<details>
      <summary>${title}</summary>
      ${note(...notes)}${table(title, rows)}
    </details>`
  );
}

export function nodesSection(cluster: ClusterReport): Section | undefined {
  const { nodes } = cluster;
  if (!nodes) return undefined;
  const body = [
    note(...nodeNotes(cluster)),
    table('Nodes that are or lately were unwell', nodesTable(cluster)),
    ...nodes.listed.map((node) =>
      folded(`Pods on ${node.name}`, podsTable(node, cluster), node.eviction?.because ?? ''),
    ),
    note(...workloadNotes(cluster)),
    folded('Workloads on one node', workloadsTable(cluster)),
  ];
  return { id: 'nodes', title: 'Nodes', body, wide: nodes.listed.length > 0 };
}
