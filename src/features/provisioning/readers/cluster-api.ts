import { CapiObjects, machinesAmong } from '../rules/capi-objects.ts';
import { isReadyMachine } from '../rules/capi-stops.ts';
import type { Observation, Value } from '../../../core/observation.ts';
import type { CapiError, CapiObject } from '../observations.ts';
import { number } from '../../../core/format.ts';
import { highest } from '../../../core/numbers.ts';
import { parseHeader } from '../../../parse/kubectl-table.ts';
import { cite } from '../../../parse/reader.ts';
import type { Block, Claim, KubeDocument, Line, Reader } from '../../../parse/reader.ts';
import { CapiApply } from './capi-apply.ts';
import { CapiLog } from './capi-log.ts';
import { isCapiGroup, readCapiEvent, readCapiObject } from './capi-object.ts';
import { DescribeTree, isDescribeHeader } from './clusterctl-describe.ts';

const maxObjects = 50_000;

/** A phase is too little to judge by: Running does not mean Ready, and Provisioned only that there is a provider ID. */
function isTableHeader(text: string): boolean {
  return parseHeader(text, ['NAME', 'CLUSTER', 'PHASE', 'AGE', 'VERSION']) !== null;
}

export function countMachines(all: CapiObject[]): Value<'capi-objects'>['machines'] {
  const objects = new CapiObjects(all);
  const ready = objects.all.filter((object) => isReadyMachine(object, objects));
  return { total: machinesAmong(objects.all), ready: machinesAmong(ready) };
}

function newestTime(objects: CapiObject[], events: CapiError[]): number | null {
  const times = objects.flatMap(({ createdAt, deletedAt, conditions }) => [
    createdAt,
    deletedAt,
    ...conditions.map(({ since }) => since),
  ]);
  return highest([...times, ...events.map(({ lastAt }) => lastAt)]);
}

/** All that one file says about Cluster API. */
class CapiFile {
  readonly log: CapiLog;
  readonly #name: string;
  readonly #clock: number;
  readonly #objects: CapiObject[] = [];
  readonly #events: CapiError[] = [];
  readonly #apply = new CapiApply();
  readonly #trees: DescribeTree[] = [];
  #treeBlock: Block | null = null;
  #omitted = 0;
  #version: string | null = null;
  #logged = false;
  #hasTable = false;

  constructor(name: string, clock: number) {
    this.#name = name;
    this.#clock = clock;
    this.log = new CapiLog(clock);
  }

  line(line: Line): Claim {
    this.#hasTable ||= isTableHeader(line.text);
    if (isDescribeHeader(line.text) && this.#trees.length < 1000) {
      this.#trees.push(new DescribeTree(line.text));
      this.#treeBlock = line.block;
      return undefined;
    }
    if (line.block === this.#treeBlock && this.#trees.at(-1)?.add(line, cite(line)))
      return 'clusterctl describe';
    if (this.#apply.add(line.text, cite(line))) return 'kubectl apply of Cluster API objects';
    if (!this.log.add(line, cite(line))) return undefined;
    this.#logged = true;
    return 'Cluster API controller log';
  }

  document(document: KubeDocument): Claim {
    const { apiVersion, kind, object: raw } = document;
    const event = kind === 'Event' ? readCapiEvent(raw, cite(document)) : null;
    const object = isCapiGroup(apiVersion) ? readCapiObject({ ...raw, kind }, cite(document)) : null;
    if (!event && !object) return undefined;
    if (this.#objects.length + this.#events.length >= maxObjects) this.#omitted++;
    else if (event) this.#events.push(event);
    else if (object) this.#objects.push(object);
    this.#version ??= /^cluster\.x-k8s\.io\/(?<version>v\w+)$/.exec(apiVersion)?.groups?.version ?? null;
    return event ? 'Cluster API events' : 'Cluster API objects';
  }

  notes(): string[] {
    return [
      this.#omitted > 0 && `only the first ${number(maxObjects)} Cluster API objects were read`,
      this.#hasTable &&
        'its table of Cluster API objects was not judged, since it does not show why or since when they wait: add `-o yaml`',
    ].filter((note) => note !== false);
  }

  finish(now: number): Observation[] {
    const stamp = (peer: string, to: number, source: string | null | undefined) =>
      ({ subject: this.#name, peer, from: to, to, source: source ?? this.#name }) as const;
    const taken = newestTime(this.#objects, this.#events) ?? now;
    const lists = { objects: this.#objects, describe: this.#trees.flatMap((tree) => tree.finish()) };
    const found: Observation[] = Object.entries(lists)
      .filter(([, objects]) => objects.length > 0)
      .map(([peer, objects]) => ({
        kind: 'capi-objects',
        ...stamp(peer, taken, objects[0]?.cite),
        value: {
          version: this.#version,
          takenBy: this.#clock,
          machines: countMachines(objects),
          objects,
          omitted: this.#omitted,
        },
      }));
    const addErrors = (peer: string, errors: CapiError[], to: number, from = to): void => {
      found.push({ kind: 'capi-errors', ...stamp(peer, to, errors[0]?.cite), from, value: { errors } });
    };
    if (this.#events.length > 0) addErrors('events', this.#events, taken);
    if (this.#apply.errors.length > 0) addErrors('apply', this.#apply.errors, now);
    if (this.#logged) addErrors('log', this.log.errors(), this.log.lastAt ?? now, this.log.firstAt ?? now);
    return found;
  }
}

export const clusterApiReader: Reader = {
  understands:
    'Cluster API controller logs, objects and events as JSON or YAML, and `clusterctl describe cluster`',
  start: (clock) => {
    const files = new Map<string, CapiFile>();
    const fileOf = ({ file }: Block): CapiFile => {
      const known = files.get(file) ?? new CapiFile(file, clock);
      files.set(file, known);
      return known;
    };
    return {
      readsRecords: true,
      line: (line) => fileOf(line.block).line(line),
      document: (document) => fileOf(document.block).document(document),
      lastAt: () => highest([...files.values()].map(({ log }) => log.lastAt)),
      finish: ({ now }) => [...files.values()].flatMap((file) => file.finish(now)),
      notes: () => [...files].flatMap(([file, read]) => read.notes().map((text) => ({ file, text }))),
    };
  },
};
