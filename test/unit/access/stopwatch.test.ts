import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { stopwatch, turnsOf } from '../../../src/access/stopwatch.ts';

function work(ms: number) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

/** Turns of the event loop, each filled with that much of planeprobe's own work. */
async function busyTurns(count: number, eachMs: number) {
  for (let turn = 0; turn < count; turn++) await nextTurn().then(() => work(eachMs));
}

describe.each(Object.entries(turnsOf))('a wait for a %s', (_, turns) => {
  test("a long one shows although planeprobe's own work fills all of it", async () => {
    const elapsed = stopwatch(turns);
    await busyTurns(20, 60);
    expect(elapsed()).toBeGreaterThanOrEqual((20 - 2 * turns) * 60);
  });

  test('a quick answer that waits for a busy planeprobe at each step is still quick', async () => {
    await nextTurn();
    const began = performance.now();
    const elapsed = stopwatch(turns);
    work(100);
    await busyTurns(2 * turns - 2, 100);
    expect(elapsed()).toBeLessThan((performance.now() - began) / 5);
  });
});
