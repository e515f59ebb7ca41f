import { createHash } from 'node:crypto';
import type { Range } from '../../history/types.ts';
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

export function planLink(cluster: string): string {
  return `plan?${new URLSearchParams({ cluster }).toString()}`;
}

export function playbookLink(id: string): string {
  return `playbooks/${encodeURIComponent(id)}`;
}

/** An element's ID that stays the same from one refresh to the next, whatever characters the names hold. */
export function anchor(kind: string, ...names: string[]): string {
  return `${kind}-${createHash('sha256').update(names.join('\0')).digest('hex').slice(0, 10)}`;
}
