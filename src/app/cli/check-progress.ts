import { printable } from '../../core/format.ts';
import { isBad } from '../../core/health.ts';
import type { ClusterReport } from '../../core/report.ts';

const mostLines = 8;

/** What was seen, and no cause: with half of the evidence, that could be the wrong one. One line for each subject. */
function troublesOf({ outcomes, notMeasured }: ClusterReport): [key: string, text: string][] {
  const silent = notMeasured.filter(({ reason }) => ['timeout', 'refused', 'unreachable'].includes(reason));
  return [
    ...outcomes
      .filter(isBad)
      .map(({ part, subject, detail }): [string, string] => [`${part} ${subject}`, detail]),
    ...silent.flatMap(({ source, subjects, detail }) =>
      subjects.map((subject): [string, string] => [subject, `${subject}: ${detail} (${source})`]),
    ),
  ];
}

/** Tells someone at a terminal what is wrong as soon as it is seen, while `check` goes on. */
export function progressPrinter(
  withName: boolean,
  write = (line: string): unknown => process.stderr.write(line),
): (report: ClusterReport) => void {
  const shown = new Set<string>();
  return (report) => {
    for (const [key, text] of troublesOf(report)) {
      if (shown.has(key) || shown.size >= mostLines) continue;
      shown.add(key);
      write(`${printable(`  So far${withName ? `, in ${report.name}` : ''}: ${text}`)}\n`);
    }
  };
}
