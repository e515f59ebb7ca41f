import { styleText } from 'node:util';
import Grid from 'cli-table3';
import wrapAnsi from 'wrap-ansi';
import { printable } from '../../text/format.ts';
import type { Cell, Table } from '../tables/table.ts';
import type { Tone } from '../words.ts';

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

function fold(text: string, columns: number): string[] {
  return wrapAnsi(printable(text), columns, { hard: true }).split('\n');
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

const gap = 2;
const borders =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle';
const noBorders = Object.fromEntries(borders.split(' ').map((name) => [name, '']));

/** Indented by two, within 80 columns: the widest columns wrap. Nothing if there are no rows. */
export function table({ head, rows }: Table): string[] {
  if (rows.length === 0) return [];
  const cells = [head.map((text) => ({ text, style: 'dim' as const })), ...rows.map((row) => row.map(plain))];
  const draw = (limit: number): string[] => {
    const grid = new Grid({
      chars: noBorders,
      style: { border: [], 'padding-left': gap, 'padding-right': 0 },
    });
    for (const row of cells) {
      grid.push(
        row.map(({ text, style }) =>
          fold(text, limit)
            .map((line) => paint(style, line))
            .join('\n'),
        ),
      );
    }
    const fits = grid.width <= width || limit === 1;
    return fits ? grid.toString().split('\n') : draw(Math.floor(limit * 0.85));
  };
  return draw(width).map((line) => line.trimEnd());
}
