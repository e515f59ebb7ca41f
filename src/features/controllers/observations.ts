import { z } from 'zod';
import { components } from '../../core/controllers.ts';
import { maybe, maybeText, time } from '../../core/fields.ts';

export type Component = (typeof components)[number];

/** Its times are by the holder's clock. */
const lease = z.object({
  /** Null once it was given up. */
  holder: maybeText,
  durationSeconds: z.number(),
  createdAt: time.nullable(),
  acquiredAt: time.nullable(),
  renewedAt: time.nullable(),
  transitions: z.number(),
});
export type Lease = z.infer<typeof lease>;

const pod = z.object({
  component: z.enum(components),
  name: z.string(),
  node: z.string(),
  /** Such as `Running` or `CrashLoopBackOff`. */
  status: z.string(),
  restarts: z.number(),
  ageMs: maybe,
  restartedAgoMs: maybe,
  /** How long it had run when it last ended. */
  lastRunMs: maybe,
  lastExitCode: maybe,
  /** False if its flags turn leader election off. */
  elects: z.boolean(),
});
export type ControllerPod = z.infer<typeof pod>;

export const controllerKinds = {
  /** The subject is the component. It has no lease without leader election, as on a single k3s server. */
  'controller-lease': z.object({ lease: lease.nullable() }),
  /** Subject `cluster`. Empty where they do not run as pods. */
  'controller-pods': z.object({ pods: z.array(pod) }),
};
