// Controllers live on watches. One that keeps ending makes each of them list everything again.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeAccess } from '../../../access/access.ts';
import { explain } from '../../../access/failure.ts';
import { kubeProbe, measured } from '../../../access/probe.ts';
import { enoughSpoiled } from '../observations.ts';
import { routesOf } from './routes.ts';
import type { Route } from './routes.ts';

/** Longer than the watches that the servers' own figure counts as short. */
const askedSeconds = 45;
const path = `/api/v1/namespaces?watch=1&fieldSelector=metadata.name%3Ddefault&resourceVersion=0&timeoutSeconds=${askedSeconds}`;
/** It ends by itself if no round renews it. */
const outlivesRoundMs = 40_000;
/** Each refusal is a line in the audit log. */
const refusedMs = 600_000;
const betweenMs = 200;
/** Apart from those that the metrics probe numbers. */
const connection = { id: -1, reconnect: false };

/** One watch after the other on one route. */
class Lane {
  readonly #kube: KubeAccess;
  readonly #route: Route;
  readonly #onEarlyEnd: () => void;
  #spoiled: number[] = [];
  #openSince: number | undefined;
  #earlyMs = 0;
  #until = 0;
  #refusedUntil = 0;
  #running = false;
  #hasWatched = false;

  constructor(kube: KubeAccess, route: Route, onEarlyEnd: () => void) {
    this.#kube = kube;
    this.#route = route;
    this.#onEarlyEnd = onEarlyEnd;
  }

  /** Null until a watch has begun. */
  get spoiled(): number[] | null {
    if (performance.now() - (this.#openSince ?? Infinity) >= this.#earlyMs) this.#spoiled = [];
    return this.#hasWatched ? [...this.#spoiled] : null;
  }

  renew(earlyMs: number): void {
    this.#earlyMs = earlyMs;
    this.#until = performance.now() + outlivesRoundMs;
    if (!this.#running && performance.now() >= this.#refusedUntil) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    while (performance.now() < this.#until && (await this.#watch()))
      await sleep(betweenMs, undefined, { ref: false });
    this.#running = false;
    this.#spoiled = [];
  }

  /** Whether it began. A server that turns it away is for the other probes to judge. */
  async #watch(): Promise<boolean> {
    let began = false;
    // The access tries again by itself when the connection is cut.
    const sink = (): (() => void) => {
      this.#end();
      this.#openSince = performance.now();
      began = this.#hasWatched = true;
      return () => undefined;
    };
    const request = { server: this.#route.server, connection, sink, timeoutMs: 2000 * askedSeconds };
    await this.#kube.get(path, request).catch((error: unknown) => {
      if (explain(error).reason === 'denied') this.#refusedUntil = performance.now() + refusedMs;
    });
    this.#end();
    return began;
  }

  #end(): void {
    if (this.#openSince === undefined) return;
    const ms = Math.round(performance.now() - this.#openSince);
    this.#openSince = undefined;
    this.#spoiled = ms < this.#earlyMs ? [...this.#spoiled, ms].slice(-enoughSpoiled) : [];
    if (this.#spoiled.length > 0) this.#onEarlyEnd();
  }
}

export const watches = kubeProbe({
  name: 'watches',
  cadence: 'counters',
  optional: true,
  start: () => {
    let lanes = new Map<string, Lane>();
    let renewAll = (): void => undefined;
    return (kube, { topology, config }) => {
      const earlyMs = 1000 * config.thresholds.earlyWatchSeconds;
      const routes = routesOf(kube, topology);
      // Each server is watched only after an early end, to tell whether the server ends them or the balancer.
      const laneOf = (route: Route): Lane =>
        lanes.get(route.server) ?? new Lane(kube, route, () => route.subject === 'cluster' && renewAll());
      lanes = new Map(routes.map((route) => [route.server, laneOf(route)]));
      renewAll = () => lanes.forEach((lane) => lane.renew(earlyMs));
      for (const lane of lanes.values())
        if (lane === lanes.get(kube.server) || lane.spoiled?.length) lane.renew(earlyMs);
      const found = routes.flatMap(({ subject, server }) => {
        const spoiled = lanes.get(server)?.spoiled;
        return spoiled ? measured('early-watches', { subject }, { spoiled }) : [];
      });
      return Promise.resolve(found);
    };
  },
});
