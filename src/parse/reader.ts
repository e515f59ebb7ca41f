import type { Observation } from '../core/observation.ts';
import type { Logs } from './log/logs.ts';

/** Where a line or a document stands. One object per stretch of input: compare by identity to see a new one begin. */
export interface Block {
  /** As the user named it; `stdin` for standard input. */
  file: string;
  /** In a terminal transcript, the command whose output this is, without its prompt. */
  command: string | null;
  /** From a heading such as `== host ==`, else the command's `ssh HOST`, else the prompt, else a support archive's path. */
  host: string | null;
}

/** What a file's path, or a collector's mark in it, says about the lines. */
export type Origin = Omit<Block, 'file'>;

/** One line with its wrappers taken off: journal, CRI, docker, kubectl, grep, CI, Markdown quote, colour. */
export interface Line {
  /** The payload. Indentation is kept, trailing space is not, and blank lines are offered too. */
  text: string;
  /** Counted from 1 in its file. */
  number: number;
  /** The wrapper's time. Prefer the payload's own. */
  at: number | null;
  /** That time is a journal's, which gives neither year nor zone. */
  isLocalTime?: boolean;
  /** The journal's host name, else the block's. */
  host: string | null;
  /** The journal's unit without its pid, or the pod in a kubectl or stern prefix. A hint: classify by `text`. */
  unit: string | null;
  /** A pager cut its end off, or the file ends inside it: its last value may be incomplete. */
  cut: boolean;
  block: Block;
}

/** One Kubernetes object from JSON or YAML. Lists and multi-document streams arrive item by item. */
export interface KubeDocument {
  apiVersion: string;
  kind: string;
  /** The whole object, unchecked: pass it through a schema. */
  object: Record<string, unknown>;
  /** The first line of the document that held it. */
  number: number;
  block: Block;
}

/** Names that one place in the input gives to one and the same master. Give only what the text says. */
export interface Sighting {
  /** Unpadded hex. */
  memberId?: string;
  memberName?: string;
  clientUrl?: string;
  peerUrl?: string;
  hostName?: string;
  address?: string;
  /** Stands in for a master that the input does not name, such as the file that holds its log. */
  unnamed?: string;
  /** A file's path, which may hold the name of a master that the other files know. */
  hint?: string;
  /** What it is known to run. */
  runs?: 'etcd' | 'apiserver';
  learner?: boolean;
  /** The member's cluster, by its ID in unpadded hex. */
  cluster?: { id: string; source: string };
  /** The members that one run of etcdctl printed with it. */
  listing?: { ids: Set<string>; source: string };
}

/** The subjects that sightings have once all files are joined. */
export interface Subjects {
  member: (sighting: Sighting) => string;
  host: (sighting: Sighting) => string;
  apiServer: (sighting: Sighting) => string;
  /** True if the input shows which hosts run etcd, and this is none of them. */
  isOutsider: (sighting: Sighting) => boolean;
}

export interface Ending {
  /** The latest `lastAt` of any reader, else the clock. Stamp what has no time with it, and count ages from it. */
  now: number;
  subjects: Subjects;
}

export interface Note {
  file: string;
  text: string;
}

/** What the input was taken for, such as `kubelet log`, which counts it as used. Undefined if it is not this reader's. */
export type Claim = string | undefined;

/** One pass over all the input, file after file, so its state can join them. Keep that state bounded. */
export interface Reading {
  /** Every reader is offered every line, except etcd's log, prompts, headings and the lines of a document. */
  line?: (line: Line, earlier?: Claim) => Claim;
  /** It reads the records of logs. Others get only the first of several in a row, to end a table, unless one claims it. */
  readsRecords?: true;
  document?: (document: KubeDocument) => Claim;
  /** A JSON document that is not from Kubernetes, as text, since `JSON.parse` rounds etcd's IDs. */
  json?: (text: string, first: Line) => Claim;
  /** The lines of `--baseline`, before any other. */
  baselineLine?: (line: Line) => Claim;
  /** The latest time at which the input is known to have been written, such as a log's last line. */
  lastAt?: () => number | null;
  /** Only for masters. They become the topology; workers and machines need none. */
  sightings?: () => Sighting[];
  /** Called once, last. `source` is `cite(...)` of the decisive line; leave `expiresAt` out. */
  finish: (ending: Ending) => Observation[];
  /** Asked after `finish`: what was assumed about a file, or left out of it. */
  notes?: () => Note[];
}

/** Text to observations, with no I/O. A live probe can feed one too: see `linesOf` in ./unwrap/lines.ts. */
export interface Reader {
  /** Completes "planeprobe understands ...", for a user whose file was not recognised. */
  understands?: string;
  /** It is asked first, and no other reader sees a line that it claims. */
  exclusive?: true;
  /** `clock` is the present, for placing times that have no year. All readers share `logs`. */
  start: (clock: number, logs: Logs) => Reading;
}

export function cite({ block, number }: Pick<Line, 'block' | 'number'>): string {
  return `${block.file}:${number}`;
}
