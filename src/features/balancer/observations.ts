import { z } from 'zod';
import { connectionSchema, phases } from '../../core/connection.ts';
import type { Connection } from '../../core/connection.ts';
import { sum } from '../../core/numbers.ts';

export const connectionKinds = {
  /** The subject is `cluster` for the kubeconfig's address, else the `id` of an API server or a member. */
  'new-connections': z.object({
    url: z.string(),
    connections: z.array(connectionSchema),
    /** The `id` of the API server on planeprobe's own host, where `url` is its port on loopback. */
    localServer: z.string().optional(),
    /** `url` is the kubernetes Service, as a pod sees it. */
    inCluster: z.boolean().optional(),
  }),
  /** The subject is the `id` of an address that stands for `listed` API servers. `counted` are in its counters. */
  'servers-behind': z.object({ listed: z.number(), counted: z.number() }),
};

/** Without the look-up of the name, which depends on the client alone. */
export function timeOf({ ms }: Connection): number {
  return sum(phases.map((phase) => (phase === 'dns' ? null : ms[phase])));
}

/** TCP waits a second before it sends a lost SYN again. Some of that may be taken off as planeprobe's own work. */
const resentMs = 600;

/**
 * The connections whose first packet, or its answer, was lost. The far kernel answers that packet by itself, so a busy
 * server does not look like this. One that never connected does not count: the host may be off.
 */
export function lostOf(connections: Connection[]): number {
  const times = connections.flatMap(({ ms }) => ms.connect ?? []);
  const quickest = Math.min(...times);
  return times.filter((ms) => ms - quickest >= resentMs).length;
}
