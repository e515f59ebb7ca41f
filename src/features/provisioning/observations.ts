import { z } from 'zod';
import { maybe, maybeText, time } from '../../core/fields.ts';

// All free text here has passed `redact`. A `cite` is `file:line`, and null for what was read live.

const capiRef = z.object({ kind: z.string(), namespace: maybeText, name: z.string() });
export type CapiRef = z.infer<typeof capiRef>;

const providerRef = capiRef.extend({ group: maybeText });
export type ProviderRef = z.infer<typeof providerRef>;

const capiCondition = z.object({
  type: z.string(),
  status: z.string(),
  reason: maybeText,
  message: maybeText,
  since: time.nullable(),
  /** `clusterctl describe` prints an age in place of a time. */
  ageMs: maybe,
  /** The list that holds it, such as `status.deprecated.v1beta1.conditions`. */
  list: maybeText,
});
export type CapiCondition = z.infer<typeof capiCondition>;

/** What is kept of a Cluster API or provider object. Of its spec: the replica count and references, no more. */
const capiObject = capiRef.extend({
  cluster: maybeText,
  owner: capiRef.nullable(),
  bootstrap: providerRef.nullable(),
  infrastructure: providerRef.nullable(),
  controlPlane: providerRef.nullable(),
  createdAt: time.nullable(),
  deleting: z.boolean(),
  deletedAt: time.nullable(),
  paused: z.boolean(),
  phase: maybeText,
  node: maybeText,
  desired: maybe,
  /** On a Machine: how many alike ones clusterctl has grouped in its row. */
  current: maybe,
  upToDate: maybe,
  ready: maybe.optional(),
  /** `failureMessage`, which providers set for what no retry will fix. */
  failure: maybeText,
  conditions: z.array(capiCondition),
  cite: maybeText,
});
export type CapiObject = z.infer<typeof capiObject>;

/** One error about one object, however often it was repeated. */
const capiError = z.object({
  /** Null when the line was cut before it named the object. */
  object: capiRef.nullable(),
  origin: z.enum(['log', 'event', 'kubectl']),
  message: z.string(),
  count: z.number(),
  firstAt: time.nullable(),
  lastAt: time.nullable(),
  /** The log shows that it had stopped by the last line. */
  ended: z.boolean(),
  cite: maybeText,
});
export type CapiError = z.infer<typeof capiError>;

/** In the order in which `cluster.yml` runs them. */
export const kubesprayStages = [
  'inventory',
  'bootstrap',
  'preinstall',
  'runtime',
  'etcd',
  'kubelet',
  'control-plane',
  'network',
  'add-ons',
  'resolv-conf',
] as const;
const stage = z.enum(kubesprayStages);
export type KubesprayStage = z.infer<typeof stage>;

const task = z.object({ task: z.string(), cite: z.string() });
const verdict = z.enum(['succeeded', 'failed', 'unknown']);

const kubesprayFailure = task.extend({
  host: z.string(),
  stage: stage.nullable(),
  unreachable: z.boolean(),
  /** From `msg` and `stderr`. The command, its output and a loop's item may hold secrets, and are never kept. */
  message: maybeText,
  /** Which known failure its result matches. */
  signature: z
    .enum([
      'usr-local-hidden',
      'no-kubeconfig',
      'no-cni',
      'node-not-ready',
      'ansible-version',
      'sudo',
      'package-lock',
    ])
    .nullable(),
});
export type KubesprayFailure = z.infer<typeof kubesprayFailure>;

const kubesprayRun = z.object({
  verdict,
  /** The recap, or else the last line of the run. */
  cite: z.string(),
  /** Null when the log names no play or role of kubespray. */
  playbook: z.enum(['cluster', 'scale', 'upgrade', 'remove-node', 'reset', 'recover']).nullable(),
  checkMode: z.boolean(),
  stage: stage.nullable(),
  /** This run tried `kubeadm init`. */
  firstInstall: z.boolean(),
  lastTask: task.nullable(),
  recap: z.array(z.object({ host: z.string(), changed: z.number(), failed: z.boolean() })),
  /** What stopped each failed host. Without a recap: failures in the last task, which may yet be forgiven. */
  failures: z.array(kubesprayFailure),
  /** Failures that the run survived, one for each task. */
  ignored: z.array(task),
  rescued: z.array(kubesprayFailure),
  changed: z.array(task.extend({ hosts: z.number() })),
  totalSeconds: maybe,
  slowest: z.array(task.extend({ seconds: z.number() })),
});
export type KubesprayRun = z.infer<typeof kubesprayRun>;

export const provisioningKinds = {
  /** Live, only the objects that are not done, and those around them. For a file, the subject is its name. */
  'capi-objects': z.object({
    version: maybeText,
    /** A dump does not say when it was taken: after `to`, the newest time in it, and before this. */
    takenBy: time,
    machines: z.object({ total: z.number(), ready: z.number() }),
    objects: z.array(capiObject),
    /** Unsettled objects beyond the limit. */
    omitted: z.number(),
  }),
  /** From events, a controller's log, or what kubectl printed. */
  'capi-errors': z.object({ errors: z.array(capiError) }),
  /** Subject: the file's name. `peer` is `baseline` for the log to compare with. */
  'kubespray-log': z.object({
    run: kubesprayRun,
    /** The runs before it in the same file, oldest first. */
    earlier: z.array(kubesprayRun.pick({ verdict: true, stage: true, cite: true })),
  }),
};
