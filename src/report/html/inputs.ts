import type { ClusterReport } from '../../diagnosis/report.ts';
import { inputsTable } from '../tables/inputs.ts';
import { bullets, table } from './parts.ts';
import type { Section } from './section.ts';

export function inputsSection(cluster: ClusterReport): Section | undefined {
  const inputs = inputsTable(cluster);
  if (inputs.rows.length === 0) return undefined;
  return {
    id: 'files',
    title: 'Files',
    body: [table('Files that were read', inputs), bullets(inputs.notes)],
  };
}
