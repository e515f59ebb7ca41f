import { z } from 'zod';
import { time } from './fields.ts';

/** What earlier rounds have shown to be normal. It is part of the diagnosis's input, so a bundle replays. */
export const baselineSchema = z.object({
  /** When it began. */
  since: time,
  /** By figure, subject and part: the usual value, the healthy rounds behind it, and the time of the last. */
  figures: z.record(z.string(), z.tuple([z.number(), z.number(), time])),
  /** The settings as they were last seen, by component and subject. */
  settings: z.record(z.string(), z.record(z.string(), z.string())),
});
export type Baseline = z.infer<typeof baselineSchema>;

/** Fewer healthy rounds say too little of what is usual. */
export const fewestRounds = 4;

export function learned(baseline: Baseline | undefined, key: string): number | null {
  const [usual = null, rounds = 0] = baseline?.figures[key] ?? [];
  return rounds >= fewestRounds ? usual : null;
}
