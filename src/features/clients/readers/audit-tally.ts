import type { Value } from '../../../core/observation.ts';
import { heaviest, loopbackUser, nameOf } from '../flows.ts';
import type { Flow, Watchers } from '../observations.ts';
import type { AuditEvent } from './audit-event.ts';

/** A flood of a minute would vanish in the average of a day, so the rules judge the worst stretch of this length. */
const stretchMs = 10_000;
const overMs = 300_000;
const maxFlows = 20_000;
const maxVerbs = 20;
const maxText = 1000;
const maxAddresses = 1000;
/** These stay open for as long as the client likes. */
const longRunning = /\/(?:log|exec|attach|portforward|proxy)$|^\/(?:debug|logs)$/;
const healthCheck = /^\/(?:ready|live|health)z$/;
/** Kubernetes' own objectives. */
const slowMs = (verb: string): number => (verb === 'list' || verb === 'deletecollection' ? 30_000 : 1000);

class Sums {
  requests = 0;
  ms = 0;
  from = Infinity;
  to = 0;
  rejected = 0;
  failed = 0;
  slow = 0;
  longestWaitMs = 0;
  spent: Map<string, number> | undefined;

  add({ user, verb, resource, at, receivedAt, code, rejected, spent }: AuditEvent): void {
    const ms = Math.max(0, at - receivedAt);
    this.requests++;
    this.ms += ms;
    if (receivedAt < this.from) this.from = receivedAt;
    if (at > this.to) this.to = at;
    const slow = ms > slowMs(verb);
    // A quick time-out is a client that hung up.
    const failed = code >= 500 && (code !== 504 || ms >= 1000);
    if (rejected) this.rejected++;
    // While an API server starts, its health checks fail and its own client waits.
    else if ((failed || slow) && user !== loopbackUser && !healthCheck.test(resource)) {
      this.failed += Number(failed);
      this.slow += Number(slow);
    }
    for (const [where, took] of spent) {
      this.spent ??= new Map();
      if (this.spent.size < 20 || this.spent.has(where))
        this.spent.set(where, (this.spent.get(where) ?? 0) + took);
      if (where === 'apf-queue-wait') this.longestWaitMs = Math.max(this.longestWaitMs, took);
    }
  }
}

interface Known extends Pick<Flow, 'user' | 'verb' | 'resource' | 'level'> {
  agent: string;
  address: string;
  whole: Sums;
  watches?: { open: number; most: number; addresses: Set<string> };
}

interface Stretch {
  from: number;
  to: number;
  sums: Map<Known, Sums>;
}

function flowOf({ user, verb, resource, level, agent, address }: Known, sums: Sums, spanMs: number): Flow {
  const { requests, ms, rejected, failed, slow, longestWaitMs } = sums;
  const spanSeconds = (sums.to - sums.from) / 1000;
  const waitedMs = Math.min(ms, sums.spent?.get('apf-queue-wait') ?? 0);
  const spent = Object.fromEntries(
    [...(sums.spent ?? [])].map(([where, took]) => [nameOf(where), took / 1000]),
  );
  return {
    ...{ user, verb, resource, level, longestWaitMs },
    seats: (ms - waitedMs) / spanMs,
    waiting: waitedMs / spanMs,
    runningMs: (ms - waitedMs) / requests,
    counted: { requests, seconds: ms / 1000, spanSeconds, rejected, failed, slow, spent, agent, address },
  };
}

/** Harm comes first, so that a busy stretch that hurt nobody hides no other. */
function badness({ sums }: Stretch): number {
  let total = 0;
  for (const { ms, rejected, failed, slow } of sums.values())
    total += ms / 1000 + 10 * slow + rejected + failed;
  return total;
}

/** One API server's audit log, in memory that does not grow with its length. */
export class AuditTally {
  from = Infinity;
  to = 0;
  /** By user, then by resource: a key joined from all three would be built for every line. */
  readonly #users = new Map<string, Map<string, Known[]>>();
  #count = 0;
  #current: Stretch | undefined;
  #worst: Stretch | undefined;
  #worstBadness = -1;
  /** The end of the last stretch that was even a tenth as bad as the worst. */
  #lastBadAt = 0;

