import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Repeats a measurement until its assertions hold, and throws the last failure if they never do. A stalled machine
 * spoils single measurements, so put in it only what stays true: nothing that a sliding window forgets.
 */
export async function eventually<T>(measure: () => T | Promise<T>, timeoutMs = 80_000): Promise<T> {
  // Not Date, which a test may hold still.
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      return await measure();
    } catch (error) {
      if (performance.now() >= deadline) throw error;
    }
    await sleep(100);
  }
}
