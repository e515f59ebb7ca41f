// What a feature shows, as data. The terminal, the page and history each draw it in their own way.
import type { ClusterReport } from './report.ts';
import type { Table } from './table.ts';

/** Shares from 0 to 1, drawn over one another. What was not measured has no layer. */
export type Bar = Partial<Record<'track' | 'hollow' | 'solid' | 'outline', number>>;

/** A block that holds nothing is not drawn. */
export type Block = { only?: 'page' | 'terminal' } & (
  | { text: string[] }
  | { note: string[] }
  | { bullets: string[] }
  /** For a shell: never wrapped or indented, so that it can be pasted. */
  | { command: string }
  | {
      table: Table;
      /** Names the table for screen readers, and heads it where it is `folded`. */
      label: string;
      folded?: true;
      /** The page draws each row as a bar, with its cells beside it. */
      bars?: { rows: Bar[]; key?: Partial<Record<keyof Bar, string>> };
    }
);

export interface Section {
  /** Its anchor. */
  id: string;
  title: string;
  blocks: Block[];
  /** Takes the whole width of a wide screen, not half. */
  wide?: boolean;
}

/** Something that history keeps of every round, and draws. */
export interface Signal {
  /** Stored with each point, so it never changes. */
  name: string;
  /** Each subject's value in one round. */
  read: (report: ClusterReport) => [subject: string, value: number | null | undefined][];
  /** What a point holds of the rounds in its step. Default: `highest`. */
  keep?: 'lowest' | 'mean';
  /** The signal that has a value while a subject of this one is down. Charts draw that time as a failure. */
  down?: string;
  /** `floor` is the least top of its axis, so that noise stays flat. `further` charts are folded away. */
  chart?: { title: string; format: (value: number) => string; floor: number; further?: true };
}

type Draw = [title: string, format: (value: number) => string, floor: number, further?: 'further'];

/** Makes signals that have one series for each item of a list in the report. */
export function signalsOf<T>(
  items: (report: ClusterReport) => T[],
  subject: (item: T) => string,
  down?: string,
) {
  return (
    name: string,
    value: (item: T, report: ClusterReport) => number | null | undefined,
    ...draw: Draw | []
  ): Signal => ({
    name,
    read: (report) => items(report).map((item) => [subject(item), value(item, report)]),
    ...(down !== undefined && { down }),
    ...(draw.length === 0
      ? {}
      : { chart: { title: draw[0], format: draw[1], floor: draw[2], ...(draw[3] && { further: true }) } }),
  });
}
