import { z } from 'zod';
import { maybe } from '../../core/fields.ts';

/** Measured on the host `subject`, toward the host `peer`. */
export const networkKinds = {
  ping: z.object({
    sent: z.number(),
    received: z.number(),
    rttMs: maybe,
    maxMs: maybe,
    jitterMs: maybe,
  }),
  /** `bytes` is the size of the TCP segment that each ping stands for. */
  'large-ping': z.object({ bytes: z.number(), sent: z.number(), received: z.number() }),
  /** The TCP connections between two members, by their pair of ports. Counters count since each opened. */
  'peer-sockets': z.record(
    z.string(),
    z.object({
      segments: z.number(),
      retransmits: z.number(),
      rttMs: maybe,
      /** What it sent last, and again, has got no answer. */
      unanswered: z.boolean().optional(),
    }),
  ),
  throughput: z.object({ bitsPerSecond: z.number() }),
};
