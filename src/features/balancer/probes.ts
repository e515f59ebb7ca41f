import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../../access/failure.ts';
import { observe } from '../../access/probe.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import type { Connection } from '../../core/connection.ts';
import type { ReadLatency } from '../../core/facts.ts';
import { hostOf, isLoopback, portOf } from '../../core/urls.ts';
import { lostOf, timeOf } from './observations.ts';

interface Target {
  subject: string;
  url: string;
  connect: () => Promise<Connection>;
  /** How many connections are enough if none of them stalls. */
  fewest: number;
}

/** A lost packet costs 200 ms or more. */
const stallMs = 150;
/** Twelve miss one bad backend of three less than once in a hundred. */
const throughBalancer = 12;
const toOneServer = 6;
/** After a stall: enough to give a share, and to show a loss of 10% nine times in ten. */
const most = 36;
/** More would tell nothing new of a port that does not answer at all. */
const mostUnanswered = 6;
const enoughLost = 4;
const leastSpanMs = 500;

function stalled(reads: ReadLatency | null | undefined): boolean {
  return Boolean(reads && (reads.failed > 0 || (reads.maxMs ?? 0) - (reads.p50Ms ?? 0) >= stallMs));
}

function targetsOf({ access, topology, calm, report }: ProbeContext): Target[] {
  const { kube } = access;
  const members = topology.members.flatMap(({ id, endpoint: url }): Target[] => {
    const last = report?.members.find((member) => member.id === id);
    // A lasting connection resends a lost packet within milliseconds, so a calm round needs new ones too.
    const fewest = calm && !stalled(last?.reads) ? 2 : toOneServer;
    return url && (last?.state ?? 'up') === 'up'
      ? [{ subject: id, url, connect: () => access.connectToEtcd(url), fewest }]
      : [];
  });
  if (!kube) return members;
  const target = (subject: string, url: string, fewest: number): Target => ({
    subject,
    url,
    fewest,
    connect: () => kube.connect(url),
  });
  const others = topology.apiServers.flatMap(({ id, url }) => {
    const quiet = calm && !stalled(report?.apiServers.find((server) => server.id === id)?.reads);
    return url && url !== kube.server ? target(id, url, quiet ? 1 : toOneServer) : [];
  });
  const behind = others.length === topology.apiServers.length ? Math.max(1, others.length) : 1;
  return [target('cluster', kube.server, calm ? behind : throughBalancer), ...others, ...members];
}

/** Begins connections one after the other, and waits for none, so that those that hang cost no samples. */
class Sample {
  readonly #done: Connection[] = [];
  readonly #running: Promise<unknown>[] = [];
  readonly #target: Target;
  readonly #spanMs: number;
  /** Whether one of the first few stalled or failed. */
  readonly stalled: Promise<boolean>;

  /** `usualMs` is the quickest of the round before. */
  constructor(target: Target, spanMs: number, usualMs = Infinity) {
    this.#target = target;
    this.#spanMs = spanMs;
    this.stalled = this.#begin(usualMs);
  }

  /** `compare` asks for more although it has not stalled. */
  async finish(compare: Promise<boolean> | undefined): Promise<Connection[]> {
    const wanted = (await this.stalled) ? most : (await compare) ? throughBalancer : 0;
    // Where planeprobe's own host is busy, every connection stalls, and more of them would only make that worse.
    const end = performance.now() + Math.max(this.#spanMs, leastSpanMs);
    const worthMore = (): boolean =>
      performance.now() < end &&
      lostOf(this.#done) < enoughLost &&
      (timesOf(this.#done).length > 0 || this.#running.length < mostUnanswered);
    await this.#open(wanted - this.#running.length, this.#spanMs * 0.75, worthMore);
    await Promise.all(this.#running);
    return this.#done;
  }

  async #begin(usualMs: number): Promise<boolean> {
    const { fewest } = this.#target;
    const overMs = Math.min(this.#spanMs / 3, fewest * 200);
    const loop = performance.eventLoopUtilization();
    await this.#open(fewest, overMs, () => true);
    // While planeprobe is busy, as when `check` starts, a short stall cannot be told from its own work.
    if (fewest === toOneServer && performance.eventLoopUtilization(loop).utilization > 0.5)
      await this.#open(fewest, overMs, () => true);
    const limitMs = (): number => Math.min(usualMs, ...timesOf(this.#done)) + stallMs;
    const patienceMs = Math.min(limitMs() + stallMs, Math.max(this.#spanMs / 4, 2 * stallMs));
    await withDeadline(patienceMs, () => Promise.all(this.#running)).catch(() => undefined);
    return timesOf(this.#done).filter((ms) => ms < limitMs()).length < this.#running.length;
  }

  async #open(count: number, overMs: number, go: () => boolean): Promise<void> {
    for (let made = 0; made < count && go(); made++) {
      if (made > 0) await sleep(overMs / count);
      const next = this.#target.connect().then((connection) => this.#done.push(connection));
      // `finish` throws its failure.
      next.catch(() => undefined);
      this.#running.push(next);
    }
  }
}

function timesOf(connections: Connection[]): number[] {
  return connections.filter(({ failure }) => !failure).map(timeOf);
}

/** On a master, the kubeconfig of RKE2, k3s and kubespray names loopback. On a worker, that is a balancer. */
function localServer({ topology }: ProbeContext, url: string): string | undefined {
  if (!isLoopback(hostOf(url))) return undefined;
  const own = Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  return topology.apiServers.find(
    (server) => server.url && portOf(server.url) === portOf(url) && own.includes(hostOf(server.url)),
  )?.id;
}

/** A lasting connection hides a bad backend, and the other probes go round a bad balancer. */
export const newConnections: Probe = {
  name: 'new-connections',
  cadence: 'round',
  applies: () => true,
  start: () => {
    let usual = new Map<string, number>();
    return (context) => {
      const { spanMs, config } = context;
      // In `check`, even the last one's deadline is about the end of the window.
      const beginWithinMs = Math.max(spanMs / 2, spanMs - config.timeout);
      const samples = targetsOf(context).map((target) => ({
        ...target,
        sample: new Sample(target, beginWithinMs, usual.get(target.url)),
      }));
      // To tell the balancer from a backend, each server needs a sample of its own from the same round.
      const wayStalled = samples.find(({ subject }) => subject === 'cluster')?.sample.stalled;
      usual = new Map();
      return Promise.all(
        samples.map(({ subject, url, sample }) =>
          observe('new-connections', { subject }, async () => {
            const isServer = context.topology.apiServers.some(({ id }) => id === subject);
            const connections = await sample.finish(isServer ? wayStalled : undefined);
            usual.set(url, Math.min(...timesOf(connections)));
            return {
              url,
              connections,
              ...(subject === 'cluster' && { localServer: localServer(context, url) }),
              ...(subject === 'cluster' && config.kubernetes?.inCluster && { inCluster: true }),
            };
          }),
        ),
      );
    };
  },
};
