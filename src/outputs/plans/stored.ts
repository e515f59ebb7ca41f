import { z } from 'zod';
import { maybe, maybeText } from '../../core/fields.ts';
import { iso } from '../../core/format.ts';
import type { Seen } from './defrag/progress.ts';
import { stepKinds } from './types.ts';
import type { Approval, ScriptStatus } from './types.ts';

const time = z.iso.datetime();
const texts = z.array(z.string());

const member = z.object({
  id: z.string(),
  name: z.string(),
  host: maybeText,
  endpoint: maybeText,
  role: z.enum(['leader', 'follower', 'learner']).nullable(),
  dbSizeBytes: maybe,
  dbSizeInUseBytes: maybe,
  quotaBytes: maybe,
  forecast: z
    .object({
      gainBytes: z.number(),
      pauseSeconds: z.number(),
      pauseBasis: z.string(),
      timeoutSeconds: z.number(),
    })
    .nullable(),
  leftOut: maybeText,
  stalls: texts.nullable(),
  defragsTotal: maybe,
  defragSecondsTotal: maybe,
  startedAt: time.nullable(),
});

const step = z.object({
  kind: z.enum(stepKinds),
  member: maybeText,
  memberId: maybeText,
  note: z.string(),
  command: z.string(),
});

const base = z.object({
  schemaVersion: z.literal(1),
  id: z.string(),
  cluster: z.string(),
  clusterId: maybeText,
  observedAt: time,
  status: z.literal('ready'),
  why: z.string(),
  blockers: texts,
  warnings: texts,
  where: z.string(),
  steps: z.array(step),
});

const defragPlan = base.extend({
  kind: z.literal('defrag'),
  options: z.object({ all: z.boolean(), moveLeader: z.boolean() }),
  leaderId: maybeText,
  position: z.object({ term: maybe, raftIndex: maybe, revision: maybe }).optional(),
  alarms: texts,
  quietestHourUtc: maybe,
  when: z.string(),
  members: z.array(member),
});

const repairPlan = base.extend({
  kind: z.enum(['replace', 'restore']),
  title: z.string(),
  request: z.union([
    z.object({ kind: z.literal('replace'), login: z.string(), master: z.string() }),
    z.object({
      kind: z.literal('restore'),
      login: z.string(),
      lost: texts,
      from: z.string().optional(),
      snapshot: z.string().optional(),
      rollBack: z.boolean(),
    }),
  ]),
});

export const approvalSchema: z.ZodType<Approval> = z.object({
  schemaVersion: z.literal(1),
  approvedBy: z.string(),
  approvedAt: time,
  expiresAt: time,
  // A stored plan without a kind is a defrag.
  plan: z.preprocess(
    (plan) => ({ kind: 'defrag', ...(plan as object) }),
    z.discriminatedUnion('kind', [defragPlan, repairPlan]),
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
