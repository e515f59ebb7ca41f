import { styleText } from 'node:util';
import widthOf from 'fast-string-width';
import { wrapAnsi } from 'fast-wrap-ansi';
import align from 'text-table';
import { printable } from '../../../core/format.ts';
import type { Cell, Table } from '../../../core/table.ts';
import type { Tone } from '../../../core/words.ts';

// Every helper takes plain text and makes it printable, so nothing from a cluster can steer the terminal.
// Do not hand one helper's result to another.

export const width = 80;

export type Style = Tone | 'bold' | 'dim';

const formats = {
  ok: 'green',
  info: 'cyan',
  warning: 'yellow',
  critical: 'red',
  unknown: 'magenta',
  bold: 'bold',
  dim: 'dim',
} as const;

/** Node leaves the colour out for a pipe, NO_COLOR or a dumb terminal. */
export function paint(style: Style | undefined, text: string): string {
  return style ? styleText(formats[style], printable(text), { stream: process.stdout }) : printable(text);
}

export interface WrapOptions {
  indent?: number;
  /** ASCII that leads the first line, such as '- ' or 'Next: '. Later lines start below its end. */
  label?: string;
  labelStyle?: Style;
  style?: Style;
}

/** Lines of at most 80 columns, or none for no text. Not for a command that must be pasted. */
export function wrap(
  text: string,
  { indent = 0, label = '', labelStyle, style }: WrapOptions = {},
): string[] {
  if (text === '' && label === '') return [];
  const margin = indent + label.length;
  return fold(text, width - margin).map(
    (line, index) =>
      (index === 0 ? ' '.repeat(indent) + paint(labelStyle, label) : ' '.repeat(margin)) + paint(style, line),
  );
}

export function bullets(items: readonly string[], indent = 2): string[] {
  return items.flatMap((item) => wrap(item, { indent, label: '- ' }));
}

const noBreak = '\u00a0';

function fold(text: string, columns: number): string[] {
  const safe = printable(text);
  if (widthOf(safe) <= columns) return [safe];
  // A `command` stays on one line where it can, so that it can be copied.
  const glued = safe.replace(/`[^`]+`/g, (code) =>
    code.length < columns ? code.replaceAll(' ', noBreak) : code,
  );
  return wrapAnsi(glued, columns, { hard: true }).replaceAll(noBreak, ' ').split('\n');
}

/** A titled block, or nothing if it has no lines. */
export function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ['', paint('bold', title), ...lines];
}

const signs: Record<Tone, string> = { ok: '', info: '', unknown: '', warning: ' !', critical: ' !!' };

function plain(cell: Cell): { text: string; style?: Style } {
  if (cell === null) return { text: 'not measured', style: 'dim' };
  return typeof cell === 'string' ? { text: cell } : { text: cell.text + signs[cell.tone], style: cell.tone };
}

const gap = '  ';

/** Indented by two, within 80 columns: the widest columns wrap. Nothing if there are no rows. */
export function table({ head, rows }: Table): string[] {
  if (rows.length === 0) return [];
  const cells = [head.map((text) => ({ text, style: 'dim' as const })), ...rows.map((row) => row.map(plain))];
  const natural = head.map((_, column) =>
    Math.max(...cells.map((row) => widthOf(printable(row[column]?.text ?? '')))),
  );
  const total = (limit: number): number =>
    natural.reduce((sum, own) => sum + gap.length + Math.min(own, limit), 0);
  let limit = width;
  while (limit > 2 && total(limit) > width) limit -= 1;

  const lines = cells.flatMap((row) => {
    const folded = row.map(({ text, style }) => fold(text, limit).map((line) => line && paint(style, line)));
    const height = Math.max(...folded.map((parts) => parts.length));
    return Array.from({ length: height }, (_, line) => ['', ...folded.map((parts) => parts[line] ?? '')]);
  });
  return align(lines, { hsep: gap, stringLength: widthOf }).split('\n');
}
