import type { Value } from '../../../core/observation.ts';
import { copyOf, heaviest, nameOf } from '../flows.ts';
import type { Flow, Harm, Watchers } from '../observations.ts';
import type { AuditEvent, AuditRecord } from './audit-event.ts';
import { AuditHarms, harmOf, isStream, slowMs } from './audit-harms.ts';
import { Pending } from './audit-pending.ts';
import { Sums } from './audit-sums.ts';
import { Windows } from './audit-windows.ts';

/** A flood of a minute would vanish in the average of a day, so the rules judge the worst stretch of this length. */
const stretchMs = 10_000;
const overMs = 300_000;
const maxFlows = 20_000;
const maxVerbs = 20;
const maxText = 1000;
const maxAddresses = 1000;
/** A request that is younger than this when the log ends may just be under way. */
const leastUnansweredMs = 3000;

interface Known extends Pick<Flow, 'user' | 'verb' | 'resource' | 'level'> {
  /** Verb and resource. */
  request: string;
  agent: string;
  address: string;
  whole: Sums;
  watches?: { open: number; most: number; addresses: Set<string> };
}

type Sender = Pick<AuditEvent, 'user' | 'verb' | 'resource' | 'exempt' | 'agent' | 'address'>;
const unnamed: Sender = { user: '', verb: '', resource: '', exempt: false, agent: '', address: '' };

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
  #served = 0;
  readonly #stretches = new Windows<Stretch>(
    stretchMs,
    (from) => ({ from, to: from, sums: new Map() }),
    (stretch) => this.#close(stretch),
  );
  readonly #harms = new AuditHarms();
  readonly #pending = new Pending((request) => this.#unanswered(request));
  #worst: Stretch | undefined;
  #worstBadness = -1;
  /** The end of the last stretch that was even a tenth as bad as the worst. */
  #lastBadAt = 0;

  add(event: AuditRecord): void {
    if ('event' in event) {
      this.#pending.receive(event);
      return;
    }
    this.#pending.answer(event.id);
    this.#extend(event.at);
    if (this.#count >= maxFlows) this.#forgetLightest();
    const { stage, verb, code } = event;
    const known = this.#known(event);
    // A request that fails to log in has only this stage.
    const onlyBegins = stage === 'ResponseStarted' && code !== 401;
    if (verb === 'watch' && code < 400) countWatch(known, event);
    if (onlyBegins || isStream(known.resource)) return;
    const harm = harmOf(event);
    this.#harms.add(event, known.request, harm);
    if (verb !== 'watch' || event.rejected) this.#addLoad(known, event, harm);
  }

  lastAt(): number {
    for (const { at } of this.#pending.remaining()) this.#extend(at);
    return this.to;
  }

  #extend(at: number): void {
    if (at < this.from) this.from = at;
    if (at > this.to) this.to = at;
  }

  #addLoad(known: Known, event: AuditEvent, harm: Harm | null): void {
    const stretch = this.#stretches.at(event.at);
    if (event.at > stretch.to) stretch.to = event.at;
    let sums = stretch.sums.get(known);
    if (!sums) stretch.sums.set(known, (sums = new Sums()));
    sums.add(event, harm);
    known.whole.add(event, harm);
    if (!harm) this.#served++;
  }

  #unanswered(request: AuditEvent): void {
    // An audit policy may leave out the start of a watch, and a policy that logs no answers shows nothing.
    if (request.verb === 'watch' || isStream(request.resource) || this.#count === 0) return;
    if (this.to - request.at < Math.max(leastUnansweredMs, slowMs(request))) return;
    this.#harms.add(request, nameOf(`${request.verb} ${request.resource}`), 'unanswered');
  }

  /** With the times of the worst stretch. */
  result(): { from: number; to: number; value: Value<'apiserver-clients'> } {
    this.lastAt();
    for (const request of this.#pending.remaining()) this.#unanswered(request);
    this.#stretches.closeAll();
    const { from, to, sums } = this.#worst ?? { from: this.from, to: this.to, sums: new Map<Known, Sums>() };
    const wholeMs = Math.max(1000, this.to - this.from);
    const spanMs = Math.min(stretchMs, wholeMs);
    const all = this.#all();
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
        whole: {
          seconds: wholeMs / 1000,
          requests,
          flows: heaviest(flows),
          watches,
          to: this.to,
          endedAt,
          harms: this.#harms.result(),
          served: this.#served,
          lastUnanswered: this.#pending.receivedInARow,
        },
      },
    };
  }

  #known(event: Sender): Known {
    const { user, verb, resource } = event;
    const own = this.#users.get(user);
    const alike = own?.get(resource) ?? [];
    const found = alike.find((it) => it.verb === verb);
    if (found) return found;
    // Past the limits, it is counted without its names.
    if (user.length > maxText) return this.#known({ ...event, user: '' });
    const plain = verb === 'watch' ? verb : '';
    const crowded = alike.length >= maxVerbs || verb.length + resource.length > maxText;
    if (crowded && (resource !== '' || verb !== plain))
      return this.#known({ ...event, verb: plain, resource: '' });
    const known: Known = {
      user: nameOf(user),
      verb: copyOf(verb),
      resource: copyOf(resource),
      request: nameOf(`${verb} ${resource}`),
      level: event.exempt ? 'exempt' : '',
      agent: nameOf(event.agent.split(' ')[0] ?? ''),
      address: nameOf(event.address),
      whole: new Sums(),
    };
    this.#count++;
    this.#users.set(copyOf(user), (own ?? new Map<string, Known[]>()).set(known.resource, [...alike, known]));
    return known;
  }

  #all(): Known[] {
    return [...this.#users.values()].flatMap((own) => [...own.values()].flat());
  }

  /** Makes room for new flows, one of which may be a flood. The lighter half is counted on without names. */
  #forgetLightest(): void {
    const others = this.#known(unnamed);
    const weight = (it: Known): number =>
      it === others ? Infinity : it.whole.ms + it.whole.requests + (it.watches?.most ?? 0);
    const light = new Set(
      this.#all()
        .sort((a, b) => weight(a) - weight(b))
        .slice(0, maxFlows / 2),
    );
    for (const [user, own] of this.#users) {
      for (const [resource, alike] of own) {
        const kept = alike.filter((it) => !light.has(it));
        if (kept.length > 0) own.set(resource, kept);
        else own.delete(resource);
      }
      if (own.size === 0) this.#users.delete(user);
    }
    this.#count -= light.size;
    for (const { whole } of light) others.whole.absorb(whole);
    for (const { sums } of this.#stretches.open()) {
      for (const [known, its] of sums) {
        if (light.has(known) && sums.delete(known))
          sums.set(others, (sums.get(others) ?? new Sums()).absorb(its));
      }
    }
  }

  #close(stretch: Stretch): void {
    const score = badness(stretch);
    if (score >= this.#worstBadness / 10) this.#lastBadAt = Math.max(this.#lastBadAt, stretch.to);
    if (score > this.#worstBadness) [this.#worst, this.#worstBadness] = [stretch, score];
  }
}

function countWatch(known: Known, { stage, address }: AuditEvent): void {
  const watches = (known.watches ??= { open: 0, most: 0, addresses: new Set() });
  // One that ends may have begun before the log did.
  watches.open = Math.max(0, watches.open + (stage === 'ResponseStarted' ? 1 : -1));
  watches.most = Math.max(watches.most, watches.open);
  // Only a user with many watches needs its machines counted.
  if (watches.open > 100 && watches.addresses.size < maxAddresses && !watches.addresses.has(address))
    watches.addresses.add(copyOf(address));
}
