import { provisioningSummaries } from '../../diagnosis/provisioning/facts.ts';
import type { ClusterReport } from '../../diagnosis/report.ts';
import { pendingTable, slowestTasksTable } from '../tables/provisioning.ts';
import { bullets, table } from './parts.ts';
import type { Section } from './section.ts';

export function provisioningSection(cluster: ClusterReport): Section | undefined {
  if (!cluster.provisioning) return undefined;
  const body = [
    bullets(provisioningSummaries(cluster.provisioning)),
    table('Cluster API objects that are not done', pendingTable(cluster)),
    table("kubespray's slowest tasks", slowestTasksTable(cluster)),
  ];
  return { id: 'provisioning', title: 'Provisioning', body };
}
