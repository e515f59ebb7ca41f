import { z } from 'zod';
import { maybe, maybeText, reads, time } from '../../core/fields.ts';

/** The subject is an API server's `id`, except where said. */
export const apiServerKinds = {
  /** Subject `cluster`. The servers themselves are in the topology. */
  'apiserver-list': z.object({ servers: z.number() }),
  'apiserver-ready': z.object({ ready: z.boolean(), failing: z.array(z.string()) }),
  'apiserver-reads': reads,
  'apiserver-pod': z.object({
    name: z.string(),
    restarts: z.number(),
    startedAt: time.nullable(),
    lastRestartAt: time.nullable(),
    lastReason: maybeText,
    lastExitCode: maybe,
    /** How long it had run when it last ended. */
    lastRunMs: maybe.optional(),
  }),
  /** From the server's own metrics, for distributions that run it without a pod. */
  'apiserver-started': z.object({ startedAt: time, residentBytes: maybe, version: z.string().optional() }),
  /** The packages in which most of its requests stand. */
  'apiserver-waits': z.array(z.object({ place: z.string(), requests: z.number() })),
  /** Subject `cluster`: stored objects by resource. */
  'object-counts': z.record(z.string(), z.number()),
};
