import { createTask } from 'node-cron';
import type { ScheduledTask } from 'node-cron';

export interface ScheduleEvents {
  turn: () => void;
  /** The wall clock has jumped, so times taken before cannot be compared with times taken after. */
  clockStep?: (stepMs: number) => void;
}

const stepMs = 2000;
/** Each turn looks at the clock too, so no round begins after a step that was not seen. */
const watchMs = 5000;
const hourMs = 3_600_000;
const longestDelayMs = 60_000;

/**
 * The turns of a cron schedule, the first of them at once. node-cron says when each is due, but its own timer is not
 * used: it sleeps through a clock's step back, blocks the thread counting the turns missed in a step forward, and
 * drops a turn that is a second late.
 */
export class Schedule {
  /** The usual time between turns. */
  readonly intervalMs: number;
  readonly #task: ScheduledTask;
  readonly #events: ScheduleEvents;
  #timer: NodeJS.Timeout | undefined;
  #offset = Date.now() - performance.now();
  #due = 0;
  readonly #delayMs: number;
  /** When the turn comes that is due, but delayed. */
  #delayed = Infinity;

  /** Each turn is late by `jitter`, from 0 to under 1, times the interval or a minute, whichever is shorter. */
  constructor(expression: string, events: ScheduleEvents, jitter = 0) {
    this.#events = events;
    this.#task = createTask(expression, events.turn);
    const runs = this.#task.getNextRuns(6).map(Number);
    const gaps = runs.slice(1).map((run, index) => run - (runs[index] ?? run));
    this.intervalMs = gaps.sort((a, b) => a - b)[2] ?? 0;
    this.#delayMs = Math.floor(jitter * Math.min(this.intervalMs, longestDelayMs));
  }

  start(): void {
    const step = Date.now() - performance.now() - this.#offset;
    this.#offset += step;
    const stepped = Math.abs(step) >= stepMs;
    if (stepped) this.#events.clockStep?.(step);
    const now = Date.now();
    if (stepped || this.#due === 0) {
      this.#due = this.#next();
      // The turn that was due last may still be to come.
      const last = this.#due - this.intervalMs + this.#delayMs;
      this.#delayed = last > now && last - this.#delayMs <= now ? last : Infinity;
      this.#events.turn();
    } else this.#advance(now);
    const waitMs = Math.min(watchMs, this.#due - Date.now(), this.#delayed - Date.now());
    this.#timer = setTimeout(() => this.start(), Math.max(1, waitMs));
  }

  stop(): void {
    clearTimeout(this.#timer);
    void this.#task.destroy();
  }

  #advance(now: number): void {
    let turn = now >= this.#delayed;
    if (turn) this.#delayed = Infinity;
    if (now >= this.#due) {
      const delayed = this.#due + this.#delayMs;
      if (now >= delayed) turn = true;
      else this.#delayed = Math.min(this.#delayed, delayed);
      this.#due = this.#next();
    }
    if (turn) this.#events.turn();
  }

  /** When summer time ends, an hour comes twice, and node-cron lists the turns of only one of the two. */
  #next(): number {
    const now = Date.now();
    const listed = Number(this.#task.getNextRuns(1)[0] ?? Infinity);
    const offsetAt = (time: number): number => new Date(time).getTimezoneOffset();
    // A job for a certain time of day is not run twice.
    if (this.intervalMs > hourMs || offsetAt(now - 2 * hourMs) === offsetAt(now + 2 * hourMs)) return listed;
    const end = Math.min(listed, now + 2 * hourMs);
    for (let time = now - (now % 1000) + 1000; time < end; time += 1000) {
      if (this.#task.match(new Date(time))) return time;
    }
    return listed;
  }
}
