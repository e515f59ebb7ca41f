import type { Period } from '../../core/log-signs.ts';
import type { Line } from '../reader.ts';
import type { Match } from './match.ts';
import type { Program } from './pattern.ts';

/** A line without a time has that of the last line that had one, if any. `order` counts the lines of all files. */
export interface Position {
  at: number | null;
  order: number;
}

/** One line that matched. */
export interface Hit extends Match, Position {
  program: Program | undefined;
  text: string;
  line: Line;
  /** The duration that it gives. */
  ms: number | null;
  /** How often it came, if it stands for its repeats. */
  times: number;
}

const burstGapMs = 90_000;
const maxPeriods = 20;

export function isAfter(a: Position, b: Position): boolean {
  return a.at === null || b.at === null || a.at === b.at ? a.order > b.order : a.at > b.at;
}

/** All lines of one stream that match one pattern and name one subject. Its size does not follow their number. */
export class Tally {
  count = 0;
  bursts = 0;
  firstAt: number | null = null;
  maxMs: number | undefined;
  /** The largest bursts, and the last. */
  readonly periods: Period[] = [];
  last: Hit;
  /** The line with the longest duration, or else the last. */
  shown: Hit;

  constructor(first: Hit) {
    this.last = this.shown = first;
  }

  add(hit: Hit): void {
    this.count += hit.times;
    if (hit.at !== null) this.#addTime(hit.at, hit.times);
    if (isAfter(hit, this.last)) this.last = hit;
    if (hit.ms && hit.ms >= (this.maxMs ?? 0)) {
      this.maxMs = hit.ms;
      this.shown = hit;
    } else if (!this.maxMs) this.shown = this.last;
  }

  shift(ms: number): void {
    if (this.firstAt !== null) this.firstAt += ms;
    if (this.last.at !== null) this.last = { ...this.last, at: this.last.at + ms };
    for (const period of this.periods) {
      period.from += ms;
      period.to += ms;
    }
  }

  #addTime(at: number, count: number): void {
    this.firstAt = Math.min(at, this.firstAt ?? at);
    const period = this.periods.findLast(({ from, to }) => at >= from - burstGapMs && at <= to + burstGapMs);
    if (period) {
      period.from = Math.min(at, period.from);
      period.to = Math.max(at, period.to);
      period.count += count;
      return;
    }
    this.bursts++;
    if (this.periods.length === maxPeriods) {
      const smallest = this.periods.reduce((a, b) => (b.count < a.count ? b : a));
      this.periods.splice(this.periods.indexOf(smallest), 1);
    }
    this.periods.push({ from: at, to: at, count });
  }
}
