import { z } from 'zod';
import { time } from './fields.ts';
import { duration, howOften, iso, number, plural } from './format.ts';

const period = z.object({
  from: time,
  to: time,
  count: z.number(),
  /** It came around a start or a requested stop. */
  isRestart: z.boolean().optional(),
});
export type Period = z.infer<typeof period>;

/** All lines of one log that match one pattern. */
export const sign = z.object({
  name: z.string(),
  /** The program that wrote them. */
  log: z.string(),
  /** What a sentence calls it. */
  writer: z.string().optional(),
  count: z.number(),
  bursts: z.number(),
  /** The largest bursts, and the last. */
  periods: z.array(period).optional(),
  firstAt: time.nullable(),
  lastAt: time.nullable(),
  /** The log goes on to show that the trouble was over. */
  ended: z.boolean(),
  /** It does so by a line of progress, and not only by silence. */
  recovered: z.boolean().optional(),
  /** The longest duration that they give. */
  maxMs: z.number().optional(),
  /** The longest, or else the last of them, without what may be a credential. */
  line: z.string(),
  cite: z.string(),
  captures: z.record(z.string(), z.string()).optional(),
});
export type Sign = z.infer<typeof sign>;

/** The line, where it stands, and how often it came. */
export function quoted(sign: Sign | undefined): string[] {
  if (!sign) return [];
  const { cite, line, count, bursts, firstAt, lastAt } = sign;
  if (count === 1) return [`${cite}: ${line}`];
  if (firstAt === null || lastAt === null) return [`${cite}: ${line}`, `Logged ${howOften(count)}.`];
  const spanMs = lastAt - firstAt;
  const rate = spanMs >= 10_000 ? `, ${number(((count - 1) * 60_000) / spanMs)} a minute` : '';
  const pace = bursts > 1 ? `, in ${plural(bursts, 'burst')}` : rate;
  return [
    `${cite}: ${line}`,
    `Logged ${howOften(count)} in ${duration(spanMs)}${pace}; last at ${iso(lastAt)}.`,
  ];
}

/** One log, as far as the table of patterns understands it. */
export const logSummary = z.object({
  /** Null if it does not say where it was written. */
  host: z.string().nullable(),
  /** Its first and last line. */
  from: time.nullable(),
  to: time.nullable(),
  /** How far the journal's time trailed a line's own, at most. */
  lagMs: z.number().nullable(),
  signs: z.array(sign),
  /** The last line that shows its program at work. */
  healthy: z.object({ program: z.string(), cite: z.string() }).nullable(),
});
export type LogSummary = z.infer<typeof logSummary>;
