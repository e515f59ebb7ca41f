import type { Access } from '../../access/access.ts';
import { openAccess } from '../../access/open.ts';
import type { ClusterConfig } from '../../core/config/schema.ts';
import { isUnhealthy } from '../../core/report.ts';
import { Prober } from './prober.ts';
import type { Remembered } from './prober.ts';
import type { Round } from '../../core/round.ts';
import { runRound } from './run-round.ts';
import { Schedule } from './schedule.ts';

/** One cluster under `serve`. The caller decides when each round runs. */
export class Monitor {
  readonly #config: ClusterConfig;
  readonly #intervalMs: number;
  readonly #schedules: Schedule[] = [];
  #remembered: Remembered | undefined;
  #open: { access: Access; prober: Prober } | undefined;
  #heavyRuns = new AbortController();
  #closed = false;

  /** `intervalMs` is the time between rounds, from which follows how long an observation stays fresh. */
  constructor(config: ClusterConfig, intervalMs = 15_000) {
    this.#config = config;
    this.#intervalMs = intervalMs;
  }

  /** Before the first round. */
  restore(remembered: Remembered): void {
    this.#remembered = remembered;
  }

  async round(): Promise<Round> {
    const { prober } = (this.#open ??= await this.#start());
    if (this.#closed) this.close();
    const round = await runRound(prober);
    if (isUnhealthy(round.report)) this.#stopHeavyRuns();
    return round;
  }

  close(): void {
    this.#closed = true;
    this.#stopHeavyRuns();
    for (const schedule of this.#schedules.splice(0)) schedule.stop();
    this.#open?.access.close();
  }

  async #start(): Promise<{ access: Access; prober: Prober }> {
    const config = this.#config;
    const intervalMs = this.#intervalMs;
    const access = await openAccess(config);
    const pace = {
      intervalMs,
      spanMs: Math.min(2000, intervalMs / 3),
      windowMs: config.thresholds.windowSeconds * 1000,
    };
    const prober = new Prober(config, access, pace, this.#remembered);
    this.#remembered = undefined;
    for (const runner of prober.runners) {
      const { cadence } = runner.probe;
      if (typeof cadence !== 'object' || !('schedule' in cadence)) continue;
      // Its first turn comes at once, and passes, since there is no report yet.
      const turn = (): void => {
        if (!prober.report || isUnhealthy(prober.report)) return;
        const pause = Math.max(schedule.intervalMs, intervalMs);
        void prober.run([runner], { heavy: { signal: this.#heavyRuns.signal, intervalMs: pause } });
      };
      // The turn that follows a step of the clock is none that anybody chose.
      const schedule = new Schedule(cadence.schedule(config), {
        turn,
        clockStep: () => (prober.report = null),
      });
      schedule.start();
      this.#schedules.push(schedule);
    }
    return { access, prober };
  }

  #stopHeavyRuns(): void {
    this.#heavyRuns.abort();
    this.#heavyRuns = new AbortController();
  }
}
