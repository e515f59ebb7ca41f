import { printable } from '../../../core/format.ts';
import { highest, lowest } from '../../../core/numbers.ts';
import { redactProvisioning } from '../../../core/redact.ts';
import { parseLogEntry } from '../../../parse/log-entry.ts';
import type { LogEntry } from '../../../parse/log-entry.ts';
import type { Line } from '../../../parse/reader.ts';
import type { CapiError, CapiRef } from '../observations.ts';
import { refLabel } from '../rules/capi-objects.ts';
import { isCapiGroup } from './capi-object.ts';

const maxGroups = 500;
const maxFoldedLines = 50;
/** controller-runtime doubles its wait after each failure, up to this. */
const maxBackoffMs = 1_000_000;

const mayBeTheirs = /cluster\.x-k8s\.io|failed to clone /;
const cloneFailure = /failed to clone (?:bootstrap configuration|infrastructure)/;
const machineCreated = /^(?:Created machine \d|Machine (?:\S+ )?created)/;
// Two controllers that write one object at once: the loser just tries again.
const conflict = 'the object has been modified; please apply your changes';

function objectOf({ fields }: LogEntry): CapiRef | null {
  const kind = fields.get('controllerKind') ?? fields.get('reconciler kind');
  const [namespace, name] = [fields.get('namespace'), fields.get('name')];
  if (kind === undefined || name === undefined) return null;
  return { kind: printable(kind), namespace: namespace ? printable(namespace) : null, name: printable(name) };
}

function errorOf({ fields }: LogEntry): string {
  return fields.get('err') ?? fields.get('error') ?? '';
}

function isFromClusterApi(entry: LogEntry): boolean {
  const group = entry.fields.get('controllerGroup') ?? entry.fields.get('reconciler group') ?? '';
  return isCapiGroup(group) || cloneFailure.test(errorOf(entry));
}

/** Generated names and request IDs differ with every retry of one error. */
function shapeOf(message: string): string {
  return message.replace(/"[^"]*"|[\w.-]*\d[\w.-]*|-[a-z]{5}\b/g, '_');
}

/** The `Reconciler error` lines of Cluster API's controllers, grouped by object and error. */
export class CapiLog {
  firstAt: number | null = null;
  lastAt: number | null = null;
  readonly #clock: number;
  readonly #groups = new Map<string, CapiError>();
  readonly #createdAt = new Map<string, number>();
  #folded: { head: Line; cite: string | null; lines: string[] } | null = null;

  constructor(clock: number) {
    this.#clock = clock;
  }

  /** True if the line is from a Cluster API controller. */
  add(line: Line, cite: string | null): boolean {
    // klog prints a value that has line breaks between `err=<` and ` >`.
    if (line.text.endsWith('"Reconciler error" err=<')) {
      this.#folded = { head: line, cite, lines: [] };
      return false;
    }
    const folded = this.#folded;
    if (!folded) return this.#addEntry(line, cite);
    const end = /^\s*>? ?(?=controller=)/.exec(line.text);
    if (!end && folded.lines.push(line.text) < maxFoldedLines) return this.#addEntry(line, cite);
    this.#folded = null;
    const error = JSON.stringify(folded.lines.join(' '));
    const text = `${folded.head.text.slice(0, -1)}${error} ${line.text.slice(end?.[0].length)}`;
    return this.#addEntry({ ...folded.head, text, cut: line.cut }, folded.cite);
  }

  errors(): CapiError[] {
    const all = [...this.#groups.values()];
    // A line that was cut before it named its object adds nothing to one that was not.
    const named = new Set(all.filter(({ object }) => object).map(({ message }) => shapeOf(message)));
    return all
      .filter(({ object, message }) => object ?? !named.has(shapeOf(message)))
      .map((error) => ({ ...error, ended: this.#hadEnded(error) }));
  }

  #addEntry(line: Line, cite: string | null): boolean {
    if (!mayBeTheirs.test(line.text)) return false;
    const entry = parseLogEntry(line, this.#clock);
    if (!entry || !isFromClusterApi(entry)) return false;
    const { at, message } = entry;
    this.firstAt = lowest([this.firstAt, at]);
    this.lastAt = highest([this.lastAt, at]);
    const [object, error] = [objectOf(entry), errorOf(entry)];
    if (message.endsWith('Reconciler error') && error && !error.includes(conflict))
      this.#count(object, redactProvisioning(error), at, cite);
    else if (object && at !== null && machineCreated.test(message) && this.#createdAt.size < maxGroups * 10)
      this.#createdAt.set(refLabel(object), at);
    return true;
  }

  #count(object: CapiRef | null, message: string, at: number | null, cite: string | null): void {
    const key = `${object ? refLabel(object) : ''} ${shapeOf(message)}`;
    const known = this.#groups.get(key);
    const count = (known?.count ?? 0) + 1;
    const [firstAt, lastAt] = [lowest([known?.firstAt, at]), highest([known?.lastAt, at])];
    // Put last, so that the error that has been quiet the longest makes room.
    this.#groups.delete(key);
    this.#groups.set(key, { object, origin: 'log', message, count, firstAt, lastAt, ended: false, cite });
    const [oldest = ''] = this.#groups.keys();
    if (this.#groups.size > maxGroups) this.#groups.delete(oldest);
  }

  /** A Machine was created after all, or the log went on past the longest wait between two tries. */
  #hadEnded({ object, lastAt, message }: CapiError): boolean {
    if (lastAt === null || this.lastAt === null) return false;
    const createdAt =
      object && /clone|create/i.test(message) ? this.#createdAt.get(refLabel(object)) : undefined;
    return (createdAt ?? 0) > lastAt || this.lastAt - lastAt > maxBackoffMs * 1.1;
  }
}
