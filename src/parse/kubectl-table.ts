export interface Column {
  /** In capitals, as kubectl prints it: `NAME`, `NOMINATED NODE`. */
  name: string;
  start: number;
}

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
