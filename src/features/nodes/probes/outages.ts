import type { Thresholds } from '../../../core/thresholds.ts';
import type { NodeStatus, Taint } from '../observations.ts';
import { isLost, stateOf } from '../rules/state.ts';
import { isOutageTaint } from '../rules/tolerations.ts';

interface Outage {
  seenAt: number;
  /** Set once it is known to be more than a start. */
  began?: number;
  /** The taint last seen, and when the first of an unbroken run of taints was added. */
  taint?: Taint & { firstAt: number | null };
  endedAt?: number;
}

/** Each node's latest outage, kept from round to round. */
export class Outages {
  readonly #byNode = new Map<string, Outage>();

  /** Takes every node that exists, and forgets the others. */
  note(nodes: { name: string; ready: boolean }[], now: number): void {
    const names = new Set(nodes.map(({ name }) => name));
    for (const name of this.#byNode.keys()) if (!names.has(name)) this.#byNode.delete(name);
    for (const { name, ready } of nodes) if (!ready) this.#outageOf(name, now);
  }

  /** When a round first saw it, or 0. */
  seenAt(name: string): number {
    return this.#byNode.get(name)?.seenAt ?? 0;
  }

  #outageOf(name: string, now: number): Outage {
    const known = this.#byNode.get(name);
    const outage = known && known.endedAt === undefined ? known : { seenAt: now };
    this.#byNode.set(name, outage);
    return outage;
  }

  #recovered(node: NodeStatus, now: number): NodeStatus {
    const past = this.#byNode.get(node.name);
    if (!past) return node;
    past.endedAt ??= node.since ?? now;
    // A later change is the end of another outage, which fell between two rounds.
    return { ...node, downSince: past.endedAt === node.since ? (past.began ?? null) : null };
  }

  /** Adds what the Node object forgets: when a past outage began, and when this one's first taint was added. */
  remember(node: NodeStatus, now: number, limits: Thresholds): NodeStatus {
    if (node.ready === 'True') return this.#recovered(node, now);
    const outage = this.#outageOf(node.name, now);
    if (isLost(stateOf(node, now, limits))) outage.began ??= node.since ?? now;
    // When False turns to Unknown, one taint replaces the other with a new time, but the pods' timers run on.
    const own = node.taints?.find(isOutageTaint);
    const before = outage.taint;
    const carried = before && (before.key !== own?.key || before.addedAt === own.addedAt);
    outage.taint = own && { ...own, firstAt: carried ? before.firstAt : own.addedAt };
    const taints = node.taints?.map((it) =>
      it === own ? { ...it, addedAt: outage.taint?.firstAt ?? null } : it,
    );
    return { ...node, taints: taints ?? null };
  }
}
