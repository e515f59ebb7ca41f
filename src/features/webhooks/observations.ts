import { z } from 'zod';
import { maybe, maybeText, time } from '../../core/fields.ts';

const named = { name: z.string(), type: z.enum(['mutating', 'validating', 'conversion']) };

const counts = z.object({
  ...named,
  calls: z.number(),
  /** Null in a grep that left out the calls' durations, and with them their number. */
  seconds: maybe,
  /** It gave no valid answer. `failedOpen` is a part of these, and `denied` is not. */
  failed: z.number(),
  failedOpen: z.number(),
  denied: z.number(),
  /** Calls over 1 s. Absent without the buckets, and for a conversion. */
  overLimit: z.number().optional(),
});
export type Counts = z.infer<typeof counts>;

const settings = z.object({
  ...named,
  /** The object that holds it. */
  configuration: z.string(),
  /** `namespace/name`. */
  service: maybeText,
  /** Scheme, host and port alone: the rest may hold a credential. */
  url: maybeText,
  timeoutSeconds: z.number(),
  failurePolicy: z.enum(['Fail', 'Ignore']),
  operations: z.array(z.string()),
  resources: z.array(z.string()),
});
export type Settings = z.infer<typeof settings>;

const backend = z.enum(['ready', 'no-endpoints', 'no-service', 'external']);
export type Backend = z.infer<typeof backend>;

export const webhookKinds = {
  /** The subject is an API server. Counted since it started; a conversion webhook goes by its CRD's name. */
  'webhook-calls': z.object({
    startedAt: time.nullable(),
    writeSeconds: maybe,
    /** Requests under way, the scrape among them. */
    executing: maybe,
    webhooks: z.array(counts),
  }),
  /** Subject `cluster`. `peer` is `mutating`, `validating` or one CRD's name. */
  'webhook-settings': z.array(settings),
  /** Subject `cluster`. `peer` is the Service. */
  'webhook-backend': backend,
};
