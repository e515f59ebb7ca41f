import { z } from 'zod';
import { maybe } from '../../core/fields.ts';
import { iso } from '../../core/format.ts';
import type { Seen } from './defrag/progress.ts';
import { planSchema } from './types.ts';
import type { Approval, ScriptStatus } from './types.ts';

const time = z.iso.datetime();

export const approvalSchema: z.ZodType<Approval> = z.object({
  schemaVersion: z.literal(1),
  approvedBy: z.string(),
  approvedAt: time,
  expiresAt: time,
  // A stored plan without a kind is a defrag.
  plan: z.preprocess(
    (plan) => ({ kind: 'defrag', ...(plan as object) }),
    planSchema.refine(({ status }) => status === 'ready', { path: ['status'] }),
  ),
});

export const seenSchema: z.ZodType<Seen & { schemaVersion: 1 }> = z.object({
  schemaVersion: z.literal(1),
  actuals: z.record(z.string(), z.object({ gainBytes: maybe, pauseSeconds: maybe, seenAt: time })),
  peakBytes: z.record(z.string(), z.number()).default({}),
  done: z.boolean(),
});

/** The lines that `tell` in assets/plans/common.sh writes. */
export const statusSchema: z.ZodType<ScriptStatus> = z
  .tuple([
    z.enum(['running', 'asking', 'pausing', 'stopped', 'finished']),
    z.coerce.number().int().min(-1),
    z.coerce.number().min(0).max(1e11),
    z.string(),
    z.string(),
    z.string(),
  ])
  .transform(([state, step, seconds, reason, next, gains]) => ({
    state,
    step,
    at: iso(seconds * 1000),
    reason,
    next,
    gains: Object.fromEntries(
      [...gains.matchAll(/(?<id>\w+)=(?<bytes>\d+)/g)].map(([, id = '', bytes]) => [id, Number(bytes)]),
    ),
  }));
