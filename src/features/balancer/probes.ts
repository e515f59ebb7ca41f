import { networkInterfaces } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../../access/failure.ts';
import { observe } from '../../access/probe.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import type { Connection } from '../../core/connection.ts';
import type { ReadLatency } from '../../core/facts.ts';
import type { Observation } from '../../core/observation.ts';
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
/** Between the few connections of a calm round, which should end before the other probes begin. */
const calmGapMs = 35;

function stalled(reads: ReadLatency | null | undefined): boolean {
  return Boolean(reads && (reads.failed > 0 || (reads.maxMs ?? 0) - (reads.p50Ms ?? 0) >= stallMs));
}

/** How many a calm round opens to one of `count` targets of a kind. In a sparing round they take turns. */
function calmShare({ sparing }: ProbeContext, turn: number, index: number, count: number): number {
  return !sparing || turn % count === index ? 1 : 0;
}

function memberTargets(context: ProbeContext, turn: number): Target[] {
  const { access, topology, calm, report } = context;
  return topology.members.flatMap(({ id, endpoint: url }, index, all): Target[] => {
    const last = report?.members.find((member) => member.id === id);
    // A lasting connection resends a lost packet within milliseconds, so a calm round needs new ones too.
    const fewest =
      calm && !stalled(last?.reads) ? 2 * calmShare(context, turn, index, all.length) : toOneServer;
    return url && (last?.state ?? 'up') === 'up'
      ? [{ subject: id, url, connect: () => access.connectToEtcd(url), fewest }]
      : [];
  });
}

function serverTargets(context: ProbeContext, turn: number): Target[] {
  const { access, topology, calm, report } = context;
  const { kube } = access;
  if (!kube) return [];
  const target = (subject: string, url: string, fewest: number): Target => ({
    subject,
    url,
    fewest,
    connect: () => kube.connect(url),
  });
  const others = topology.apiServers.flatMap(({ id, url }, index, all) => {
    const quiet = calm && !stalled(report?.apiServers.find((server) => server.id === id)?.reads);
    const fewest = quiet ? calmShare(context, turn, index, all.length) : toOneServer;
    return url && url !== kube.server ? target(id, url, fewest) : [];
  });
  const behind =
    others.length === topology.apiServers.length
      ? Math.max(1, others.length)
      : (topology.apiServers[0]?.standsFor ?? 1);
  return [target('cluster', kube.server, calm ? behind : throughBalancer), ...others];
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
    let wanted = most;
    if (!(await this.stalled)) wanted = (await compare) ? throughBalancer : 0;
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
    const overMs = Math.min(this.#spanMs / 3, fewest * (fewest < toOneServer ? calmGapMs : 200));
    const loop = performance.eventLoopUtilization();
    await this.#open(fewest, overMs, () => true);
    // While planeprobe is busy, as when `check` starts, a short stall cannot be told from its own work.
    if (fewest === toOneServer && performance.eventLoopUtilization(loop).utilization > 0.5)
      await this.#open(fewest, overMs, () => true);
    const limitMs = (): number => Math.min(usualMs, ...timesOf(this.#done)) + stallMs;
    const waitMs = Math.min(limitMs() + stallMs, Math.max(this.#spanMs / 4, 2 * stallMs));
    await withDeadline(waitMs, () => Promise.all(this.#running)).catch(() => undefined);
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

/** A lasting connection hides a bad backend, and the other probes bypass a bad balancer. */
export const newConnections: Probe = {
  name: 'new-connections',
  timed: true,
  cadence: 'round',
  applies: () => true,
  start: () => {
    let past = new Map<string, { quickestMs: number; stalled: boolean }>();
    let turn = 0;

    async function finish(
      context: ProbeContext,
      target: Target,
      sample: Sample,
      compare?: Promise<boolean>,
    ): Promise<Observation[]> {
      const { subject, url } = target;
      const found = await observe('new-connections', { subject }, async () => {
        const connections = await sample.finish(compare);
        if (connections.length > 0)
          past.set(url, { quickestMs: Math.min(...timesOf(connections)), stalled: await sample.stalled });
        if (subject !== 'cluster') return { url, connections };
        const inCluster = context.config.kubernetes?.inCluster && { inCluster: true };
        return { url, connections, localServer: localServer(context, url), ...inCluster };
      });
      if (found.kind === 'new-connections' && found.value?.connections.length === 0) return [];
      // It has to last until its next turn.
      const turns = Math.max(context.topology.members.length, context.topology.apiServers.length);
      return [found.missing ? found : { ...found, expiresAt: found.to + (turns + 2) * context.intervalMs }];
    }

    return async (context) => {
      const { spanMs, config, topology } = context;
      turn += 1;
      const targets = [...serverTargets(context, turn), ...memberTargets(context, turn)];
      past = new Map([...past].filter(([url]) => targets.some((target) => target.url === url)));
      // In `check`, even the last one's deadline is about the end of the window.
      const beginWithinMs = Math.max(spanMs / 2, spanMs - config.timeout);
      const samples = targets.map((target) => {
        const last = past.get(target.url);
        // One that is new, or has just stalled, does not wait for its turn.
        const fewest = last?.stalled === false ? target.fewest : Math.max(1, target.fewest);
        return { target, sample: new Sample({ ...target, fewest }, beginWithinMs, last?.quickestMs) };
      });
      // To tell the balancer from a backend, each server needs a sample of its own from the same round.
      const kubectlStalled = samples.find(({ target }) => target.subject === 'cluster')?.sample.stalled;
      const found = samples.map(({ target, sample }) => {
        const isServer = topology.apiServers.some(({ id }) => id === target.subject);
        return finish(context, target, sample, isServer ? kubectlStalled : undefined);
      });
      return (await Promise.all(found)).flat();
    };
  },
};
