// Programs read these shapes, in `plan -o json` and in stored approvals: add to them, never rename.
// Times are ISO 8601. Null means not measured. Names, URLs and commands hold text from the cluster.
import { z } from 'zod';
import { maybe, maybeText } from '../../core/fields.ts';

const time = z.iso.datetime();
const texts = z.array(z.string());

const defragKinds = ['check', 'snapshot', 'defrag', 'move-leader', 'compact', 'disarm'] as const;
const leavingKinds = ['prepare', 'drain', 'stop', 'remove', 'remove-node'] as const;
const joiningKinds = ['restore', 'start', 'clean', 'copy', 'token', 'join'] as const;

const step = z.object({
  kind: z.enum([...defragKinds, ...leavingKinds, ...joiningKinds]),
  /** The member that it acts on; for `move-leader`, the one that takes over. Null if it acts on none. */
  member: maybeText,
  memberId: maybeText,
  /** What it does, or what its output must show before the next step. */
  note: z.string(),
  /** Ready to paste into a shell. Never wrap it. */
  command: z.string(),
});

const forecast = z.object({
  gainBytes: z.number(),
  pauseSeconds: z.number(),
  /** Where the pause comes from: this member's past defrags, or the assumed rate. */
  pauseBasis: z.string(),
  /** How long etcdctl waits for it. */
  timeoutSeconds: z.number(),
});

const member = z.object({
  id: z.string(),
  name: z.string(),
  host: maybeText,
  /** Where the commands reach it. */
  endpoint: maybeText,
  role: z.enum(['leader', 'follower', 'learner']).nullable(),
  dbSizeBytes: maybe,
  dbSizeInUseBytes: maybe,
  quotaBytes: maybe,
  /** Null without its sizes. */
  forecast: forecast.nullable(),
  /** Why it gets no defrag. Null if it gets one, or would but for a blocker. */
  leftOut: maybeText,
  /** The API servers on its host, which stall with it. Null if no API server is known at all. */
  stalls: texts.nullable(),
  /** Its defrags since `startedAt`. Their growth is how progress is seen. */
  defragsTotal: maybe,
  defragSecondsTotal: maybe,
  startedAt: time.nullable(),
});

const anyPlan = z.object({
  schemaVersion: z.literal(1),
  id: z.string(),
  cluster: z.string(),
  clusterId: maybeText,
  observedAt: time,
  status: z.enum(['ready', 'blocked', 'not-needed']),
  /** Why it is or is not worth doing. Of a restore, where the data comes from and what is lost. */
  why: z.string(),
  blockers: texts,
  warnings: texts,
  /** Where to run the commands, and what they need there. */
  where: z.string(),
  /** Empty unless the status is `ready`. */
  steps: z.array(step),
});

const defragPlan = anyPlan.extend({
  kind: z.literal('defrag'),
  /** Whether members with little to gain are included, and whether the leader hands over before its turn. */
  options: z.object({ all: z.boolean(), moveLeader: z.boolean() }),
  leaderId: maybeText,
  /** The leader's counters, which fall only when a cluster is rebuilt or restored. Older approvals lack them. */
  position: z.object({ term: maybe, raftIndex: maybe, revision: maybe }).optional(),
  alarms: texts,
  /** The hour of the day, in UTC, that history shows as the quietest. */
  quietestHourUtc: maybe,
  /** That hour as advice, or why there is none. */
  when: z.string(),
  /** Those that get a defrag first, in their order. */
  members: z.array(member),
});

/** `login` is the account that the commands log in as. */
const replaceRequest = z.object({ kind: z.literal('replace'), login: z.string(), master: z.string() });

const restoreRequest = z.object({
  kind: z.literal('restore'),
  login: z.string(),
  /** Masters whose data the operator knows to be gone. */
  lost: texts,
  from: z.string().optional(),
  snapshot: z.string().optional(),
  /** Go back to the snapshot although quorum holds or may return. */
  rollBack: z.boolean(),
});

const repairPlan = anyPlan.extend({
  kind: z.enum(['replace', 'restore']),
  title: z.string(),
  request: z.union([replaceRequest, restoreRequest]),
});

export const planSchema = z.discriminatedUnion('kind', [defragPlan, repairPlan]);

export type Step = z.infer<typeof step>;
export type StepKind = Step['kind'];
export type Forecast = z.infer<typeof forecast>;
export type PlanMember = z.infer<typeof member>;
export type DefragPlan = z.infer<typeof defragPlan>;
export type PlanOptions = DefragPlan['options'];
export type RepairPlan = z.infer<typeof repairPlan>;
export type RepairRequest = RepairPlan['request'];
export type RestoreRequest = z.infer<typeof restoreRequest>;
export type Plan = DefragPlan | RepairPlan;

export interface Approval<P extends Plan = Plan> {
  schemaVersion: 1;
  approvedBy: string;
  approvedAt: string;
  /** Its script refuses to go on after this. */
  expiresAt: string;
  plan: P;
}

/** Predicted against actual, for one member that the approved plan defragments. */
export interface MemberProgress {
  id: string;
  name: string;
  /** `unknown`: it cannot be asked now, and was not seen to finish. */
  state: 'waiting' | 'defragmenting' | 'done' | 'unknown';
  predicted: { gainBytes: number; pauseSeconds: number };
  /** Set once it is done. The pause is etcd's own figure, so it needs the member's metrics. */
  actual: { gainBytes: number | null; pauseSeconds: number | null; seenAt: string } | null;
}

/** One step of the approved plan, other than a check. */
export interface StepProgress extends Pick<Step, 'kind' | 'member' | 'memberId'> {
  /** `asking`: the script waits for a yes. `unseen`: a later step has begun, and only the script knows of this one. */
  state: 'waiting' | 'next' | 'asking' | 'running' | 'done' | 'stopped' | 'unseen';
}

/** What the script last reported. It can report only where it runs beside the approval's file. */
export interface ScriptStatus {
  state: 'running' | 'asking' | 'pausing' | 'stopped' | 'finished';
  /** Its place in `Progress.steps`; -1 during the first checks. */
  step: number;
  at: string;
  /** Why it stopped, and what is safe next. Else empty. */
  reason: string;
  next: string;
  /** Bytes by member ID, measured just before and after each defrag of this run. */
  gains: Record<string, number>;
}

export interface Progress {
  /** `outdated`: the cluster was rebuilt, or its membership or leader changed, so the script would refuse. */
  state: 'approved' | 'in-progress' | 'stopped' | 'done' | 'expired' | 'outdated';
  /** The state in one sentence. */
  summary: string;
  members: MemberProgress[];
  steps: StepProgress[];
  /** When something last happened. */
  changedAt: string;
  script: ScriptStatus | null;
  /** Why it must not go on now. A member that the run itself has paused is not among them. */
  blockers: string[];
}

export interface Run {
  approval: Approval;
  progress: Progress;
}

/** What `/plan` shows for one cluster. */
export interface PlanView {
  /** The plan for the cluster as it is now. */
  current: Plan;
  /** The approval whose run is under way, else the latest. Show it first while its state is `approved` or `in-progress`. */
  approved: Run | null;
  /** Why a stored approval could not be read. */
  problem: string | null;
  /** Where `plan approve` must store an approval for the service to see it. */
  dataDir?: string;
}
