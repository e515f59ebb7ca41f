import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { duration } from '../../core/format.ts';
import { History } from '../../outputs/history/history.ts';
import { Schedule } from '../../sources/live/schedule.ts';
import type { Config } from '../config/schema.ts';
import { targetOf } from './memory.ts';
import { Watcher } from './watcher.ts';
import type { Shared } from './watcher.ts';

/** A calm round takes about this long. */
const widestStaggerMs = 500;

/** The clusters, their schedule and their history: all of `serve` but HTTP. */
export class Service {
  reloadFailed = false;
  readonly #log: Logger;
  readonly #shared: Shared;
  readonly #staggered = new Set<NodeJS.Timeout>();
  /** Instances with the same schedule must not all probe a cluster in the same second. */
  readonly #jitter = Math.random();
  #config: Config;
  #schedule: Schedule;
  #watchers: Watcher[];
  #ready = false;

  constructor(config: Config, log: Logger) {
    this.#config = config;
    this.#log = log;
    this.#schedule = this.#scheduleOf(config);
    this.#shared = {
      history: this.#historyOf(config),
      dataDir: config.dataDir,
      intervalMs: this.#schedule.intervalMs,
    };
    this.#watchers = config.clusters.map((cluster) => new Watcher(cluster, this.#shared, log));
  }

  get watchers(): readonly Watcher[] {
    return this.#watchers;
  }

  get shared(): Readonly<Shared> {
    return this.#shared;
  }

  /** Each cluster has had a round. It stays true when a reload adds one. */
  get ready(): boolean {
    return (this.#ready ||= this.#watchers.every(({ state }) => state.round));
  }

  start(): void {
    this.#schedule.start();
  }

  /** A cluster whose settings are the same keeps its connections. */
  async reconfigure(config: Config): Promise<void> {
    const old = this.#config;
    this.#config = config;
    this.#ready = this.ready;
    if (config.dataDir !== old.dataDir || config.retention !== old.retention) {
      // The new one can take the folder's lock only after the old one has let go.
      const closed = this.#shared.history.close();
      if (config.dataDir === old.dataDir) await closed;
      Object.assign(this.#shared, { history: this.#historyOf(config), dataDir: config.dataDir });
    }

    const before = this.#watchers;
    this.#watchers = config.clusters.map((cluster) => {
      const kept = before.find(
        ({ config: was }) => was.name === cluster.name && targetOf(was) === targetOf(cluster),
      );
      const same = config.schedule === old.schedule && isDeepStrictEqual(kept?.config, cluster);
      if (!same) kept?.reconfigure(cluster);
      return kept ?? new Watcher(cluster, this.#shared, this.#log);
    });
    for (const watcher of before) if (!this.#watchers.includes(watcher)) watcher.close();

    this.#pause();
    this.#schedule = this.#scheduleOf(config);
    this.#shared.intervalMs = this.#schedule.intervalMs;
    this.#schedule.start();
  }

  stop(): Promise<void> {
    this.#pause();
    for (const watcher of this.#watchers) watcher.close();
    return this.#shared.history.close();
  }

  #pause(): void {
    this.#schedule.stop();
    for (const timer of this.#staggered) clearTimeout(timer);
    this.#staggered.clear();
  }

  /** Clusters start one after another. All at once, they would queue on our one thread, and read that as latency. */
  #turn(): void {
    const gapMs = Math.min(widestStaggerMs, this.#shared.intervalMs / this.#watchers.length);
    for (const [index, watcher] of this.#watchers.entries()) {
      const timer = setTimeout(() => {
        this.#staggered.delete(timer);
        void watcher.turn();
      }, index * gapMs);
      this.#staggered.add(timer);
    }
  }

  #scheduleOf({ schedule }: Config): Schedule {
    const clockStep = (stepMs: number): void => {
      this.#log.warn(`The clock stepped ${stepMs > 0 ? 'forward' : 'back'} by ${duration(Math.abs(stepMs))}`);
      for (const watcher of this.#watchers) watcher.clockStepped();
    };
    return new Schedule(schedule, { turn: () => this.#turn(), clockStep }, this.#jitter);
  }

  #historyOf({ dataDir, retention }: Config): History {
    return new History({ dataDir, retentionMs: retention }, this.#log);
  }
}
