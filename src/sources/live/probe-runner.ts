import { withDeadline } from '../../access/failure.ts';
import { measured, unmeasured } from '../../access/probe.ts';
import type { Probe, ProbeContext, ProbeRun } from '../../access/probe.ts';
import { seriesKey } from '../../core/observation.ts';
import type { Observation } from '../../core/observation.ts';
import { redactAll } from '../../core/redact.ts';
import type { ProbeOutcome } from '../../core/round.ts';
import { listed } from '../../features/features.ts';
import { hasServers } from './discovery.ts';

/** On a slow schedule a probe rests for no longer than on the default one: about 30 s, or a minute. */
function longestRestMs({ rests }: Probe): number {
  return rests ? rests * 15_000 + 10_000 : 0;
}

/** Runs one probe for one cluster: never twice at once, never past its deadline, and never throwing. */
export class ProbeRunner {
  readonly probe: Probe;
  outcome: ProbeOutcome | undefined;
  /** Runs in which a call got no answer in time. */
  timeouts = 0;
  readonly #run: ProbeRun;
  #running = false;
  #ranAt = -Infinity;
  #crashed = false;
  #roundsRested = 0;
  /** Runs in a row with no late answer or hint. A probe of counters or a log needs two to tell anything. */
  #quietRuns = 0;
  /** What the last run could not measure, unless the probe itself said for how long that holds. */
  #failures: Observation[] = [];

  constructor(probe: Probe) {
    this.probe = probe;
    this.#run = probe.start(listed(({ mappings }) => mappings));
  }

  /** The time between its runs, unless it has a schedule of its own. */
  get everyMs(): number {
    const { cadence } = this.probe;
    return typeof cadence === 'object' && 'everyMs' in cadence ? cadence.everyMs : 0;
  }

  /** A rare probe that failed is tried again sooner, so that its gap closes soon after the fault ends. */
  get due(): boolean {
    const waitMs = this.outcome?.success ? this.everyMs : this.everyMs / 10;
    return performance.now() - this.#ranAt >= waitMs;
  }

  /** What it read last may no longer hold. */
  makeDue(): void {
    this.#ranAt = -Infinity;
  }

  /** Leaves out one sparing round, if it may. */
  rest(): boolean {
    const mayRest =
      this.#quietRuns >= 2 &&
      this.#roundsRested < (this.probe.rests ?? 0) &&
      performance.now() - this.#ranAt < longestRestMs(this.probe);
    if (mayRest) this.#roundsRested += 1;
    return mayRest;
  }

  async run(context: ProbeContext, deadlineMs: number, freshMs: number): Promise<Observation[]> {
    if (this.#running) return [];
    const { name } = this.probe;
    const began = performance.now();
    this.#running = true;
    this.#roundsRested = 0;
    const restMs = longestRestMs(this.probe);
    // Until there is something to ask, a rare probe has not had its turn.
    const known = hasServers(context.config, context.topology);
    if (known) this.#ranAt = began;
    const work = (async () => this.#run(context))().finally(() => (this.#running = false));
    const about = { subject: 'planeprobe', peer: name };
    const found = await withDeadline(deadlineMs, () => work).then(
      (observations) => (this.#crashed ? [...observations, measured('probe', about, {})] : observations),
      (error: unknown) => [unmeasured('probe', about, error)],
    );
    this.#crashed = found.some(({ kind, missing }) => kind === 'probe' && missing);
    const late = found.some(({ missing }) => missing?.reason === 'timeout');
    if (late) this.timeouts += 1;
    const hinted = found.some((item) => this.probe.isHint?.(item, context.config));
    this.#quietRuns = late || hinted ? 0 : this.#quietRuns + 1;
    // With no member known, a probe of the members has asked nothing, which is no success.
    const success = !found.some(({ missing }) => missing) && (found.length > 0 || known);
    const lastSuccessAt = success ? Date.now() : (this.outcome?.lastSuccessAt ?? null);
    if (found.length > 0 || !this.probe.optional)
      this.outcome = { name, success, durationMs: performance.now() - began, lastSuccessAt };
    // A literal that begins with a spread would give each one a hidden class of its own, and slow all that reads them.
    const stamped = found.map((item) => {
      const expiresAt = Math.max(item.expiresAt ?? 0, item.to + freshMs + restMs);
      return Object.assign({}, redactAll(item), { source: name, expiresAt });
    });
    // A failure ends with the next run, also if that finds nothing there to observe, such as no pod.
    const keyOf = ({ kind, subject, peer }: Observation): string => seriesKey(kind, subject, peer);
    const again = new Set(found.map(keyOf));
    for (const item of this.#failures) if (!again.has(keyOf(item))) item.expiresAt = item.to;
    this.#failures = stamped.filter(({ missing }, index) => missing && found[index]?.expiresAt === undefined);
    return stamped;
  }
}
