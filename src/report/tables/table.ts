import type { ClusterReport, Severity } from '../../diagnosis/report.ts';
import type { Tone } from '../words.ts';

/** Null is "not measured", and is shown as that. */
export type Cell = string | null | { text: string; tone: Tone };

/** What both the terminal and the page draw. The first cell of a row names it. */
export interface Table {
  head: string[];
  rows: Cell[][];
}

/** For a cell that has no meaning, as against one that was not measured. */
export const notApplicable = '–';

/**
 * Marks a value when one of the findings `ids` concerns all of `hosts`. The diagnosis decides what is bad:
 * the report applies no limits of its own.
 */
export function flagged(text: string | null, cluster: ClusterReport, ids: string[], hosts: string[]): Cell {
  const severities = cluster.findings
    .filter((finding) => ids.includes(finding.id) && finding.cleanRounds === 0)
    .filter((finding) => hosts.every((host) => finding.subject === host || finding.hosts.includes(host)))
    .map(({ severity }) => severity);
  const worst: Severity[] = ['critical', 'warning', 'info'];
  const tone = worst.find((severity) => severities.includes(severity));
  return text !== null && tone ? { text, tone } : text;
}
