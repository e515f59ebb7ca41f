// A round samples for a moment, so a server that stalls now and then slips between two rounds. The pulse fills that gap.
import { setTimeout as sleep } from 'node:timers/promises';
import { explain } from '../../access/failure.ts';
import { measured } from '../../access/probe.ts';
import type { Probe, ProbeContext } from '../../access/probe.ts';
import { hasEtcdAccess } from '../../core/config/hosts.ts';
import { keptMs } from './measure.ts';
import type { Lane, Stall } from './measure.ts';

/** Between two calls: while all is calm, while it is not, and after a stall. None divides a usual period. */
const pauseMs = { calm: 2300, watchful: 530, alert: 370 };
/** It ends by itself if no round renews it. */
const outlivesRoundMs = 40_000;
const tickMs = 100;

interface Target {
  subject: string;
  lane: Lane;
  /** It is called only after a stall, to tell where that lies. */
  onlyWhenAlert: boolean;
  call: (onSend: () => void) => Promise<unknown>;
}

function targetsOf({ access: { kube, etcd }, topology, config }: ProbeContext): Target[] {
  const servers = topology.apiServers.flatMap(({ id, url: server }): Target[] => {
    if (!kube || !server) return [];
    const about = { subject: id };
    const get = (path: string) => (onSend: () => void) => kube.get(path, { server, onSend });
    return [
      { ...about, lane: 'read', onlyWhenAlert: false, call: get('/api/v1/namespaces/default') },
      { ...about, lane: 'apiserver', onlyWhenAlert: true, call: get('/version') },
    ];
  });
  const members = topology.members.flatMap(({ id, endpoint }): Target[] => {
    if (endpoint === null || !hasEtcdAccess(config)) return [];
    const onlyWhenAlert = servers.length > 0;
    return [{ subject: id, lane: 'etcd', onlyWhenAlert, call: () => etcd.memberList(endpoint) }];
  });
  return [...servers, ...members];
}

/** By the ticks that came meanwhile, since planeprobe itself may be the one that was paused. Null if it was refused. */
async function waitedMs({ call }: Target): Promise<number | null> {
  let ticks = 0;
  const timer = setInterval(() => (ticks += 1), tickMs).unref();
  try {
    await call(() => (ticks = 0));
    return ticks * tickMs;
  } catch (error) {
    return explain(error).reason === 'timeout' ? ticks * tickMs : null;
  } finally {
    clearInterval(timer);
  }
}

class Pulse {
  readonly #lanes = new Map<string, { stalls: Stall[]; running: boolean }>();
  #alertUntil = 0;
  #context: ProbeContext | undefined;
  #until = 0;

  renew(context: ProbeContext): void {
    this.#context = context;
    this.#until = performance.now() + outlivesRoundMs;
    const targets = targetsOf(context);
    for (const key of this.#lanes.keys())
      if (!targets.some((it) => keyOf(it) === key)) this.#lanes.delete(key);
    for (const target of targets) if (!target.onlyWhenAlert || this.#isAlert()) void this.#beat(target);
  }

  stallsOf(target: Target): Stall[] {
    return this.#lanes.get(keyOf(target))?.stalls.filter(({ at }) => Date.now() - at < keptMs) ?? [];
  }

  #isAlert(): boolean {
    return performance.now() < this.#alertUntil;
  }

  #pauseMs({ calm }: ProbeContext): number {
    if (this.#isAlert()) return pauseMs.alert;
    return calm ? pauseMs.calm : pauseMs.watchful;
  }

  /** The other masters are asked too, to tell a stall of one from a stall of the way to all. */
  #alert(context: ProbeContext): void {
    this.#alertUntil = performance.now() + keptMs;
    for (const target of targetsOf(context)) void this.#beat(target);
  }

  async #beat(target: Target): Promise<void> {
    const lane = this.#lanes.get(keyOf(target)) ?? { stalls: [], running: false };
    if (lane.running) return;
    this.#lanes.set(keyOf(target), Object.assign(lane, { running: true }));
    // Late calls in a row are one stall. The first call may have to connect, and is none.
    let [wasLate, isFirst] = [false, true];
    while (this.#context && performance.now() < this.#until && this.#lanes.get(keyOf(target)) === lane) {
      const [context, at] = [this.#context, Date.now()];
      const ms = await waitedMs(target);
      if (ms === null) break;
      const isLate: boolean = !isFirst && ms >= context.config.thresholds.stallMs;
      if (isLate) {
        const begun = (wasLate ? lane.stalls.pop()?.at : undefined) ?? at;
        lane.stalls = [...this.stallsOf(target), { at: begun, ms: at - begun + ms }];
        this.#alert(context);
      }
      [wasLate, isFirst] = [isLate, false];
      if (target.onlyWhenAlert && !this.#isAlert()) break;
      await sleep(this.#pauseMs(context), undefined, { ref: false });
    }
    lane.running = false;
  }
}

function keyOf({ subject, lane }: Target): string {
  return `${subject} ${lane}`;
}

export const pulseProbe: Probe = {
  name: 'pulse',
  cadence: 'counters',
  applies: (config) => config.kubernetes !== undefined || hasEtcdAccess(config),
  start: () => {
    const pulse = new Pulse();
    return (context) => {
      pulse.renew(context);
      const found = targetsOf(context).flatMap((target) => {
        const stalls = pulse.stallsOf(target);
        return stalls.length > 0
          ? measured('stalls', { subject: target.subject, peer: target.lane }, stalls)
          : [];
      });
      return Promise.resolve(found);
    };
  },
};
