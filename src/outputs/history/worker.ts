// The thread that owns the history file. A slow disk stalls it alone, never a probe's timing or a scrape.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../core/errors.ts';
import { isDamage } from './file.ts';
import { Store } from './store.ts';
import type { StoreOptions } from './store.ts';

export type Method =
  'record' | 'refill' | 'at' | 'evidence' | 'view' | 'incidents' | 'incident' | 'quietHour';
export type Call = { method: Method; args: unknown[] } | 'close';

export interface Failure {
  message: string;
  damaged: boolean;
  /** The thread ends, and only a new one can try again. */
  fatal: boolean;
}

/** One for opening the file, then one for each call, in order. */
export type Reply = { value: unknown } | { failure: Failure };

function serve(port: NonNullable<typeof parentPort>): void {
  let store: Store | undefined;

  function stop(): void {
    port.removeAllListeners('message');
    store?.close();
    port.close();
  }

  function answer(work: () => unknown, writes: boolean): void {
    try {
      port.postMessage({ value: work() } satisfies Reply);
    } catch (error) {
      const damaged = isDamage(error);
      // A full disk still lets us read. After any other failed write, opening the file again is the best hope.
      const fatal = damaged || !store || (writes && !/disk is full/.test(messageOf(error)));
      port.postMessage({ failure: { message: messageOf(error), damaged, fatal } } satisfies Reply);
      if (fatal) stop();
    }
  }

  port.on('message', (call: Call) => {
    if (call === 'close' || !store) {
      stop();
      return;
    }
    const method = store[call.method].bind(store) as (...args: unknown[]) => unknown;
    answer(() => method(...call.args), call.method === 'record');
  });
  answer(() => (store = new Store(workerData as StoreOptions)).aside, true);
}

if (parentPort) serve(parentPort);
