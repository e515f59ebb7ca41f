import { setTimeout as sleep } from 'node:timers/promises';
import { explain, withDeadline } from './failure.ts';
import type { Reads } from '../core/fields.ts';
import type { ProbeContext } from './probe.ts';
import { stopwatch } from './stopwatch.ts';

export interface Sampling {
  /** It calls `restartClock` after work that is not the server's, such as a login plugin. */
  read: (restartClock: () => void) => Promise<unknown>;
  /** A call that any running server answers. It tells a server that is gone from one whose reads hang. */
  greet: () => Promise<unknown>;
  everyMs: number;
  /** While all is calm, this many reads are enough, if each of them takes under `quickMs`. */
  fewest: number;
  quickMs: number;
}

/** Three reads this far apart cover the 100 ms by which the kernel rations CPU, and find our own caches still warm. */
const quickEveryMs = 35;

/** The series of one probe start this far apart, so that one's answer does not wait for another's request. */
const apartMs = 6;
const seriesStarted = new WeakMap<object, number>();

async function timed(read: Sampling['read']): Promise<number> {
  let elapsed = stopwatch();
  const restart = (): void => {
    elapsed();
    elapsed = stopwatch();
  };
  let ms = 0;
  await read(restart).finally(() => (ms = elapsed()));
  return ms;
}

/** Repeats a small read, one at a time. A read that hangs is a measurement; one that is refused is not. */
export async function timedReads(
  context: Pick<ProbeContext, 'spanMs' | 'calm'>,
  { read, greet, everyMs, fewest, quickMs }: Sampling,
): Promise<Reads> {
  const { spanMs, calm } = context;
  const place = seriesStarted.get(context) ?? 0;
  seriesStarted.set(context, place + 1);
  if (place > 0) await sleep(place * apartMs);
  let began = performance.now();
  const end = began + spanMs;
  const took = calm ? await withDeadline(everyMs, () => timed(read)).catch(() => Infinity) : Infinity;
  // A first read that is late does not count: the time may have gone into a handshake.
  const first = took < quickMs ? took : null;
  const reads: Reads = { ms: first === null ? [] : [first], failed: 0, error: null };
  const sample = async (): Promise<void> => {
    began = performance.now();
    try {
      reads.ms.push(await timed(read));
    } catch (error) {
      const { reason, detail } = explain(error);
      if (reason !== 'timeout' && reason !== 'failed' && reads.ms.length + reads.failed === 0) throw error;
      reads.failed += 1;
      reads.error = detail;
    }
  };
  if (first === null) await greet().then(sample);
  for (;;) {
    const quick = first !== null && reads.failed === 0 && reads.ms.every((ms) => ms < quickMs);
    const now = performance.now();
    const next = Math.max(began + (quick ? quickEveryMs : everyMs), now);
    if (next >= end || (quick && reads.ms.length >= fewest)) return reads;
    await sleep(next - now);
    await sample();
  }
}
