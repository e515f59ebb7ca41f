import { expect, onTestFinished, test, vi } from 'vitest';
import { Schedule } from '../../../src/sources/live/schedule.ts';

// node-cron keeps the first local zone that it sees, so one process can try several only by naming them.
vi.mock('node-cron', async (original) => {
  const { createTask } = await original<typeof import('node-cron')>();
  return { createTask: (expression, turn) => createTask(expression, turn, { timezone: process.env.TZ }) };
});

function started() {
  vi.useFakeTimers({ now: Date.parse('2026-03-01T00:00:07.500Z') });
  const events = { turn: vi.fn(), clockStep: vi.fn() };
  const schedule = new Schedule('*/15 * * * * *', events);
  onTestFinished(() => {
    schedule.stop();
    vi.useRealTimers();
  });
  schedule.start();
  return { schedule, ...events };
}

test('turns come at once, and then as the schedule says', () => {
  const { schedule, turn, clockStep } = started();
  expect(schedule.intervalMs).toBe(15_000);
  vi.advanceTimersByTime(7499);
  expect(turn).toHaveBeenCalledTimes(1);
  vi.advanceTimersByTime(45_001);
  expect(turn).toHaveBeenCalledTimes(5);
  expect(clockStep).not.toHaveBeenCalled();
});

test.each([-3_600_000, 3650 * 86_400_000])(
  'after a step of %i ms there is one turn, and the schedule goes on',
  (step) => {
    const { turn, clockStep } = started();
    vi.setSystemTime(Date.now() + step);
    vi.advanceTimersByTime(5000);
    expect([turn.mock.calls.length, clockStep.mock.calls.length]).toEqual([2, 1]);
    vi.advanceTimersByTime(30_000);
    expect([turn.mock.calls.length, clockStep.mock.calls.length]).toEqual([4, 1]);
  },
);

function turnsFrom(zone, start, expression, hours) {
  vi.stubEnv('TZ', zone);
  vi.useFakeTimers({ now: Date.parse(start) });
  const turns = [];
  const schedule = new Schedule(expression, { turn: () => turns.push(Date.now()) });
  onTestFinished(() => {
    schedule.stop();
    vi.useRealTimers();
    vi.unstubAllEnvs();
  });
  schedule.start();
  vi.advanceTimersByTime(hours * 3_600_000);
  return turns;
}

test.each([
  ['Europe/Berlin', '2026-10-25T00:10Z', '*/15 * * * * *', 15, 0.05],
  ['Europe/Berlin', '2026-10-24T23:50Z', '*/5 * * * *', 300, 3],
  ['Europe/Berlin', '2026-10-24T23:17Z', '17 * * * *', 3600, 4],
  ['Europe/Berlin', '2026-03-29T00:50Z', '*/5 * * * *', 300, 2],
  ['America/New_York', '2026-11-01T05:50Z', '*/5 0-6 * * *', 300, 2],
  ['America/New_York', '2026-03-08T06:58Z', '*/15 * * * * *', 15, 0.05],
  ['Australia/Lord_Howe', '2026-04-04T14:20Z', '*/5 * * * *', 300, 2],
])('in %s from %s, %s keeps its pace as the clocks change', (zone, start, expression, seconds, hours) => {
  const turns = turnsFrom(zone, start, expression, hours);
  const gaps = turns.slice(1).map((turn, index) => (turn - turns[index]) / 1000);
  expect(gaps).toEqual(Array((hours * 3600) / seconds).fill(seconds));
});

test('a daily job in the hour that comes twice runs once', () => {
  expect(turnsFrom('Europe/Berlin', '2026-10-24T23:50Z', '30 2 * * *', 3).slice(1)).toHaveLength(1);
});

test.each([
  ['*/15 * * * * *', 0.2, [7.5, 18, 33, 48]],
  ['*/15 * * * * *', 0.8, [7.5, 12, 27, 42]],
  ['*/15 * * * * *', 0.9999, [7.5, 14.998, 29.998, 44.998]],
  ['0 * * * *', 0.5, [7.5, 30, 3630, 7230]],
])('%s with a jitter of %d has its turns at %j s', (expression, jitter, expected) => {
  const midnight = Date.parse('2026-03-01T00:00:00Z');
  vi.useFakeTimers({ now: midnight + 7500 });
  const turns = [];
  const schedule = new Schedule(
    expression,
    { turn: () => turns.push((Date.now() - midnight) / 1000) },
    jitter,
  );
  onTestFinished(() => {
    schedule.stop();
    vi.useRealTimers();
  });
  schedule.start();
  vi.advanceTimersByTime(expected.at(-1)! * 1000);
  expect(turns).toEqual(expected);
});
