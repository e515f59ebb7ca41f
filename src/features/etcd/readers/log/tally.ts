import type { RequestGroup } from '../../../../core/facts.ts';
import type { Value } from '../../../../core/observation.ts';
import { cite, type Line } from '../../../../parse/reader.ts';
import type { EtcdEvent, Warning } from './events.ts';
import type { Request } from './request.ts';
import { largeBytes, Classifier } from './classifier.ts';

type Events = Value<'etcd-log'>['slowRequests'];
type Place = Line | null;

interface Slow {
  at: number | null;
  ms: number | null;
  request: Request | null;
  place: Place;
}

/** A healthy member logs up to six slow requests while it starts. With more, all of them count. */
const startUp = { ms: 30_000, slowRequests: 6 };
const trackedGroups = 500;
const reportedGroups = 20;
const maxElections = 1000;

const noEvents = (): Events => ({ count: 0, maxMs: null, firstAt: null, lastAt: null, cite: null });

function note(events: Events, at: number | null, ms: number | null, place: Place): void {
  const worst = ms !== null && ms > (events.maxMs ?? -1);
  if (worst) events.maxMs = ms;
  if (place && (worst || events.count === 0)) events.cite = cite(place);
  events.count++;
  if (at === null) return;
  events.firstAt = Math.min(events.firstAt ?? at, at);
  events.lastAt = Math.max(events.lastAt ?? at, at);
}

/** Adds up one member's log, in memory that does not grow with its length. */
export class Tally {
  /** Slow requests that a start excuses. */
  setAside = 0;
  readonly #onSlow: ((slow: Slow) => void) | undefined;
  readonly #slow = noEvents();
  readonly #warnings: Record<Warning, Events> = {
    slowSyncs: noEvents(),
    clockDrift: noEvents(),
    quotaExceeded: noEvents(),
  };
  readonly #classifier = new Classifier();
  readonly #groups: RequestGroup[] = [];
  /** A key joined from verb and resource would be built for every line. */
  readonly #byResource = new Map<string, RequestGroup[]>();
  readonly #elections = new Map<number, number | null>();
  #start: { at: number | null; excused: Slow[] } | null = null;
  #joining = false;
  #lost: { leader: string; term: number } | null = null;

  /** `onSlow` is called for each slow request that counts. */
  constructor(onSlow?: (slow: Slow) => void) {
    this.#onSlow = onSlow;
  }

  add(event: EtcdEvent, at: number | null, place: Place): void {
    if (event.type === 'slow') this.#slowRequest({ at, ms: event.ms, request: event.request, place });
    else if (event.type === 'trace') this.#classifier.trace(event.ms, event.raftMs);
    else if (event.type === 'warning') this.#warning(event.warning, at, event.ms, place);
    else if (event.type === 'leader') this.#leader(event, at);
    else if (event.type === 'start') {
      this.#start = { at, excused: [] };
      this.#joining = true;
    }
  }

  value(): Value<'etcd-log'> {
    const top = (key: 'count' | 'bytes'): RequestGroup[] => this.#groups.toSorted((a, b) => b[key] - a[key]);
    // The few large requests matter as much as the many that they delayed.
    const large = top('bytes')
      .filter(({ maxBytes }) => maxBytes >= largeBytes)
      .slice(0, reportedGroups / 2);
    return {
      slowRequests: this.#slow,
      slowBy: this.#classifier.counts,
      groups: [...new Set([...large, ...top('count')])].slice(0, reportedGroups),
      ...this.#warnings,
      elections: [...this.#elections].map(([term, at]) => ({ term, at })).sort((a, b) => a.term - b.term),
    };
  }

  #slowRequest(slow: Slow): void {
    const start = this.#start;
    const age = (slow.at ?? NaN) - (start?.at ?? NaN);
    const isStarting = start && age >= 0 && age <= startUp.ms && (slow.request?.bytes ?? 0) < largeBytes;
    if (!isStarting) this.#count(slow);
    else if (start.excused.push(slow) <= startUp.slowRequests) this.setAside++;
    else {
      this.setAside -= startUp.slowRequests;
      this.#start = null;
      for (const each of start.excused) this.#count(each);
    }
  }

  #warning(warning: Warning, at: number | null, ms: number | null, place: Place): void {
    if (warning === 'slowSyncs' && at !== null) this.#classifier.slowSync(at, ms ?? 1000);
    note(this.#warnings[warning], at, ms, place);
  }

  #count(slow: Slow): void {
    const { at, ms, request, place } = slow;
    note(this.#slow, at, ms, place);
    this.#onSlow?.(slow);
    if (ms === null) return;
    this.#classifier.add(at, ms, request);
    if (!request) return;
    const group = this.#group(request.verb, request.resource);
    group.count++;
    group.maxMs = Math.max(group.maxMs, ms);
    group.bytes += request.bytes ?? 0;
    group.maxBytes = Math.max(group.maxBytes, request.bytes ?? 0);
  }

  #group(verb: string, resource: string): RequestGroup {
    const alike = this.#byResource.get(resource) ?? [];
    const known = alike.find((it) => it.verb === verb);
    if (known) return known;
    if (this.#groups.length >= trackedGroups && resource !== 'other keys')
      return this.#group(verb, 'other keys');
    const group = { verb, resource, count: 0, maxMs: 0, bytes: 0, maxBytes: 0 };
    this.#groups.push(group);
    this.#byResource.set(resource, [...alike, group]);
    return group;
  }

  /** A member also says "elected" when it starts, or finds its old leader again. Neither is an election. */
  #leader({ change, leader, term }: Extract<EtcdEvent, { type: 'leader' }>, at: number | null): void {
    if (change === 'lost') {
      this.#lost = { leader, term };
      return;
    }
    const old = this.#joining || (this.#lost?.leader === leader && this.#lost.term === term);
    this.#joining = false;
    if (old || this.#elections.has(term)) return;
    this.#elections.set(term, at);
    if (this.#elections.size > maxElections)
      this.#elections.delete(this.#elections.keys().next().value ?? term);
  }
}
