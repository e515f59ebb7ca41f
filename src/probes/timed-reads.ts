import { setTimeout as sleep } from 'node:timers/promises';
import { explain } from '../access/failure.ts';
import type { Reads } from '../observations/fields.ts';

const ownWorkMs = 10;

/**
 * Repeats a small read for `spanMs`, one at a time. A read that hangs is a measurement; one that is refused is
 * not. `connect` runs first and untimed, so that a handshake does not pass for a slow read.
 */
export async function timedReads(
  connect: () => Promise<unknown>,
  read: () => Promise<unknown>,
  spanMs: number,
  everyMs: number,
): Promise<Reads> {
  const end = performance.now() + spanMs;
  await connect();
  const reads: Reads = { ms: [], failed: 0, error: null };
  for (;;) {
    const began = performance.now();
    const loop = performance.eventLoopUtilization();
    try {
      await read();
      const took = performance.now() - began;
      // While planeprobe itself was busy, the answer may have been lying there. A short stall is just the call.
      const stalled = Math.max(0, performance.eventLoopUtilization(loop).active - ownWorkMs);
      reads.ms.push(Math.round((took - stalled) * 10) / 10);
    } catch (error) {
      const { reason, detail } = explain(error);
      if (reason !== 'timeout' && reason !== 'failed' && reads.ms.length + reads.failed === 0) throw error;
      reads.failed += 1;
      reads.error = detail;
    }
    const now = performance.now();
    const next = Math.max(began + everyMs, now);
    if (next >= end) return reads;
    await sleep(next - now);
  }
}
