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
const objectName = new RegExp(
  String.raw`^(?<deleted>!! DELETED !! )?(?:(?<part>\w+) - )?(?<kind>[A-Z]\w+)` +
    String.raw`(?:/| (?<namespace>[a-z\d-]+)/)(?<name>[a-z\d][\w.-]*)(?:, (?:v\S+)?)?(?=\s|$)`,
);
const groupName = /^(?<count>\d+) Machines\.\.\./;
const replicaCells = String.raw`(?:(?<current>\d+)/(?<desired>\d+)\s+)?(?:\d+\s+){0,4}`;
const statusCells = String.raw`(?:(?<named>\w+): )?(?<status>True|False|Unknown)\s+(?:(?:Error|Warning|Info)\s+)?`;
const reasonCells = String.raw`(?:(?<reason>[A-Z]\w*(?: @ \S+)?)\s+)?(?<age>(?:\d+[smhdy])+)(?:\s+(?<text>.*))?`;
const cells = new RegExp(String.raw`^\s*${replicaCells}${statusCells}${reasonCells}$`);

type Groups = Record<string, string | undefined>;

interface Row {
  depth: number;
  object: CapiObject;
}

function conditionOf(
  { named = 'Ready', status = '', reason, age = '' }: Groups,
  type = named,
): CapiCondition {
  const safeReason = reason ? redactProvisioning(reason) : null;
  return {
    type,
    status,
    reason: safeReason,
    message: null,
    since: null,
    ageMs: parseGoDuration(age),
    list: null,
  };
}

/** `part` is what clusterctl calls the child, such as `MachineInfrastructure`. */
function attach(child: CapiObject, parent: CapiObject, part = ''): void {
  child.owner = { kind: parent.kind, namespace: parent.namespace, name: parent.name };
  const ref = { kind: child.kind, namespace: child.namespace, name: child.name, group: null };
  if (part.endsWith('Infrastructure')) parent.infrastructure = ref;
  if (part === 'BootstrapConfig') parent.bootstrap = ref;
  if (part === 'ControlPlane') parent.controlPlane = ref;
}

/** The object that a row names, or one that stands for a group of alike Machines. `length` is that of its name. */
function namedIn(
  text: string,
  cite: string,
): { object: CapiObject; part?: string | undefined; length: number } | null {
  const group = groupName.exec(text);
  if (group) {
    const name = /\sSee (?<name>[\w.-]+)/.exec(text)?.groups?.name ?? 'group';
    const machine = bareObject({ kind: 'Machine', namespace: null, name }, cite);
    return { object: { ...machine, current: Number(group.groups?.count) }, length: group[0].length };
  }
  const single = objectName.exec(text);
  if (!single) return null;
  const { deleted, part, kind = '', namespace = null, name = '' } = { ...single.groups };
  const object = { ...bareObject({ kind, namespace, name }, cite), deleting: deleted !== undefined };
  return { object, part, length: single[0].length };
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
    const named = namedIn(rest, cite);
    if (!named && !branches) return false;
    this.#close();
    if (named) this.#addRow(named.object, named.part, prefix.length);
    // Otherwise a heading such as `Workers`, or a condition that --show-conditions lists below its object.
    const word = rest.replace(/\s.*/s, '');
    if (named) this.#addCells(rest.slice(named.length), line.cut);
    else this.#addCells(rest.slice(word.length), line.cut, printable(word));
    return true;
  }

  #addRow(object: CapiObject, part: string | undefined, depth: number): void {
    const root = this.#rows[0]?.object ?? object;
    object.namespace ??= root.namespace;
    object.cluster = root.name;
    const parent = this.#path.at(-1);
    if (parent) attach(object, parent.object, part);
    this.#rows.push({ depth, object });
    this.#path.push({ depth, object });
  }

  /** They belong to the newest object. `listedType` is given where the row is that of a condition. */
  #addCells(text: string, cut: boolean, listedType?: string): void {
    const found: Groups | undefined = cells.exec(text)?.groups;
    const object = this.#rows.at(-1)?.object;
    if (!found || !object || (cut && found.text === undefined)) return;
    const { current, desired, text: message = '' } = found;
    if (desired !== undefined) Object.assign(object, { current: Number(current), desired: Number(desired) });
    const condition = conditionOf(found, listedType);
    if (object.conditions.length < 64) object.conditions.push(condition);
    object.paused ||= condition.type === 'Paused' && condition.status === 'True';
    // A group's message only names some of its Machines.
    this.#open = { condition, text: message.startsWith('See ') ? '' : message };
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
}
