import { z } from 'zod';
import { maybe, time } from '../../core/fields.ts';

/** `slow` took longer than Kubernetes allows for such a request. `failed` is by HTTP status. */
const tally = z.object({
  count: z.number(),
  seconds: z.number(),
  slow: z.number(),
  failed: z.record(z.string(), z.number()),
});
export type Tally = z.infer<typeof tally>;

export const trafficKinds = {
  /** The subject is an API server's `id`. Counters since its start, without watches and other long calls. */
  'apiserver-requests': z.object({
    startedAt: time.nullable(),
    all: tally,
    /** By `VERB resource`, and only those that were ever slow or failed: a cluster has thousands of others. */
    groups: z.record(z.string(), tally),
    /** Some of those were left out too. */
    cut: z.boolean(),
    /** The buckets were dropped, so failures are known and slow requests are not. */
    untimed: z.boolean().optional(),
    etcdSeconds: maybe,
    queueSeconds: maybe,
    admissionSeconds: maybe,
  }),
};
