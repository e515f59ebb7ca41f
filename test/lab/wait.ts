import { setTimeout as sleep } from 'node:timers/promises';

export interface WaitOptions {
  /** Names the condition in the time-out's message. */
  what?: string;
  timeoutMs?: number;
  intervalMs?: number;
}

/** Thrown by a condition that can no longer come true. */
export class Hopeless extends Error {}

/** Polls until the condition gives something truthy, and returns that. An error counts as "not yet". */
export async function waitFor<T>(
  condition: () => T | Promise<T>,
  { what = String(condition), timeoutMs = 60_000, intervalMs = 100 }: WaitOptions = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let last = '';
    try {
      const value = await condition();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      last = `\nLast error: ${String(error)}`;
    }
    if (Date.now() >= deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}${last}`);
    await sleep(intervalMs);
  }
}
