import { z } from 'zod';
import { parseTime } from './times.ts';

const when = z.string().transform(parseTime).nullish();
const words = z.array(z.string()).default([]);
const state = z.object({
  running: z.object({ startedAt: when }).optional(),
  waiting: z.object({ reason: z.string().optional() }).optional(),
  terminated: z
    .object({
      reason: z.string().optional(),
      exitCode: z.number().optional(),
      startedAt: when,
      finishedAt: when,
    })
    .optional(),
});
const containerStatus = z.object({
  name: z.string(),
  ready: z.boolean().optional(),
  restartCount: z.number().optional(),
  state: state.optional(),
  lastState: state.optional(),
});
const podSchema = z.object({
  metadata: z.object({ name: z.string(), namespace: z.string().optional(), creationTimestamp: when }),
  spec: z
    .object({
      nodeName: z.string().optional(),
      containers: z.array(z.object({ command: words, args: words })).default([]),
    })
    .optional(),
  status: z.object({
    hostIP: z.string().optional(),
    containerStatuses: z.array(containerStatus).default([]),
  }),
});

export interface Runs {
  restarts: number;
  startedAt: number | null;
  lastRestartAt: number | null;
  lastReason: string | null;
  lastExitCode: number | null;
  /** How long it had run when it last ended. */
  lastRunMs: number | null;
}

/** A pod of the control plane, told by its main container. */
export interface StaticPod {
  name: string;
  namespace: string | undefined;
  node: string | undefined;
  hostIP: string | undefined;
  createdAt: number | null;
  flags: string;
  ready: boolean | undefined;
  /** Why it does not run, such as `CrashLoopBackOff`. */
  stopped: string | undefined;
  /** Null until it has started. */
  runs: Runs | null;
}

function runsOf({ restartCount, state, lastState }: z.infer<typeof containerStatus>): Runs | null {
  if (restartCount === undefined) return null;
  // Until the kubelet starts it again, the latest death is the current state.
  const ended = state?.terminated ?? lastState?.terminated;
  const { startedAt, finishedAt, reason, exitCode } = { ...ended };
  return {
    restarts: restartCount,
    startedAt: state?.running?.startedAt ?? null,
    lastRestartAt: finishedAt ?? null,
    lastReason: reason ?? null,
    lastExitCode: exitCode ?? null,
    lastRunMs: msBetween(startedAt, finishedAt),
  };
}

/** From the API or from a paste. Null for anything but a pod. */
export function readPod(object: unknown): StaticPod | null {
  const pod = podSchema.safeParse(object).data;
  if (!pod) return null;
  const { metadata, spec, status } = pod;
  const all = status.containerStatuses;
  const main = all.find(({ name }) => metadata.name.startsWith(`${name}-`)) ?? all[0];
  const state = main?.state;
  return {
    name: metadata.name,
    namespace: metadata.namespace,
    node: spec?.nodeName,
    hostIP: status.hostIP,
    createdAt: metadata.creationTimestamp ?? null,
    flags: spec?.containers.flatMap(({ command, args }) => [...command, ...args]).join(' ') ?? '',
    ready: main?.ready,
    stopped: (state?.waiting ?? state?.terminated)?.reason,
    runs: main ? runsOf(main) : null,
  };
}

/** A container that never started has the time 0. */
export function msBetween(from?: number | null, to?: number | null): number | null {
  return from && to ? Math.max(0, to - from) : null;
}
