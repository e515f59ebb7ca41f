import { createHash } from 'node:crypto';
import type { Range } from '../../history/types.ts';
import type { ClusterReport, Finding } from '../../../core/report.ts';
import { aboutOf } from '../../playbooks/placeholders.ts';
import { iso } from '../../../core/format.ts';

// Links are relative, so the pages also work below a reverse proxy's path.

export function reportLink(
  cluster: string,
  { range, at }: { range?: Range; at?: number | undefined } = {},
): string {
  const query = new URLSearchParams({ cluster });
  if (at !== undefined) query.set('at', iso(at));
  if (range) query.set('range', range);
  return `report?${query.toString()}`;
}

export function incidentLink(cluster: string, id: number): string {
  return `incident?${new URLSearchParams({ cluster, id: String(id) }).toString()}`;
}

export function planLink(cluster: string): string {
  return `plan?${new URLSearchParams({ cluster }).toString()}`;
}

/** What is undefined is left out. */
export function queryOf(parameters: Record<string, string | undefined>): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) query.set(name, value);
  return query.size > 0 ? `?${query.toString()}` : '';
}

/** With `at`, the playbook is filled in from the report of that time. */
export function playbookLink(id: string, cluster?: ClusterReport, finding?: Finding, at?: string): string {
  const about = cluster && finding && aboutOf(cluster, finding);
  return `playbooks/${encodeURIComponent(id)}${queryOf({ cluster: cluster?.name, ...about, at })}`;
}

export function pastPlaybookLink(id: string, cluster?: ClusterReport, finding?: Finding): string {
  return playbookLink(id, cluster, finding, cluster?.observedAt);
}

/** An element's ID that stays the same from one refresh to the next, whatever characters the names hold. */
export function anchor(kind: string, ...names: string[]): string {
  return `${kind}-${createHash('sha256').update(names.join('\0')).digest('hex').slice(0, 10)}`;
}
