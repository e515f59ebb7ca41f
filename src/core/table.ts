import type { FindingId } from './rule.ts';
import type { ClusterReport, Finding, Severity } from './report.ts';
import type { Tone } from './words.ts';

/** Null is "not measured", and is shown as that. */
export type Cell = string | null | { text: string; tone: Tone };

/** What both the terminal and the page draw. The first cell of a row names it. */
export interface Table {
  head: string[];
  /** A row of one cell heads the rows below it. */
  rows: Cell[][];
  notes?: string[];
  /** A column for each master, so the terminal may go on below where they do not fit. */
  byMaster?: true;
}

/** For a cell that has no meaning, as against one that was not measured. */
export const notApplicable = '–';

/** Marks a value if one of the findings `ids` concerns its place: one master, or the path between two. */
export function flagged(
  text: string | null,
  cluster: ClusterReport,
  ids: FindingId[],
  place: string[],
): Cell {
  const concerns = ({ subject, hosts }: Finding): boolean => {
    if (subject === cluster.name) return true;
    return hosts.length > 1 ? place.every((host) => hosts.includes(host)) : place.includes(subject);
  };
  const severities = cluster.findings
    .filter(
      (finding) => ids.includes(finding.id as FindingId) && finding.cleanRounds === 0 && concerns(finding),
    )
    .map(({ severity }) => severity);
  const worst: Severity[] = ['critical', 'warning', 'info'];
  const tone = worst.find((severity) => severities.includes(severity));
  return text !== null && tone ? { text, tone } : text;
}
