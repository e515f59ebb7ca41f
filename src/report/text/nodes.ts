import type { ClusterReport } from '../../diagnosis/report.ts';
import { nodeNotes, nodesTable, podsTable, workloadNotes, workloadsTable } from '../tables/nodes.ts';
import { section, table, wrap } from './terminal.ts';

/** The page and the JSON hold every lost node's pods. */
const podTables = 3;

export function nodesSection(cluster: ClusterReport): string[] {
  const say = (sentences: string[]): string[] => sentences.flatMap((text) => wrap(text, { indent: 2 }));
  const withPods = (cluster.nodes?.listed ?? []).filter(({ eviction }) => eviction?.pods?.length);
  const audit = say(workloadNotes(cluster));
  return section('Nodes', [
    ...say(nodeNotes(cluster)),
    ...table(nodesTable(cluster)),
    ...withPods
      .slice(0, podTables)
      .flatMap((node) => ['', ...say([`Pods on ${node.name}:`]), ...table(podsTable(node, cluster))]),
    ...(audit.length > 0 ? ['', ...audit, ...table(workloadsTable(cluster))] : []),
  ]);
}