  add(event: AuditEvent): void {
    const { stage, verb, at } = event;
    if (at < this.from) this.from = at;
    if (at > this.to) this.to = at;
    const known = this.#known(event);
    if (verb === 'watch' && !event.rejected) {
      if (event.code < 400) countWatch(known, event);
      return;
    }
    if (stage === 'ResponseStarted' || (known.resource.includes('/') && longRunning.test(known.resource)))
      return;
    let stretch = this.#current;
    // Rotated files may be given in any order.
    if (!stretch || Math.abs(at - stretch.from) >= stretchMs) {
      this.#close();
      stretch = this.#current = { from: at, to: at, sums: new Map() };
    }
    if (at > stretch.to) stretch.to = at;
    let sums = stretch.sums.get(known);
    if (!sums) stretch.sums.set(known, (sums = new Sums()));
    sums.add(event);
    known.whole.add(event);
  }

  /** With the times of the worst stretch. */
  result(): { from: number; to: number; value: Value<'apiserver-clients'> } {
    this.#close();
    const { from, to, sums } = this.#worst ?? { from: this.from, to: this.to, sums: new Map<Known, Sums>() };
    const wholeMs = Math.max(1000, this.to - this.from);
    const spanMs = Math.min(stretchMs, wholeMs);
    const all = [...this.#users.values()].flatMap((own) => [...own.values()].flat());
    const flows = all.filter(({ whole }) => whole.requests > 0).map((it) => flowOf(it, it.whole, wholeMs));
    const watches = all
      .flatMap(({ user, resource, watches: seen }): Watchers[] =>
        seen ? [{ user, resource, count: seen.most, machines: seen.addresses.size }] : [],
      )
      .sort((a, b) => b.count - a.count)
      .slice(0, 3);
    const endedAt = this.#worst && this.to - this.#lastBadAt > overMs ? this.#lastBadAt : null;
    const requests = all.reduce((total, { whole }) => total + whole.requests, 0);
    return {
      from,
      to,
      value: {
        samples: null,
        flows: heaviest([...sums].map(([known, its]) => flowOf(known, its, spanMs))),
        whole: { seconds: wholeMs / 1000, requests, flows: heaviest(flows), watches, endedAt },
      },
    };
  }

  #known(event: AuditEvent): Known {
    const { user, verb, resource } = event;
    const own = this.#users.get(user);
    const alike = own?.get(resource) ?? [];
    const found = alike.find((it) => it.verb === verb);
    if (found) return found;
    // Past the limits, what is new is counted without its names.
    const full = this.#count >= maxFlows;
    if (!own && user !== '' && (full || user.length > maxText)) return this.#known({ ...event, user: '' });
    const plain = verb === 'watch' ? verb : '';
    const crowded = full || alike.length >= maxVerbs || verb.length + resource.length > maxText;
    if (crowded && (resource !== '' || verb !== plain))
      return this.#known({ ...event, verb: plain, resource: '' });
    const known: Known = {
      user: nameOf(user),
      verb: copy(verb),
      resource: copy(resource),
      level: event.exempt ? 'exempt' : '',
      agent: nameOf(event.agent.split(' ')[0] ?? ''),
      address: nameOf(event.address),
      whole: new Sums(),
    };
    this.#count++;
    this.#users.set(copy(user), (own ?? new Map<string, Known[]>()).set(known.resource, [...alike, known]));
    return known;
  }

  #close(): void {
    const stretch = this.#current;
    const score = stretch ? badness(stretch) : -1;
    if (stretch && score >= this.#worstBadness / 10) this.#lastBadAt = Math.max(this.#lastBadAt, stretch.to);
    if (score > this.#worstBadness) [this.#worst, this.#worstBadness] = [stretch, score];
    this.#current = undefined;
  }
}

const copy = (text: string): string => Buffer.from(text).toString();

function countWatch(known: Known, { stage, address }: AuditEvent): void {
  const watches = (known.watches ??= { open: 0, most: 0, addresses: new Set() });
  // One that ends may have begun before the log did.
  watches.open = Math.max(0, watches.open + (stage === 'ResponseStarted' ? 1 : -1));
  watches.most = Math.max(watches.most, watches.open);
  // Only a user with many watches needs its machines counted.
  if (watches.open > 100 && watches.addresses.size < maxAddresses && !watches.addresses.has(address))
    watches.addresses.add(copy(address));
}
