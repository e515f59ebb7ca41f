export interface Column {
  /** In capitals, as kubectl prints it: `NAME`, `NOMINATED NODE`. */
  name: string;
  start: number;
}

export type Row = Record<string, string | undefined>;

const twoWords =
  /(?:NOMINATED NODE|READINESS GATES|LAST SEEN|FIRST SEEN|UP TO DATE|NODE NAME|CP [A-Z-]+|W [A-Z-]+)(?!\S)|\S+/g;

/** The columns of a header line that has all of `required`, or null. */
export function parseHeader(text: string, required: readonly string[]): Column[] | null {
  if (text.length > 1000 || !/^\s*name/i.test(text)) return null;
  const columns = [...text.toUpperCase().matchAll(twoWords)].map(({ 0: name, index }) => ({
    name,
    start: index,
  }));
  return required.every((name) => columns.some((column) => column.name === name)) ? columns : null;
}

/** The words of a row, with `37 (25m ago)` as one. For rows whose header grep has dropped. */
function splitRow(text: string): string[] {
  return text.match(/\d+ \(\S+ ago\)|\S+/g) ?? [];
}

/**
 * A row's cells by column name; a blank or `<none>` cell is absent. Works by position while the paste is still
 * aligned, and by counting cells once a chat or an editor has squeezed the spaces. Null if neither fits.
 */
export function parseRow(columns: readonly Column[], text: string): Row | null {
  if (text.trim() === '') return null;
  const fitting = (cells: string[]): string[] | null => (cells.length === columns.length ? cells : null);
  const cells =
    fitting(text.trim().split(/\t+| {2,}/)) ?? byPosition(columns, text) ?? fitting(splitRow(text));
  if (!cells) return null;
  const named = columns.map(({ name }, index) => [name, cells[index] ?? ''] as const);
  return Object.fromEntries(named.filter(([, cell]) => cell !== '' && cell !== '<none>'));
}

function byPosition(columns: readonly Column[], text: string): string[] | null {
  const aligned = columns.every(({ start }) => text.slice(Math.max(0, start - 2), start).trim() === '');
  return aligned
    ? columns.map(({ start }, index) => text.slice(start, columns[index + 1]?.start).trim())
    : null;
}
