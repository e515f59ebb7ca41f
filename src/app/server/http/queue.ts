import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { Refusal } from './refusal.ts';

export type Queue = (build: () => string | Promise<string>) => Promise<string>;

const mostWaiting = 64;

/**
 * Pages are built one at a time, with a turn of the event loop between them. A flood of requests would otherwise
 * hold up the replies to our own probes, and the cluster would be blamed for the delay.
 */
export function pageQueue(): Queue {
  const limit = pLimit(1);
  return (build) => {
    if (limit.pendingCount >= mostWaiting)
      throw new Refusal(429, 'Too many pages are being asked for at once.');
    return limit(() => nextTurn().then(build));
  };
}
