import type { Section } from '../../core/view.ts';
import type { ClusterReport } from '../../core/report.ts';
import { number, plural } from '../../core/format.ts';
import type { Table } from '../../core/table.ts';

const shownFiles = 30;

/** What `analyze` took each file for. In a large folder, those that it understood come first. */
export function inputsSection({ inputs = [] }: ClusterReport): Section {
  const shown = inputs
    .toSorted((a, b) => Math.sign(b.linesUsed) - Math.sign(a.linesUsed))
    .slice(0, shownFiles);
  const hidden = inputs.length - shown.length;
  const table: Table = {
    head: ['File', 'Taken for', 'Lines used'],
    rows: shown.map(({ file, takenFor, lines, linesUsed }) => [
      file,
      takenFor.length > 0 ? takenFor.join(', ') : { text: 'not understood', tone: 'unknown' },
      `${number(linesUsed)} of ${number(lines)}`,
    ]),
  };
  const bullets = [
    ...shown.flatMap(({ file, notes }) => notes.map((note) => `${file}: ${note}.`)),
    ...(hidden > 0 ? [`The JSON report lists ${plural(hidden, 'more file')}.`] : []),
  ];
  return { id: 'files', title: 'Files', blocks: [{ label: 'Files that were read', table }, { bullets }] };
}
