import { z } from 'zod';
import { maybe, time } from '../../core/fields.ts';

const burst = z.object({ from: time, to: time, count: z.number() });
export type Burst = z.infer<typeof burst>;

const cited = z.object({ at: time.nullable(), cite: z.string() });

/** What only a whole log can tell. No probe takes these. */
export const fileKinds = {
  /** The subject is a member's ID. It accompanies an `etcd-log` of the same source. */
  'etcd-log-timeline': z.object({
    /** Its first and last line. Null if no line had a time. */
    span: z.object({ from: time, to: time }).nullable(),
    /** Runs of slow requests with quiet between them, in order. Only the largest are kept. */
    bursts: z.array(burst),
    burstCount: z.number(),
    /** When the NOSPACE alarm was last disarmed. */
    disarmedAt: time.nullable(),
    /** As it stood at the last line. */
    leaderless: cited.nullable(),
    silentPeers: z.array(cited.extend({ id: z.string() })),
    /** How far the journal's time trailed the line's own, at most. */
    journalLagMs: maybe,
  }),
};
