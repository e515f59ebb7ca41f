import type { ClusterReport } from '../../diagnosis/report.ts';
import { databaseNotes, databaseTable } from '../tables/database.ts';
import { mastersTable, memoryTable, quorumSentence } from '../tables/masters.ts';
import { networkTable } from '../tables/network.ts';
import { requestNotes, requestsTable } from '../tables/requests.ts';
import { restartsTable } from '../tables/restarts.ts';
import type { Cell, Table } from '../tables/table.ts';
import { findingsSection, gapsSection, suspectsSection } from './findings.ts';
import { nodesSection } from './nodes.ts';
import { section, table, wrap } from './terminal.ts';

/** A section gives no lines when it has nothing to show. */
export const sections: ((cluster: ClusterReport) => string[])[] = [
  findingsSection,
  suspectsSection,
  mastersSection,
  (cluster) => section('Database', [...table(databaseTable(cluster)), ...notes(databaseNotes(cluster))]),
  (cluster) => section('Peer network', table(networkTable(cluster))),
  (cluster) => section('Slow requests', [...notes(requestNotes(cluster)), ...table(requestsTable(cluster))]),
  (cluster) => section('Restarts', table(restartsTable(cluster))),
  (cluster) => section('Memory', inThrees(memoryTable(cluster))),
  nodesSection,
  gapsSection,
];

function mastersSection(cluster: ClusterReport): string[] {
  const lines = inThrees(mastersTable(cluster));
  return section('Masters', lines.length > 0 ? [...notes([quorumSentence(cluster)]), ...lines] : []);
}

function notes(sentences: string[]): string[] {
  return sentences.length > 0 ? wrap(sentences.join(' '), { indent: 2 }) : [];
}

/** Five masters do not fit side by side, so the table goes on below. */
function inThrees({ head, rows }: Table): string[] {
  const lines: string[] = [];
  for (let start = 1; rows.length > 0 && start < head.length; start += 3) {
    const part = <T extends Cell>(row: T[]): T[] => [...row.slice(0, 1), ...row.slice(start, start + 3)];
    lines.push('', ...table({ head: part(head), rows: rows.map(part) }));
  }
  return lines.slice(1);
}
