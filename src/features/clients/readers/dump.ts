import { highest } from '../../../core/numbers.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import { Latest } from '../../../parse/latest.ts';
import { cite } from '../../../parse/reader.ts';
import type { Claim, Line, Note, Reader } from '../../../parse/reader.ts';
import { parseTime } from '../../../parse/times.ts';
import { emptyFlow, heaviest, resourceOf, unnamed } from '../flows.ts';
import type { Flow } from '../observations.ts';

export const dumpPath = '/debug/api_priority_and_fairness/dump_requests';

interface Row extends Pick<Flow, 'user' | 'verb' | 'resource' | 'level' | 'seats'> {
  arrivedAt: number;
  /** Null while it waits. */
  startedAt: number | null;
}

const rowHead = /^\s*[\w.:-]+,\s+[\w.:-]+,\s+-?\d+,\s+-?\d+,\s/;
const levelRow =
  /^\s*(?<level>[\w.:-]+),\s+\d+,\s+(?:true|false),\s+(?:true|false),\s+(?<waiting>\d+),\s+(?<running>\d+)\b/;
const header = /^\s*PriorityLevelName,\s+(?<second>FlowSchemaName|ActiveQueues),/;
const stamp = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const apiVersion = /^(?:[\w.-]+\/)?v\d\w*$/;
/** These tell their flows apart by namespace, so without the details the user is not in the row. */
const byNamespace = /^(?:kube-controller-manager|kube-scheduler|kube-system-service-accounts)$/;
const maxFlows = 5000;

type Request = Pick<Flow, 'user' | 'verb' | 'resource'>;

/** The columns that `includeRequestDetails` adds. `rest` holds the cells of `text`. */
function detailsOf(rest: string[], text: string): Request | null {
  const path = rest.findIndex((cell, index) => index > 1 && cell.startsWith('/'));
  if (path < 0) return null;
  const version = rest.findLastIndex((cell, index) => index >= path + 3 && apiVersion.test(cell));
  const [resource = '', subresource = ''] = version < 0 ? [] : rest.slice(version + 1);
  // A row that was cut off has no resource, though its path is that of one.
  const cut = rest.length < path + 5;
  return {
    user: /,\s+(?<user>\S.*?),\s+[a-z]+,\s+\//.exec(text)?.groups?.user ?? '',
    verb: rest[path - 1] ?? '',
    resource: cut ? '' : resourceOf(resource, subresource, rest[path] ?? ''),
  };
}

/** Takes the columns for seats and for the start time off the front, where this version has them. */
function takeProgress(rest: string[]): Pick<Row, 'seats' | 'startedAt'> {
  const [initial = 1, final = 0] = /^\d+$/.test(rest[0] ?? '') ? rest.splice(0, 3).map(Number) : [];
  const startedAt = stamp.test(rest[0] ?? '') ? parseTime(rest.shift() ?? '') : null;
  return { startedAt, seats: Math.max(initial, final) || 1 };
}

/** By the shape of its cells: the columns differ between versions, and a user's name may hold commas. */
function rowOf(text: string): Row | null {
  if (!rowHead.test(text)) return null;
  const untrimmed = text.split(',');
  const cells = untrimmed.map((cell) => cell.trim());
  const arrival = cells.findIndex((cell, index) => index > 4 && stamp.test(cell));
  const arrivedAt = parseTime(cells[arrival] ?? '');
  if (arrivedAt === null) return null;
  const [level = '', schema = ''] = cells;
  const rest = cells.slice(arrival + 1);
  const progress = takeProgress(rest);
  const details = detailsOf(rest, `,${untrimmed.slice(cells.length - rest.length).join(',')}`);
  const user = byNamespace.test(schema) ? '' : cells.slice(4, arrival).join(',');
  return { ...unnamed, user, ...details, level, arrivedAt, ...progress };
}

interface Sums extends Flow {
  running: number;
  runningMs: number;
}

/** Any number of dumps of one API server, each of which is one instant. */
export class Dumps {
  lastAt: number | null = null;
  #samples = 0;
  #rows: Row[] = [];
  readonly #flows = new Map<string, Sums>();
  #levelSamples = 0;
  readonly #levels = new Map<string, Flow>();

