import { z } from 'zod';
import { maybe, time } from '../../core/fields.ts';
import { takersKind } from './takers.ts';

const processVitals = z.object({
  startedAt: time.nullable(),
  residentBytes: maybe,
  anonymousBytes: maybe,
  fileBytes: maybe,
  majorFaults: maybe,
  /** Summed over its threads: time on a CPU, and time spent waiting for one. */
  runSeconds: maybe,
  waitSeconds: maybe,
  /** The tightest CPU quota over it, with the periods in which it ran and those in which the quota ran out. */
  quota: z.object({ cores: z.number(), periods: z.number(), throttled: z.number() }).optional(),
});

/** The subject of each is a host's address. Counters count since boot, or since the process started. */
export const hostKinds = {
  'host-name': z.string(),
  /** How long it took over the vitals, or until they were given up. Taken only if it accepted the connection. */
  'host-answer': z.object({ ms: z.number() }),
  'host-memory': z.object({
    totalBytes: z.number(),
    availableBytes: maybe,
    pressureSeconds: maybe,
    oomKills: maybe,
    majorFaults: maybe,
  }),
  'host-cpu': z.object({
    cores: maybe,
    pressureSeconds: maybe,
    stealSeconds: maybe,
    totalSeconds: maybe,
  }),
  'host-disk': z.object({ path: z.string(), freeBytes: z.number(), totalBytes: z.number() }),
  /** The host's clock minus planeprobe's. */
  'host-clock': z.object({ offsetMs: z.number(), uncertaintyMs: z.number() }),
  'host-takers': takersKind,
  'etcd-process': processVitals,
  /** `compacts` is false if its flag turns etcd's compaction off. */
  'apiserver-process': processVitals.extend({ compacts: z.boolean().optional() }),
};
