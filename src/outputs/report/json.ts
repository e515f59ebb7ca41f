import type { Report } from '../../core/report.ts';
import { isStandIn } from '../../core/topology.ts';

/** `-o json` and `/report.json`. Each finding gains the service's path to its playbook. */
export function renderJson(report: Report): string {
  const clusters = report.clusters.map((cluster) => ({
    ...cluster,
    members: cluster.members.map((member) => ({ ...member, id: isStandIn(member.id) ? null : member.id })),
    findings: cluster.findings.map((finding) => ({ ...finding, playbook: `/playbooks/${finding.id}` })),
  }));
  return `${JSON.stringify({ ...report, clusters }, null, 2)}\n`;
}
