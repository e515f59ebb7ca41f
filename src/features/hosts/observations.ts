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
  /** The subject is a member's or an API server's ID, `cluster` or `planeprobe`; `peer` says which certificate. */
  certificate: z.object({ expiresAt: time }),
};

/** Measured on the host `subject`, toward the host `peer`. */
export const networkKinds = {
  ping: z.object({
    sent: z.number(),
    received: z.number(),
    rttMs: maybe,
    maxMs: maybe,
    jitterMs: maybe,
  }),
  /** The TCP connections between two members, by their pair of ports. Counters count since each opened. */
  'peer-sockets': z.record(
    z.string(),
    z.object({ segments: z.number(), retransmits: z.number(), rttMs: maybe }),
  ),
  throughput: z.object({ bitsPerSecond: z.number() }),
};
