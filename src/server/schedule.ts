import { createTask } from 'node-cron';
import type { ScheduledTask } from 'node-cron';
import type { Logger } from 'pino';
import { duration } from '../text/format.ts';

export interface ScheduleEvents {
  turn: () => void;
  /** The wall clock has jumped, so times taken before cannot be compared with times taken after. */
  clockStep: () => void;
}

const stepMs = 2000;

function clockOffset(): number {
  return Date.now() - performance.now();
}

/** The turns of a cron schedule, the first of them at once. */
export class Schedule {
  /** The usual time between turns. */
  readonly intervalMs: number;
  readonly #task: ScheduledTask;
  readonly #events: ScheduleEvents;
  readonly #log: Logger;
  #watch: NodeJS.Timeout | undefined;
  #offset = clockOffset();

  constructor(expression: string, events: ScheduleEvents, log: Logger) {
    this.#events = events;
    this.#log = log;
    this.#task = createTask(expression, () => this.#stepped() || events.turn(), {
      // By default a turn that is a second late is dropped, and a starved host is when we need it most.
      missedExecutionTolerance: Infinity,
      suppressMissedWarning: true,
    });
    const runs = this.#task.getNextRuns(6).map(Number);
    const gaps = runs.slice(1).map((run, index) => run - (runs[index] ?? run));
    this.intervalMs = gaps.sort((a, b) => a - b)[2] ?? 0;
  }

  start(): void {
    void this.#task.start();
    this.#watch = setInterval(() => this.#stepped(), 1000);
    this.#events.turn();
  }

  stop(): void {
    clearInterval(this.#watch);
    void this.#task.destroy();
  }

  /** node-cron waits for a time of day, so after a step back of one hour it would sleep for that hour. */
  #stepped(): boolean {
    const step = clockOffset() - this.#offset;
    this.#offset += step;
    if (Math.abs(step) < stepMs) return false;
    this.#log.warn(`The clock stepped ${step > 0 ? 'forward' : 'back'} by ${duration(Math.abs(step))}`);
    void this.#task.stop();
    void this.#task.start();
    this.#events.clockStep();
    this.#events.turn();
    return true;
  }
}
