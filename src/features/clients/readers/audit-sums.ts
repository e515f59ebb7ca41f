import type { Harm } from '../observations.ts';
import type { AuditEvent } from './audit-event.ts';

const maxPlaces = 20;

/** Some requests of one flow, added up. */
export class Sums {
  requests = 0;
  ms = 0;
  from = Infinity;
  to = 0;
  rejected = 0;
  failed = 0;
  slow = 0;
  longestWaitMs = 0;
  spent: Map<string, number> | undefined;

  add({ at, receivedAt, rejected, spent }: AuditEvent, harm: Harm | null): void {
    this.requests++;
    this.ms += Math.max(0, at - receivedAt);
    if (receivedAt < this.from) this.from = receivedAt;
    if (at > this.to) this.to = at;
    if (rejected) this.rejected++;
    if (harm === 'failed') this.failed++;
    if (harm === 'slow') this.slow++;
    for (const [where, took] of spent) {
      this.spent ??= new Map();
      if (this.spent.size < maxPlaces || this.spent.has(where))
        this.spent.set(where, (this.spent.get(where) ?? 0) + took);
      if (where === 'apf-queue-wait') this.longestWaitMs = Math.max(this.longestWaitMs, took);
    }
  }

  /** Takes over the counts of a flow that is forgotten. */
  absorb(other: Sums): this {
    for (const field of ['requests', 'ms', 'rejected', 'failed', 'slow'] as const)
      this[field] += other[field];
    this.from = Math.min(this.from, other.from);
    this.to = Math.max(this.to, other.to);
    return this;
  }
}
