import { z } from 'zod';
import { maybe, maybeText } from './fields.ts';
import { missingSchema } from './observation.ts';

export const phases = ['dns', 'proxy', 'connect', 'tls', 'firstByte'] as const;
export type Phase = (typeof phases)[number];

/** One new connection and one small request over it. */
export const connectionSchema = z.object({
  /** Of the phases that it finished. Through a proxy, `proxy` holds all up to the end of TLS. */
  ms: z.object({ dns: maybe, proxy: maybe, connect: maybe, tls: maybe, firstByte: maybe }),
  /** What the name resolved to. */
  addresses: z.array(z.string()),
  /** The start of the certificate's fingerprint. It tells which server a TCP balancer chose. */
  certificate: maybeText,
  failure: missingSchema.extend({ phase: z.enum(phases) }).nullable(),
});
export type Connection = z.infer<typeof connectionSchema>;
