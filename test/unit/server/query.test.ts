import { expect, test } from 'vitest';
import { timeOf } from '../../../src/app/server/http/query.ts';
import { parseTime } from '../../../src/core/config/time.ts';

const time = Date.parse('2026-12-24T03:15:00Z');
const now = time + 8 * 3_600_000;

test.each([
  '2026-12-24T03:15:00Z',
  '2026-12-24t03:15:00.000z',
  '2026-12-24T03:15',
  '2026-12-24 03:15:00 UTC',
  '2026-12-24T04:15:00+01:00',
  '2026-12-24T04:15:00 01:00',
  '2026-12-24 04:15:00 +0100',
  '2026-12-23T22:15-05',
  '2026-12-24T08:45:00.000000000+05:30',
  String(time / 1000),
  `${time / 1000}.000`,
  String(time),
  '-8h',
  '-7h60m',
])('%s is understood', (text) => {
  expect(parseTime(text, now)).toBe(time);
});

test.each([
  'yesterday',
  '2026-12-24',
  '03:15',
  '12/11/2026 03:15',
  '2026-02-30T03:15Z',
  '2026-12-24T25:00',
  '2026',
  '-8',
  '1e12',
])('%s is refused rather than guessed at', (text) => {
  expect(parseTime(text, now)).toBeUndefined();
});

test.each([
  ['2026-12-24 03:15:00 UTC', 999],
  [String(time / 1000), 999],
  ['2026-12-24T03:15:00.000Z', 0],
  [String(time), 0],
  ['-8h', 0],
])('?at=%s reaches the rounds of the next %i ms', (at, ms) => {
  expect(timeOf({ query: { at } }, now)).toBe(time + ms);
});
