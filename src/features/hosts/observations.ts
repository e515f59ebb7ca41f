import { z } from 'zod';
import { maybe, time } from '../../core/fields.ts';

const processVitals = z.object({
  startedAt: time.nullable(),
  residentBytes: maybe,
  anonymousBytes: maybe,
  fileBytes: maybe,
  majorFaults: maybe,
  /** Summed over its threads: time on a CPU, and time spent waiting for one. */
  runSeconds: maybe,
  waitSeconds: maybe,
});

/** The subject of each is a host's address. Counters count since boot, or since the process started. */
export const hostKinds = {
  'host-name': z.string(),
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
  'etcd-process': processVitals,
  'apiserver-process': processVitals,
};
