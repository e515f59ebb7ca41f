import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { messageOf } from '../../core/errors.ts';
import type { Entry } from './entry.ts';
import type { Store, StoreOptions } from './store.ts';
import type { HistoryHealth } from './types.ts';
import type { Call, Method, Reply } from './worker.ts';

interface Waiting {
  since: number;
  /** Undefined: the thread ended first. */
  resolve: (reply: Reply | undefined) => void;
}

/** A disk that has not answered for this long gets no more work, so that the queue stays small. */
const stuckMs = 10_000;
const readMs = 3000;
const reopenMs = 500;

/** The history file, from the main thread. No call throws, and none waits for long. */
export class History {
  readonly #options: StoreOptions;
  readonly #log: Logger;
  #worker: Worker | null = null;
  #ended = Promise.resolve();
  #endedAt = -Infinity;
  #waiting: Waiting[] = [];
  #damaged = false;
  #closed = false;
  #problem: string | null = null;
  #sizeBytes: number | null = null;

  constructor(options: StoreOptions, log: Logger) {
    this.#options = options;
    this.#log = log;
    this.#open();
  }

  get health(): HistoryHealth {
    const problem = this.#isStuck() ? this.#problemText('the disk does not answer') : this.#problem;
    return { problem, sizeBytes: this.#sizeBytes };
  }

  /** True once the round is committed. */
  async record(entry: Entry): Promise<boolean> {
    if (!this.#worker && !this.#closed && performance.now() - this.#endedAt >= reopenMs) this.#open();
    const reply = await this.#call('record', [entry]);
    if (reply && 'failure' in reply) this.#fail(reply.failure.message);
    if (!reply || 'failure' in reply) return false;
    if (this.#problem) this.#log.info('History is being stored again');
    this.#problem = null;
    this.#sizeBytes = reply.value as number;
    return true;
  }

  /** Undefined when history cannot be read now. */
  async read<M extends Exclude<Method, 'record'>>(
    method: M,
    ...args: Parameters<Store[M]>
  ): Promise<ReturnType<Store[M]> | undefined> {
    // The refill also waits for the thread to start and the file to open, and is asked only once.
    const deadlineMs = method === 'refill' ? stuckMs : readMs;
    const reply = await Promise.race([
      this.#call(method, args),
      sleep(deadlineMs, undefined, { ref: false }),
    ]);
    if (reply && 'failure' in reply) this.#log.warn(`History could not be read: ${reply.failure.message}`);
    return reply && 'value' in reply ? (reply.value as ReturnType<Store[M]>) : undefined;
  }

  /** Resolves once the rounds handed over so far are stored. */
  close(): Promise<void> {
    this.#closed = true;
    this.#worker?.postMessage('close' satisfies Call);
    return this.#ended;
  }

  #isStuck(): boolean {
    return performance.now() - (this.#waiting[0]?.since ?? Infinity) > stuckMs;
  }

  #call(method: Method, args: unknown[]): Promise<Reply | undefined> {
    const worker = this.#worker;
    if (!worker || this.#closed || this.#isStuck()) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      worker.postMessage({ method, args } satisfies Call);
      this.#waiting.push({ since: performance.now(), resolve });
    });
  }

  #open(): void {
    // scripts/build.js puts it beside the other chunks.
    const worker = new Worker(new URL('history-worker.js', import.meta.url), {
      workerData: { ...this.#options, damaged: this.#damaged } satisfies StoreOptions,
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    this.#worker = worker;
    this.#waiting = [{ since: performance.now(), resolve: (reply) => this.#opened(reply) }];
    this.#damaged = false;

    worker.on('message', (reply: Reply) => {
      if ('failure' in reply && reply.failure.fatal) {
        this.#damaged = reply.failure.damaged;
        this.#fail(reply.failure.message);
      }
      this.#waiting.shift()?.resolve(reply);
    });
    worker.on('error', (error) => this.#fail(messageOf(error)));
    this.#ended = new Promise((resolve) => {
      worker.once('exit', () => {
        this.#worker = null;
        this.#endedAt = this.#damaged ? -Infinity : performance.now();
        for (const waiting of this.#waiting.splice(0)) waiting.resolve(undefined);
        resolve();
      });
    });
  }

  #opened(reply: Reply | undefined): void {
    if (reply && 'value' in reply && typeof reply.value === 'string') {
      this.#log.warn(`The history file was damaged. It is kept as ${reply.value}, and a new one is begun`);
    }
  }

  #problemText(cause: string): string {
    return `History is not being stored in ${this.#options.dataDir}: ${cause}`;
  }

  #fail(cause: string): void {
    const problem = this.#problemText(cause);
    if (problem !== this.#problem) this.#log.error(problem);
    this.#problem = problem;
  }
}
