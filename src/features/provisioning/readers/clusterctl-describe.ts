import { printable } from '../../../core/format.ts';
import { redactProvisioning } from '../../../core/redact.ts';
import { parseHeader } from '../../../parse/kubectl-table.ts';
import type { Line } from '../../../parse/reader.ts';
import { parseGoDuration } from '../../../parse/times.ts';
import type { CapiCondition, CapiObject } from '../observations.ts';
import { bareObject } from './capi-object.ts';

const maxRows = 20_000;

// Cells are told apart by their form, not their position: many are blank, and pastes lose their alignment.
const treePrefix = /^[\s│├└─]*/;
const objectName =
  /^(?<deleted>!! DELETED !! )?(?:(?<part>\w+) - )?(?<kind>[A-Z]\w+)(?:\/| (?:(?<namespace>[a-z\d-]+)\/))(?<name>[a-z\d][\w.-]*)(?:, (?:v\S+)?)?(?=\s|$)/;
const groupName = /^(?<count>\d+) Machines\.\.\./;
const cells =
  /^\s*(?:(?<current>\d+)\/(?<desired>\d+)\s+)?(?:\d+\s+){0,4}(?:(?<named>\w+): )?(?<status>True|False|Unknown)\s+(?:(?:Error|Warning|Info)\s+)?(?:(?<reason>[A-Z]\w*(?: @ \S+)?)\s+)?(?<age>(?:\d+[smhdy])+)(?:\s+(?<text>.*))?$/;

interface Row {
  depth: number;
  object: CapiObject;
}

export function isDescribeHeader(text: string): boolean {
  return parseHeader(text, ['NAME', 'READY', 'REASON', 'SINCE', 'MESSAGE']) !== null;
}

/** The tree below one header of `clusterctl describe cluster`, in either set of columns. */
export class DescribeTree {
  readonly #rows: Row[] = [];
  readonly #messageColumn: number;
  readonly #path: Row[] = [];
  /** The newest condition, whose message may go on in the next rows. */
  #open: { condition: CapiCondition; text: string } | null = null;

  constructor(header: string) {
    this.#messageColumn = header.toUpperCase().indexOf('MESSAGE');
  }

  /** False if the line is no part of the tree. */
  add(line: Line, cite: string): boolean {
    const prefix = treePrefix.exec(line.text)?.[0] ?? '';
    // Old releases print the Cluster without its kind.
    const rest = line.text.slice(prefix.length).replace(/^\//, this.#rows.length === 0 ? 'Cluster/' : '/');
    const branches = /[├└]/.test(prefix);
    if (rest === '' || this.#rows.length >= maxRows) return prefix !== '';
    if (!branches && this.#rows.length > 0) return this.#continues(prefix, rest);
    while ((this.#path.at(-1)?.depth ?? -1) >= prefix.length) this.#path.pop();
    const row = this.#rowOf(rest, cite, prefix.length);
    if (!row && !branches) return false;
    this.#close();
    // Otherwise a heading such as `Workers`, or a condition that --show-conditions lists below its object.
    const [word = ''] = /^\S+/.exec(rest) ?? [];
    const found = cells.exec(rest.slice(row?.length ?? word.length))?.groups;
    const object = row?.object ?? this.#rows.at(-1)?.object;
    if (!found || !object || (line.cut && found.text === undefined)) return true;
    const { current, desired, named, status = '', reason, age = '', text = '' } = found;
    if (desired !== undefined) Object.assign(object, { current: Number(current), desired: Number(desired) });
    const type = row ? (named ?? 'Ready') : printable(word);
    const ageMs = parseGoDuration(age);
    const condition = {
      type,
      status,
      reason: reason ? redactProvisioning(reason) : null,
      message: null,
      since: null,
      ageMs,
      list: null,
    };
    if (object.conditions.length < 64) object.conditions.push(condition);
    object.paused ||= type === 'Paused' && status === 'True';
    // A group's message only names some of its Machines.
    this.#open = { condition, text: text.startsWith('See ') ? '' : text };
    return true;
  }

  finish(): CapiObject[] {
    this.#close();
    return this.#rows.map(({ object }) => object);
  }

  #close(): void {
    if (this.#open) this.#open.condition.message = redactProvisioning(this.#open.text) || null;
    this.#open = null;
  }

  #continues(prefix: string, rest: string): boolean {
    const inColumn =
      prefix.length >= this.#messageColumn - 2 || prefix.includes('│') || rest.startsWith('* ');
    if (inColumn && this.#open && this.#open.text.length < 8000) this.#open.text += ` ${rest}`;
    return inColumn;
  }

  #rowOf(text: string, cite: string, depth: number): { object: CapiObject; length: number } | null {
    const group = groupName.exec(text);
    const single = objectName.exec(text);
    const [whole] = group ?? single ?? [];
    if (whole === undefined) return null;
    const { deleted, part, kind = 'Machine', namespace = null, name = '' } = single?.groups ?? {};
    const root = this.#rows[0]?.object;
    const example = /\sSee (?<name>[\w.-]+)/.exec(text)?.groups?.name ?? 'group';
    const object = bareObject(
      { kind, namespace: namespace ?? root?.namespace ?? null, name: group ? example : name },
      cite,
    );
    const parent = this.#path.at(-1)?.object;
    object.owner = parent ? { kind: parent.kind, namespace: parent.namespace, name: parent.name } : null;
    object.cluster = root?.name ?? name;
    object.deleting = deleted !== undefined;
    const ref = { kind, namespace: object.namespace, name, group: null };
    if (parent && part?.endsWith('Infrastructure')) parent.infrastructure = ref;
    if (parent && part === 'BootstrapConfig') parent.bootstrap = ref;
    if (parent && part === 'ControlPlane') parent.controlPlane = ref;
    if (group) object.current = Number(group.groups?.count);
    const row = { depth, object };
    this.#rows.push(row);
    this.#path.push(row);
    return { object, length: whole.length };
  }
}
