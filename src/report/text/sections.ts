import { provisioningSummaries } from '../../diagnosis/provisioning/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { databaseNotes, databaseTable } from '../tables/database.ts';
import { inputsTable } from '../tables/inputs.ts';
import { mastersTable, memoryTable, problems, quorumSentence } from '../tables/masters.ts';
import { networkTable } from '../tables/network.ts';
import { pendingTable, slowestTasksTable } from '../tables/provisioning.ts';
import { requestNotes, requestsTable } from '../tables/requests.ts';
import { restartsTable } from '../tables/restarts.ts';
import type { SideBySide } from '../tables/side-by-side.ts';
import type { Cell } from '../tables/table.ts';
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
  (cluster) => section('Restarts', inThrees(restartsTable(cluster))),
  (cluster) => section('Memory', inThrees(memoryTable(cluster))),
  nodesSection,
  (cluster) =>
    section('Provisioning', [
      ...notes(provisioningSummaries(cluster.provisioning)),
      ...table(pendingTable(cluster)),
      ...table(slowestTasksTable(cluster)),
    ]),
  gapsSection,
  inputsSection,
];

function inputsSection(cluster: ClusterReport): string[] {
  const inputs = inputsTable(cluster);
  return section('Files', [
    ...table(inputs),
    ...inputs.notes.flatMap((note) => wrap(note, { indent: 2, label: '- ' })),
  ]);
}

function mastersSection(cluster: ClusterReport): string[] {
  const lines = inThrees(mastersTable(cluster));
  const why = problems(cluster).flatMap((problem) => wrap(problem, { indent: 2, label: '- ' }));
  return section('Masters', lines.length > 0 ? [...notes([quorumSentence(cluster)]), ...lines, ...why] : []);
}

function notes(sentences: string[]): string[] {
  return wrap(sentences.join(' '), { indent: 2 });
}

/** Five masters do not fit side by side, so the table goes on below. */
function inThrees({ head, rows, notes: leftOut }: SideBySide): string[] {
  const lines: string[] = [];
  for (let start = 1; rows.length > 0 && start < head.length; start += 3) {
    const part = <T extends Cell>(row: T[]): T[] => [...row.slice(0, 1), ...row.slice(start, start + 3)];
    lines.push('', ...table({ head: part(head), rows: rows.map(part) }));
  }
  return lines.length > 0 ? [...lines.slice(1), ...wrap(leftOut.join(' '), { indent: 2, style: 'dim' })] : [];
}