  add(text: string): boolean {
    const row = rowOf(text);
    if (row) {
      if (this.#rows.length < 100_000) this.#rows.push(row);
      return true;
    }
    const { second } = header.exec(text)?.groups ?? {};
    if (second === 'ActiveQueues') this.#levelSamples++;
    else if (second) {
      this.#close();
      this.#samples++;
    }
    return second !== undefined || this.#addLevel(text);
  }

  value(): Value<'apiserver-clients'> {
    this.#close();
    const named = this.#flows.size > 0 || this.#levels.size === 0;
    // A grep leaves out the header.
    const samples = Math.max(1, named ? this.#samples : this.#levelSamples);
    const flows = named
      ? [...this.#flows.values()].map(({ running, runningMs, ...flow }) => ({
          ...flow,
          runningMs: running > 0 ? runningMs / running : null,
        }))
      : [...this.#levels.values()].filter(({ seats, waiting }) => seats + waiting > 0);
    const averaged = flows.map((it) => ({ ...it, seats: it.seats / samples, waiting: it.waiting / samples }));
    return { samples, flows: heaviest(averaged) };
  }

  #addLevel(text: string): boolean {
    const { level, waiting, running } = levelRow.exec(text)?.groups ?? {};
    if (level === undefined) return false;
    const flow = this.#levels.get(level) ?? emptyFlow({ ...unnamed, level });
    if (this.#levels.size < maxFlows) this.#levels.set(flow.level, flow);
    flow.seats += Number(running);
    flow.waiting += Number(waiting);
    return true;
  }

  #close(): void {
    const rows = this.#rows.splice(0);
    // The request for the dump is in it, and so gives the time by the server's own clock.
    const now = rows.reduce((at, row) => Math.max(at, row.arrivedAt, row.startedAt ?? 0), 0);
    if (now > 0) this.lastAt = Math.max(now, this.lastAt ?? 0);
    for (const row of rows.filter(({ resource }) => resource !== '/debug')) {
      const key = [row.user, row.verb, row.resource, row.level].join('\0');
      const flow = this.#flows.get(key) ?? { ...emptyFlow(row), running: 0, runningMs: 0 };
      if (this.#flows.size < maxFlows) this.#flows.set(key, flow);
      flow.longestWaitMs = Math.max(flow.longestWaitMs, (row.startedAt ?? now) - row.arrivedAt);
      if (row.startedAt === null) flow.waiting++;
      else {
        flow.seats += row.seats;
        flow.running++;
        flow.runningMs += now - row.startedAt;
      }
    }
  }
}

export const dumpReader: Reader = {
  understands: "an API server's priority-and-fairness dump",
  start: () => {
    const servers = new Latest<{ subject: string; first: Line; dumps: Dumps }>();
    const notes: Note[] = [];
    return {
      line: (line): Claim => {
        const { text, host, block } = line;
        if (!rowHead.test(text) && !header.test(text) && !levelRow.test(text)) return undefined;
        const subject = host ?? block.file;
        const server = servers.get(subject) ?? { subject, first: line, dumps: new Dumps() };
        if (!server.dumps.add(text)) return undefined;
        servers.set(subject, server);
        return 'priority-and-fairness dump';
      },
      lastAt: () => highest(servers.all().map(({ dumps }) => dumps.lastAt)),
      finish: ({ now }) =>
        servers.all().map(({ subject, first, dumps }): Observation => {
          const value = dumps.value();
          if (value.flows.length > 0 && value.flows.every(({ verb }) => verb === '')) {
            const text = `\`kubectl get --raw='${dumpPath}?includeRequestDetails=1'\` would give each user, verb and resource`;
            notes.push({ file: first.block.file, text });
          }
          const at = dumps.lastAt ?? now;
          const source = cite(first);
          return { kind: 'apiserver-clients', subject, peer: 'dump', from: at, to: at, source, value };
        }),
      notes: () => notes,
    };
  },
};
