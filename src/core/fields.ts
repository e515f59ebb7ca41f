import { z } from 'zod';

/** A number that the source may not have given. Never 0 in place of unknown. */
export const maybe = z.number().nullable();
export const maybeText = z.string().nullable();
/** Milliseconds since the epoch. */
export const time = z.number().min(0).max(8.64e15);

/** A Prometheus histogram in seconds, cumulative since the process started. The +Inf bucket is `count`. */
export const histogram = z.object({
  count: z.number(),
  sum: z.number(),
  buckets: z.array(z.tuple([z.number(), z.number()])),
});
export type Histogram = z.infer<typeof histogram>;

/** Repeated small reads. One that ran out of time is counted in `failed` and has no entry in `ms`. */
export const reads = z.object({ ms: z.array(z.number()), failed: z.number(), error: maybeText });
export type Reads = z.infer<typeof reads>;
