import type { Line } from '../../../parse/reader.ts';
import { logHead } from '../../../parse/unwrap/wrappers.ts';
import { fromFields, fromRow, health, type Cells, type MemberRecord } from './etcdctl-records.ts';

const titles = (text: string): string[] => text.split(' ');

/** By the number of columns, which follows etcdctl's version: 3.3, then 3.4 and 3.5, then 3.6. */
const statusColumns = [
  titles('ENDPOINT ID VERSION DBSIZE ISLEADER RAFTTERM RAFTINDEX'),
  titles('ENDPOINT ID VERSION DBSIZE ISLEADER ISLEARNER RAFTTERM RAFTINDEX RAFTAPPLIEDINDEX ERRORS'),
  titles(
    'ENDPOINT ID VERSION STORAGEVERSION DBSIZE INUSE PERCENT QUOTA ISLEADER ISLEARNER RAFTTERM RAFTINDEX RAFTAPPLIEDINDEX ERRORS',
  ),
] as const;
const memberColumns = titles('ID STATUS NAME PEERADDRS CLIENTADDRS ISLEARNER');

const noStatus = /^Failed to get the status of endpoint (?<endpoint>\S+) \((?<failure>.*)\)$/;
const healthy = /^(?<ENDPOINT>\S+) is healthy: successfully committed proposal: took = (?<TOOK>\S+s)$/;
const unhealthy = /^(?<ENDPOINT>\S+) is unhealthy: failed to commit proposal: (?<ERROR>.*)$/;

/** The simple format has no header, and grep drops a table's. */
function guessColumns(cells: string[]): readonly string[] | null {
  if (/^(?:un)?started$/.test(cells[1] ?? '')) return memberColumns;
  if (!/^\S+:\d+$/.test(cells[0] ?? '') || !/^\d\.\d+\.\d/.test(cells[2] ?? '')) return null;
  if (!cells[3]?.endsWith('B')) return cells[4]?.endsWith('B') ? statusColumns[2] : null;
  return /^\d+$/.test(cells[5] ?? '') ? statusColumns[0] : statusColumns[1];
}

/** Reads etcdctl's table, simple and fields formats, line by line, within one block. */
export class EtcdctlLines {
  readonly #found: (record: MemberRecord, line: Line) => void;
  #columns: readonly string[] | null = null;
  #lastRow: MemberRecord | null = null;
  #fields: { cells: Cells; line: Line } | null = null;

  constructor(found: (record: MemberRecord, line: Line) => void) {
    this.#found = found;
  }

  read(line: Line): boolean {
    const text = line.text.trim();
    if (text.length > 2000) return false;
    const { key, value = '' } = /^"(?<key>\w+)" : (?<value>.*)/.exec(text)?.groups ?? {};
    if (key) return this.#field(key.toUpperCase(), value, line);
    this.end();
    if (/^[|│]/.test(text)) return this.#tableRow(text, line);
    if (/^[+┌├└][-+─┬┼┴┐┤┘]{20,}$/.test(text)) return this.#columns !== null;
    if (text !== '') this.#columns = this.#lastRow = null;
    if (logHead.test(text)) return false;
    return this.#sentence(text, line) || (/, |\t/.test(text) && this.#simpleRow(text, line));
  }

  end(): void {
    const record = this.#fields && fromFields(this.#fields.cells);
    if (record && this.#fields) this.#found(record, this.#fields.line);
    this.#fields = null;
  }

  #field(key: string, value: string, line: Line): boolean {
    if (!/^(?:\w*ID|ENDPOINT)$/.test(key) && !this.#fields) return false;
    // Blank lines separate the members, but a paste may have lost them.
    if (/^(?:CLUSTERID|ID|ENDPOINT)$/.test(key) && this.#fields?.cells[key] !== undefined) this.end();
    this.#fields ??= { cells: {}, line };
    if (!line.cut || /^(?:".*"|\[.*\]|true|false)$/.test(value))
      this.#fields.cells[key] ??= value.replace(/^"|"$/g, '');
    return true;
  }

  #tableRow(text: string, line: Line): boolean {
    // What follows the last border is nothing, or a cell that was cut.
    const cells = text
      .split(/[|│]/)
      .slice(1, -1)
      .map((cell) => cell.trim());
    const header = cells.map((cell) => cell.toUpperCase().replaceAll(' ', ''));
    const isOfEndpoints =
      header[0] === 'ENDPOINT' && (header.includes('DBSIZE') || header.includes('HEALTH'));
    if (isOfEndpoints || header.includes('PEERADDRS')) {
      this.#columns = header;
      return true;
    }
    if (cells[0] === '' && this.#lastRow) {
      this.#lastRow.errors = `${this.#lastRow.errors ?? ''} ${cells.join(' ').trim()}`.slice(0, 2000);
      return true;
    }
    return this.#row(this.#columns ?? guessColumns(cells), cells, line);
  }

  #simpleRow(text: string, line: Line): boolean {
    const cells = text.split(/,(?: |$)|\t/).map((cell) => cell.trim());
    if (line.cut && !text.endsWith('false')) cells.pop();
    const columns = guessColumns(cells);
    // Several errors are separated by commas too.
    const errors = columns?.indexOf('ERRORS') ?? -1;
    if (errors >= 0 && cells.length > errors) cells.splice(errors, Infinity, cells.slice(errors).join(' '));
    return this.#row(columns, cells, line);
  }

  #row(columns: readonly string[] | null, cells: string[], line: Line): boolean {
    this.#lastRow =
      columns && fromRow(Object.fromEntries(columns.map((title, index) => [title, cells[index]])));
    if (this.#lastRow) this.#found(this.#lastRow, line);
    return this.#lastRow !== null;
  }

  #sentence(text: string, line: Line): boolean {
    const { endpoint, failure } = noStatus.exec(text)?.groups ?? {};
    const cells = (healthy.exec(text) ?? unhealthy.exec(text))?.groups;
    if (endpoint) this.#found({ from: 'status', endpoint, failure }, line);
    else if (cells) this.#found(health({ ...cells, HEALTH: String(cells.ERROR === undefined) }), line);
    return (endpoint ?? cells) !== undefined;
  }
}
