import { z } from 'zod';
import { duration } from './values.ts';

export const timeForms = '2026-12-24T03:15:00Z, 2026-12-24 03:15 (UTC), Unix seconds or milliseconds, or -8h';

// A "+" that was not escaped arrives as a space.
const dateTime =
  /^(?<date>\d{4}-\d\d-\d\d)[T ](?<minute>\d\d:\d\d)(?<second>:\d\d(?:\.\d{1,9})?)? ?(?:Z|UTC|(?<sign>[+ -])(?<hours>\d\d):?(?<minutes>\d\d)?)?$/i;
const ago = duration('1s', '3650d');

export function parseTime(text: string, now: number): number | undefined {
  if (/^\d{10}(?:\.\d{1,9})?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return Number(text);
  if (text.startsWith('-')) {
    const ms = ago.safeParse(text.slice(1)).data;
    return ms && now - ms;
  }
  const {
    date,
    minute,
    second = ':00',
    sign,
    hours = '00',
    minutes = '00',
  } = dateTime.exec(text)?.groups ?? {};
  const full = [date, 'T', minute, second, sign === '-' ? '-' : '+', hours, ':', minutes].join('');
  // Date.parse alone would turn 30 February into 2 March.
  return z.iso.datetime({ offset: true }).safeParse(full).success ? Date.parse(full) : undefined;
}
