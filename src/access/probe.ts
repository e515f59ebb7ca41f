import type { ClusterConfig } from '../core/config/schema.ts';
import type { Mapping } from '../core/mapping.ts';
import type { Kind, Observation, Value } from '../core/observation.ts';
import type { ClusterReport } from '../core/report.ts';
import type { Topology } from '../core/topology.ts';
import type { Access, KubeAccess } from './access.ts';
import { explain } from './failure.ts';

export interface ProbeContext {
  config: ClusterConfig;
  access: Access;
  topology: Topology;
  /** The time between rounds. */
  intervalMs: number;
  /** How long a probe that samples, such as ping, may go on sampling. */
  spanMs: number;
  /** Under `serve`, while the control plane was last seen healthy: a few quick samples will do. */
  calm: boolean;
  /** A calm round in which the status was `ok`, and nothing has been unusual or late. Costly work may take turns. */
  sparing: boolean;
  /** A second run in the same round, after a sign of trouble. */
  again: boolean;
  /** The latest diagnosis. Null in the first round. */
  report: ClusterReport | null;
  /** Aborts when a heavy probe should stop: the control plane turned unhealthy, or planeprobe is stopping. */
  signal: AbortSignal;
}

export type ProbeRun = (context: ProbeContext) => Promise<Observation[]>;

export interface Probe {
  name: string;
  /**
   * - `counters`: every round; in `check`, at both ends of the window.
   * - `round`: every round; in `check`, once.
   * - `everyMs`: at most that often; in `check`, once.
   * - `schedule`: a heavy one. It runs beside the rounds on its own cron schedule, and only while the control
   *   plane is healthy; in `check`, after the window. It has `deadlineMs` to finish.
   */
  cadence:
    | 'counters'
    | 'round'
    | { everyMs: number }
    | { schedule: (config: ClusterConfig) => string; deadlineMs: number };
  /** It measures latency, so a calm round runs it first and alone. */
  timed?: true;
  /**
   * How many sparing rounds in a row skip it: 1 if it reads counters, which lose nothing, and 3 if other probes also
   * notice its faults. It runs at once at any sign of trouble.
   */
  rests?: 1 | 3;
  /** In a sparing round it leaves out some servers. It reads just those when it runs `again`. */
  takesTurns?: true;
  /** Whether this is too little for a diagnosis, but a reason not to rest. */
  isHint?: (found: Observation, config: ClusterConfig) => boolean;
  /** It reads only now and then, and hides a refusal. So a run that gives nothing is no success. */
  optional?: true;
  /** It reads when a diagnosis shows trouble, so it runs again in the round that first does. An `optional` one does too. */
  explains?: true;
  /** Whether the config gives it the access that it needs. */
  applies: (config: ClusterConfig) => boolean;
  /** Called once per cluster, so that a cursor can live in the closure. */
  start: (mappings: readonly Mapping[]) => ProbeRun;
}

interface KubeProbe extends Omit<Probe, 'applies' | 'start'> {
  start: (
    mappings: readonly Mapping[],
  ) => (kube: KubeAccess, context: ProbeContext) => Promise<Observation[]>;
}

/** A probe that needs the Kubernetes API. */
export function kubeProbe({ start, ...probe }: KubeProbe): Probe {
  return {
    ...probe,
    applies: (config) => config.kubernetes !== undefined,
    start: (mappings) => {
      const run = start(mappings);
      return async (context) => (context.access.kube ? run(context.access.kube, context) : []);
    },
  };
}

export interface About {
  subject: string;
  peer?: string;
}

/** An observation that ends now. The caller of the probe fills in `source` and `expiresAt`. */
export function measured<K extends Kind>(kind: K, about: About, value: Value<K>, from?: number): Observation {
  const to = Date.now();
  return { kind, ...about, from: from ?? to, to, source: '', value } as Observation;
}

export function unmeasured(kind: Kind, about: About, error: unknown): Observation {
  const to = Date.now();
  return { kind, ...about, from: to, to, source: '', missing: explain(error) } as Observation;
}

/** Turns one attempt into an observation, so that a failure spoils nothing else. */
export async function observe<K extends Kind>(
  kind: K,
  about: About,
  attempt: () => Promise<Value<K>>,
): Promise<Observation> {
  const from = Date.now();
  try {
    return measured(kind, about, await attempt(), from);
  } catch (error) {
    return unmeasured(kind, about, error);
  }
}

export function isHeavy({ cadence }: Probe): boolean {
  return typeof cadence === 'object' && 'schedule' in cadence;
}
