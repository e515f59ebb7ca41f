// Programs read these shapes, in `plan -o json` and in stored approvals: add to them, never rename.
// Times are ISO 8601. Null means not measured. Names, URLs and commands hold text from the cluster.

export const stepKinds = [
  'check',
  'snapshot',
  'defrag',
  'move-leader',
  'compact',
  'disarm',
  'prepare',
  'drain',
  'stop',
  'remove',
  'remove-node',
  'restore',
  'start',
  'clean',
  'copy',
  'token',
  'join',
] as const;
export type StepKind = (typeof stepKinds)[number];

export interface Step {
  kind: StepKind;
  /** The member that it acts on; for `move-leader`, the one that takes over. Null for a check or a disarm. */
  member: string | null;
  memberId: string | null;
  /** What it does, or what its output must show before the next step. */
  note: string;
  /** Ready to paste into a shell. Never wrap it. */
  command: string;
}

export interface Forecast {
  gainBytes: number;
  pauseSeconds: number;
  /** Where the pause comes from: this member's past defrags, or the assumed rate. */
  pauseBasis: string;
  /** How long etcdctl waits for it. */
  timeoutSeconds: number;
}

export interface PlanMember {
  id: string;
  name: string;
  host: string | null;
  /** Where the commands reach it. */
  endpoint: string | null;
  role: 'leader' | 'follower' | 'learner' | null;
  dbSizeBytes: number | null;
  dbSizeInUseBytes: number | null;
  quotaBytes: number | null;
  /** Null without its sizes. */
  forecast: Forecast | null;
  /** Why it gets no defrag. Null if it gets one, or would but for a blocker. */
  leftOut: string | null;
  /** The API servers on its host, which stall with it. Null if no API server is known at all. */
  stalls: string[] | null;
  /** Its defrags since `startedAt`. Their growth is how progress is seen. */
  defragsTotal: number | null;
  defragSecondsTotal: number | null;
  startedAt: string | null;
}

export interface PlanOptions {
  /** Also members with little to gain. */
  all: boolean;
  /** Hand leadership to a finished voter before the leader's turn. */
  moveLeader: boolean;
}

/** What every plan has. */
interface PlanBase {
  schemaVersion: 1;
  id: string;
  cluster: string;
  clusterId: string | null;
  observedAt: string;
  status: 'ready' | 'blocked' | 'not-needed';
  /** Why it is or is not worth doing. Of a restore, where the data comes from and what is lost. */
  why: string;
  blockers: string[];
  warnings: string[];
  /** Where to run the commands, and what they need there. */
  where: string;
  /** Empty unless the status is `ready`. */
  steps: Step[];
}

export interface DefragPlan extends PlanBase {
  kind: 'defrag';
  options: PlanOptions;
  leaderId: string | null;
  /** The leader's counters, which fall only when a cluster is rebuilt or restored. Older approvals lack them. */
  position?: Record<'term' | 'raftIndex' | 'revision', number | null> | undefined;
  alarms: string[];
  /** The hour of the day, in UTC, that history shows as the quietest. */
  quietestHourUtc: number | null;
  /** That hour as advice, or why there is none. */
  when: string;
  /** Those that get a defrag first, in their order. */
  members: PlanMember[];
}

export interface ReplaceRequest {
  kind: 'replace';
  master: string;
  /** The account that the commands log in as. */
  login: string;
}

export interface RestoreRequest {
  kind: 'restore';
  login: string;
  /** Masters whose data the operator knows to be gone. */
  lost: string[];
  from?: string | undefined;
  snapshot?: string | undefined;
  /** Go back to the snapshot although quorum holds or may return. */
  rollBack: boolean;
}

export type RepairRequest = ReplaceRequest | RestoreRequest;

export interface RepairPlan extends PlanBase {
  kind: RepairRequest['kind'];
  title: string;
  request: RepairRequest;
}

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

/** The script's last word. It can leave one only where it runs beside the approval's file. */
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
