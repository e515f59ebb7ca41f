import { expect, onTestFinished, test, vi } from 'vitest';
import { Schedule } from '../../../src/sources/live/schedule.ts';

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
    vi.advanceTimersByTime(1000);
    expect([turn.mock.calls.length, clockStep.mock.calls.length]).toEqual([2, 1]);
    vi.advanceTimersByTime(30_000);
    expect([turn.mock.calls.length, clockStep.mock.calls.length]).toEqual([4, 1]);
  },
);
