import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connectStopwatch } from '../../../src/access/new-connection.ts';

function work(ms: number) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

test("a long connect shows although planeprobe's own work fills the whole wait", async () => {
  const elapsed = connectStopwatch();
  for (let turn = 0; turn < 100; turn++) await nextTurn().then(() => work(10));
  expect(elapsed()).toBeGreaterThan(300);
});

test('one long piece of its own work is no long connect', async () => {
  await nextTurn();
  const elapsed = connectStopwatch();
  work(700);
  await nextTurn();
  expect(elapsed()).toBeLessThan(300);
});
