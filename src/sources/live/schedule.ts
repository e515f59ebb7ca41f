import { createTask } from 'node-cron';
import type { ScheduledTask } from 'node-cron';

export interface ScheduleEvents {
  turn: () => void;
  /** The wall clock has jumped, so times taken before cannot be compared with times taken after. */
  clockStep?: (stepMs: number) => void;
}

const stepMs = 2000;
const watchMs = 1000;
const hourMs = 3_600_000;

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

  constructor(expression: string, events: ScheduleEvents) {
    this.#events = events;
    this.#task = createTask(expression, events.turn);
    const runs = this.#task.getNextRuns(6).map(Number);
    const gaps = runs.slice(1).map((run, index) => run - (runs[index] ?? run));
    this.intervalMs = gaps.sort((a, b) => a - b)[2] ?? 0;
  }

  start(): void {
    const step = Date.now() - performance.now() - this.#offset;
    this.#offset += step;
    const stepped = Math.abs(step) >= stepMs;
    if (stepped) this.#events.clockStep?.(step);
    if (stepped || Date.now() >= this.#due) {
      this.#due = this.#next();
      this.#events.turn();
    }
    this.#timer = setTimeout(() => this.start(), Math.max(1, Math.min(watchMs, this.#due - Date.now())));
  }

  stop(): void {
    clearTimeout(this.#timer);
    void this.#task.destroy();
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
