import { number, plural } from '../../core/format.ts';
import { sum } from '../../core/numbers.ts';
import type { ClusterReport, InputUse } from '../../core/report.ts';
import type { Cell } from '../../core/table.ts';
import type { Section } from '../../core/view.ts';

/** Past this many, files of one kind share a row. */
const shownFiles = 8;
const shownNotes = 5;

function rowOf(uses: InputUse[]): Cell[] {
  const [{ file, takenFor } = { file: '', takenFor: [] }] = uses;
  const [used, lines] = [sum(uses.map((use) => use.linesUsed)), sum(uses.map((use) => use.lines))];
  return [
    uses.length > 1 ? plural(uses.length, 'file') : file,
    kindsOf({ takenFor }) || { text: 'not understood', tone: 'unknown' },
    `${number(used)} of ${number(lines)}`,
  ];
}

function kindsOf({ takenFor }: Pick<InputUse, 'takenFor'>): string {
  return takenFor.filter((kind) => kind !== 'log lines' || takenFor.length === 1).join(', ');
}

/** What `analyze` took each file for. Of an archive it gives the kinds, and every file that was not read in full. */
export function inputsSection({ inputs = [] }: ClusterReport): Section {
  const sorted = inputs.toSorted((a, b) => Math.sign(b.linesUsed) - Math.sign(a.linesUsed));
  const isLong = inputs.length > shownFiles;
  const kinds = [...new Set(sorted.map(kindsOf))];
  const groups = isLong
    ? kinds.map((kind) => sorted.filter((use) => kindsOf(use) === kind))
    : sorted.map((use) => [use]);
  const notesOf = (uses: InputUse[]): string[] =>
    uses.flatMap(({ file, notes }) => notes.map((note) => `${file}: ${note}.`));
  const others = notesOf(sorted.filter(({ lost, linesUsed }) => !lost && (linesUsed > 0 || !isLong)));
  const bullets = [
    ...notesOf(sorted.filter(({ lost }) => lost)),
    ...(isLong
      ? [
          ...others.slice(0, shownNotes),
          `\`-o json\` lists all ${plural(inputs.length, 'file')}, with their notes.`,
        ]
      : others),
  ];
  const table = { head: ['File', 'Taken for', 'Lines used'], rows: groups.map(rowOf) };
  return { id: 'files', title: 'Files', blocks: [{ label: 'Files that were read', table }, { bullets }] };
}
