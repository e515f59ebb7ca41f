import type { Logger } from 'pino';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { trackProgress } from '../../outputs/plans/view.ts';
import { messageOf } from '../../core/errors.ts';
import { diagnosisOf, Entries } from '../../outputs/history/entry.ts';
import type { History } from '../../outputs/history/history.ts';
import { Monitor } from '../../sources/live/monitor.ts';
import type { Remembered } from '../../sources/live/prober.ts';
import type { Round } from '../../core/round.ts';
import type { ClusterState } from './cluster-state.ts';
import { carryOver, refill, targetOf } from './memory.ts';

/** What all clusters share. A reload may replace any of it. */
export interface Shared {
  history: History;
  dataDir: string;
  intervalMs: number;
}

/** One cluster in `serve`: its monitor, its latest round, and that round's way into history. */
export class Watcher {
  #config: ClusterConfig;
  readonly #shared: Shared;
  readonly #log: Logger;
  readonly #entries = new Entries();
  #monitor: Monitor | null = null;
  /** Where the next round's monitor gets its memory, when it has to be a new one. */
  #renewal: (() => Remembered | null | Promise<Remembered | null>) | null;
  #clusterId: string | null = null;
  #busy = false;
  #closed = false;
  #tracking = false;
  #trackingProblem = '';
  #endedAt = performance.now();
  #state: Omit<ClusterState, 'name' | 'stale' | 'intervalMs'> = {
    round: null,
    roundMs: null,
    rounds: 0,
    skipped: 0,
    stored: 0,
    lastStoredAt: null,
  };

  constructor(config: ClusterConfig, shared: Shared, log: Logger) {
    this.#config = config;
    this.#shared = shared;
    this.#log = log.child({ cluster: config.name });
    this.#renewal = () => refill(shared.history, config, shared.intervalMs);
  }

  get config(): ClusterConfig {
    return this.#config;
  }

  /** Two turns have passed, and the time that a round takes when every call runs out of time. */
  get staleAfterMs(): number {
    return 2 * this.#shared.intervalMs + 4 * this.#config.timeout;
  }

  get state(): ClusterState {
    const { round } = this.#state;
    // The steady clock stands still while the machine sleeps, and the wall clock can be set back.
    const ageMs = Math.max(performance.now() - this.#endedAt, round ? Date.now() - round.input.now : 0);
    const { intervalMs } = this.#shared;
    return { ...this.#state, name: this.#config.name, stale: ageMs > this.staleAfterMs, intervalMs };
  }

  /** New settings for the same endpoints, or a new schedule. They apply from the next round. */
  reconfigure(config: ClusterConfig): void {
    this.#config = config;
    this.#renewal ??= () => carryOver(this.#state.round);
  }

  /** Observations stamped before the step would pass for newer than they are, or spoil a rate. */
  clockStepped(): void {
    this.#renewal = () => {
      const memory = carryOver(this.#state.round);
      return memory && { ...memory, observations: [] };
    };
  }

  /** Runs a round, unless the last one is still running. Never throws. */
  async turn(): Promise<void> {
    if (this.#busy) {
      // The first round starts at once, so the schedule's first turn may fall inside it.
      if (this.#state.rounds > 0) this.#state.skipped++;
      return;
    }
    this.#busy = true;
    try {
      if (!(await this.#round())) await this.#round();
    } catch (error) {
      this.#log.error({ err: error }, 'The round failed');
      this.#renewal = () => null;
    } finally {
      this.#busy = false;
      if (this.#closed) this.close();
    }
  }

  close(): void {
    this.#closed = true;
    this.#monitor?.close();
    this.#monitor = null;
  }

  /** False if another etcd cluster answered: what is remembered is not its past, so the round is dropped. */
  async #round(): Promise<boolean> {
    const monitor = await this.#ready();
    if (this.#closed) return true;
    const began = performance.now();
    const round = await monitor.round();
    const same = this.#clusterId === null || this.#clusterId === round.report.clusterId;
    this.#clusterId = round.report.clusterId;
    if (same) this.#finish(round, began);
    else {
      this.#log.warn(`The etcd cluster ID has changed to ${this.#clusterId ?? 'none'}`);
      this.#renewal = () => null;
      this.#entries.lost();
    }
    return same;
  }

  async #ready(): Promise<Monitor> {
    const renewal = this.#renewal;
    if (this.#monitor && !renewal) return this.#monitor;
    this.#renewal = null;
    const memory = await renewal?.();
    this.#monitor?.close();
    this.#monitor = new Monitor(this.#config, this.#shared.intervalMs);
    if (memory) this.#monitor.restore(memory);
    this.#clusterId = memory?.topology.clusterId ?? null;
    return this.#monitor;
  }

  #finish(round: Round, began: number): void {
    // Closing a monitor fails its calls, which says nothing about the cluster.
    if (this.#closed) return;
    const { status, headline } = round.report;
    const entry = this.#entries.next(round, targetOf(this.#config), this.#shared.intervalMs);
    const before = this.#state.round;
    if (!before || diagnosisOf(before.report) !== diagnosisOf(round.report)) {
      this.#log[status === 'ok' ? 'info' : 'warn']({ status }, headline);
    }

    this.#endedAt = performance.now();
    Object.assign(this.#state, { round, roundMs: this.#endedAt - began, rounds: this.#state.rounds + 1 });

    void this.#shared.history.record(entry).then((stored) => {
      if (stored) Object.assign(this.#state, { stored: this.#state.stored + 1, lastStoredAt: entry.at });
      else this.#entries.lost();
    });
    void this.#track(round);
  }

  async #track({ report }: Round): Promise<void> {
    if (this.#tracking) return;
    this.#tracking = true;
    const problem = await trackProgress(this.#shared.dataDir, report).then(() => '', messageOf);
    if (problem && problem !== this.#trackingProblem) this.#log.warn(problem);
    this.#trackingProblem = problem;
    this.#tracking = false;
  }
}
