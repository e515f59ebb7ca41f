import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { AccessError } from '../../../src/access/failure.ts';
import { timedReads } from '../../../src/access/timed-reads.ts';

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
vi.mock('node:timers/promises', () => ({ setTimeout: (ms: number) => sleep(ms) }));

beforeEach(() => {
  vi.useFakeTimers();
  performance.eventLoopUtilization = () => ({ active: 0, idle: 0, utilization: 0 });
});
afterEach(() => vi.useRealTimers());

const hang = () => sleep(2500).then(() => Promise.reject(new AccessError('timeout', 'no answer')));
const refuse = () => Promise.reject(new AccessError('refused', 'connection refused'));

/** Each read takes the next of `steps`, and 1 ms once they run out. */
async function sample(calm: boolean, steps: (number | typeof hang)[], greet = () => sleep(1)) {
  const read = () => {
    const step = steps.shift() ?? 1;
    return typeof step === 'number' ? sleep(step) : step();
  };
  const sampling = { read, greet, everyMs: 250, fewest: 3, quickMs: 50 };
  const result = timedReads({ spanMs: 2000, calm }, sampling).then(
    ({ ms, failed }) => ({ ms, failed }),
    ({ reason }) => reason,
  );
  await vi.runAllTimersAsync();
  return result;
}

const ones = (count: number) => Array(count).fill(1);

test.each([
  ['calm and quick: the fewest', true, [], { ms: ones(3), failed: 0 }],
  ['not calm: the whole span', false, [], { ms: ones(8), failed: 0 }],
  ['calm, but one is late: the whole span', true, [1, 1, 60], { ms: [1, 1, 60, ...ones(7)], failed: 0 }],
  ['a late first read may be a handshake, and is left out', true, [200], { ms: ones(8), failed: 0 }],
  ['reads that hang on a running server are measured', true, [hang, hang], { ms: [], failed: 1 }],
  ['a refusal in mid-span is a failed read', true, [1, refuse], { ms: ones(8), failed: 1 }],
  ['a refusal from the start is no measurement', true, [refuse, refuse], 'refused'],
])('%s', async (_name, calm, steps, expected) => {
  expect(await sample(calm, steps)).toEqual(expected);
});

test.each([true, false])('a server that answers nothing has no reads (calm: %s)', async (calm) => {
  expect(await sample(calm, [hang], hang)).toBe('timeout');
});
