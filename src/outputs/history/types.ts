import type { ClusterReport, Finding, Status } from '../../core/report.ts';

// What others read from history. Times are milliseconds since the epoch.

/** The span of each chart and of one point in it. `/report?range=24h` picks one. */
export const ranges = {
  '1h': { spanMs: 3_600_000, stepMs: 30_000 },
  '24h': { spanMs: 86_400_000, stepMs: 600_000 },
  '7d': { spanMs: 604_800_000, stepMs: 3_600_000 },
} as const;
export type Range = keyof typeof ranges;

export interface Series {
  signal: string;
  subject: string;
  /** Point i starts at `from + i * stepMs`. Null is a gap: not measured, or planeprobe was not running. */
  values: (number | null)[];
}

interface DefragMark {
  kind: 'defrag';
  at: number;
  /** As findings name the member. Release 0.1.0 wrote its name in etcd. */
  subject: string;
  seconds: number | null;
  beforeBytes: number | null;
  afterBytes: number | null;
}

export type Mark =
  | DefragMark
  /** One of the report's `changes`, such as a flag, a version or a cordon. */
  | { kind: 'change'; at: number; subject: string; text: string }
  | { kind: 'restart'; at: number; subject: string; process: 'etcd' | 'apiserver'; reason: string | null }
  /** The subject is the new leader. With `after`, it took place unseen, between that and `at`. */
  | { kind: 'election'; at: number; subject: string; after?: number };

/** What became of one finding of an incident. */
export interface FindingEvent extends Pick<Finding, 'id' | 'subject' | 'severity' | 'summary'> {
  /** `replaced`: it was no longer reported once something worse began. */
  kind: 'began' | 'changed' | 'ended' | 'replaced';
  at: number;
  /** The round that showed it, if the evidence dates it earlier. */
  seenAt?: number;
}

/** A time in which an incident could not be seen, between the rounds on either side. */
export interface Unseen {
  from: number;
  to: number;
  why: 'stopped' | 'unmeasured';
}

/** One fault with all that follows from it. Incidents may overlap. */
export interface Incident {
  id: number;
  start: number;
  /** Null while it lasts. */
  end: number | null;
  /** Where its start was not seen: it began between this and `start`. */
  startedAfter?: number | undefined;
  /** Where its end was not seen: it ended between `end` and this. */
  endedBy?: number | undefined;
  unseen?: Unseen[] | undefined;
  /** Planned work on masters, which is no fault. */
  maintenance?: true;
  /** Of incidents that turned out to be part of it. */
  formerIds?: number[];
  /** It was there when planeprobe started, so it may have begun before `start`. */
  foundStanding: boolean;
  /** Planeprobe stopped during it, so `end` is only the last time that it was seen. */
  interrupted: boolean;
  /** Too few rounds have been clean to be sure of `end`. */
  clearing: boolean;
  /** The worst that it reached. */
  status: Exclude<Status, 'ok'>;
  headline: string;
  /** `/report?at=` with this time shows the evidence at its worst. */
  worstAt: number;
  /** The finding that it is named after. Its role says whether that is a cause. Releases before 0.3.0 wrote no place. */
  lead: Pick<Finding, 'id' | 'subject' | 'role' | 'summary'> &
    Partial<Pick<Finding, 'component' | 'resource'>>;
  /** Those that its title names. Releases before 0.3.0 wrote none. */
  subjects?: string[];
  findings: { id: string; subject: string }[];
  /** Oldest first. Of very many, the middle is left out and counted. */
  changes: FindingEvent[];
  changesLeftOut: number;
}

/** How many incidents one request may list. */
export const mostListed = 1000;

/** With the restarts, elections, defrags and changes that belong to it. */
export interface IncidentRecord extends Incident {
  marks: Mark[];
}

/** As much of an incident as a chart or a line of a list needs. */
export type IncidentBrief = Omit<Incident, 'headline' | 'changes' | 'changesLeftOut'>;

export interface HistoryView {
  range: Range;
  from: number;
  /** The end of the last point. */
  to: number;
  stepMs: number;
  /** The time that was asked for, within the last point. */
  until: number;
  /** The first round that is kept. */
  firstAt: number | null;
  /** At most 168 points each, by signal and then by subject. A series with no point is left out. */
  series: Series[];
  /** When planeprobe was not running, oldest first. */
  pauses: [from: number, to: number][];
  /** Within the range, oldest first; the latest 200. */
  marks: Mark[];
  /** The latest 5 that began before `to`, newest first, whatever the range. */
  incidents: IncidentRecord[];
  /** Those before them: enough to make 50, and up to 500 that reach into the range. */
  earlier: IncidentBrief[];
}

/** All that is kept of one incident. */
export interface IncidentDetail {
  incident: IncidentRecord;
  view: HistoryView;
  /** At its worst. Null once that round is no longer kept. */
  report: ClusterReport | null;
}

/** The hour of the day with the fewest writes. Known once each hour of the day has been seen. */
export interface QuietHour {
  /** 0 to 23. */
  hourUtc: number;
  writesPerSecond: number;
  /** The mean of all hours, to compare with. */
  usualWritesPerSecond: number;
  /** How many days of history it rests on. */
  days: number;
}

/** What history knows of one moment. */
export type Recall =
  /** `report.observedAt` may lie before the time asked for; the diagnosis was the same in between. */
  | { found: true; report: ClusterReport }
  | {
      found: false;
      /** `not-kept`: it was running, but that round has been dropped to bound the file's size. */
      reason: 'not-running' | 'not-kept';
      /** The nearest recorded rounds. */
      before: number | null;
      after: number | null;
    };

export interface HistoryHealth {
  /** Why rounds are not being stored, as a sentence. Null when they are. */
  problem: string | null;
  sizeBytes: number | null;
}

/** After a longer pause, findings and incidents from before it no longer describe the present. */
export function memoryMs(intervalMs: number): number {
  return Math.max(300_000, 3 * intervalMs);
}
