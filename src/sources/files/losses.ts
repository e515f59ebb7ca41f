import { plural } from '../../core/format.ts';
import type { ClusterReport } from '../../core/report.ts';

/** The fault may be in the part that was lost, so such a report is never OK, and its headline says what is missing. */
export function withLosses(report: ClusterReport): ClusterReport {
  const [first, ...others] = (report.inputs ?? []).filter(({ lost }) => lost !== undefined);
  if (!first) return report;
  const more =
    others.length > 0 ? ` ${plural(others.length, 'more file')} could not be read in full either.` : '';
  const loss = `${first.file} could not be read in full: ${first.lost}.${more}`;
  if (report.status !== 'ok') return { ...report, headline: `${report.headline} ${loss}` };
  return { ...report, status: 'unknown', headline: `${loss} No fault was found in what could be read.` };
}
