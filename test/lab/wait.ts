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
  // The first error often says more than the last, by when the moment has passed.
  const errors = new Set<string>();
  for (;;) {
    try {
      const value = await condition();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      errors.add(String(error));
    }
    if (Date.now() >= deadline) {
      const seen = [...errors].filter((_, index) => index < 5 || index === errors.size - 1);
      throw new Error([`Waited ${timeoutMs} ms for ${what}`, ...seen].join('\n'));
    }
    await sleep(intervalMs);
  }
}
