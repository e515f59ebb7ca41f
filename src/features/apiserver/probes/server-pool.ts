import type { Sample } from '../../../core/mapping.ts';
import { sum } from '../../../core/numbers.ts';

export interface Page {
  samples: Sample[];
  /** In bytes. */
  size: number;
  /** When it was read. */
  at: number;
  /** How many servers' counters it holds, if it is a pool's. */
  servers?: number;
}

/** Reads a page over the lasting connection of that number. `reconnect` lets the balancer choose again. */
export type ReadPage = (connection: number, reconnect: boolean) => Promise<Page>;

type Counters = Map<string, Sample>;

interface Server {
  startedAt: number;
  counters: Counters;
  /** What the other servers counted while this one was the primary. */
  fromOthers: Counters;
}

/** Enough to find three servers behind a balancer that chooses at random, 98 times in 100. */
const triesPerServer = 4;
const fewestTries = 12;
/** After this many pages of one server, the address is taken to lead to no other. */
const triesOfOneServer = 6;
const searchEveryMs = 300_000;
const mostServers = 16;

/** Counters of requests add up over servers. Those of a process's own resources, and gauges, do not. */
function countersOf({ samples }: Page): Counters {
  const counters = samples.filter(({ name }) => /^(?!process_|go_).*_(?:total|sum|count|bucket)$/.test(name));
  return new Map(counters.map((sample) => [sample.name + JSON.stringify(sample.labels), sample]));
}

/** Two servers may have started in the same instant, but a server's request counters never fall. */
function isSame(server: Server, startedAt: number, counters: Counters): boolean {
  // The start time is derived from the boot time, which wobbles.
  if (Math.abs(server.startedAt - startedAt) > 2) return false;
  return [...server.counters].every(
    ([key, { name, value }]) =>
      !name.startsWith('apiserver_request_') || (counters.get(key)?.value ?? 0) >= value,
  );
}

function add(totals: Counters, key: string, sample: Sample, amount: number): void {
  totals.set(key, { ...sample, value: (totals.get(key)?.value ?? 0) + amount });
}

function addGrowth(totals: Counters, before: Counters, after: Counters): void {
  for (const [key, sample] of after)
    add(totals, key, sample, Math.max(0, sample.value - (before.get(key)?.value ?? 0)));
}

/**
 * The API servers behind one address, as one. Each is compared only with itself. The page is that of the primary, with
 * what the others have counted since it was first read added to its counters.
 */
export class ServerPool {
  /** The one that was read last comes last. */
  #servers: Server[] = [];
  /** Those of the last reading, with their counters of that time. */
  #last = new Map<Server, Counters>();
  #primary: Server | undefined;
  #searchedAt = -Infinity;

  /** `listed` is how many servers the cluster has. No further page is begun after `deadlineMs`. */
  async read(readPage: ReadPage, listed: number, deadlineMs: number): Promise<Page> {
    const searching = performance.now() - this.#searchedAt > searchEveryMs || this.#last.size > 1;
    const pages = await this.#collect(readPage, searching ? listed : 1, deadlineMs);
    if (searching) this.#searchedAt = performance.now();

    const [primary, page] = [...pages].find(([server]) => server === this.#primary) ?? [...pages][0] ?? [];
    if (!primary || !page) throw new Error('no metrics page was read');
    for (const [server, before] of this.#last) {
      if (server !== primary && pages.has(server)) addGrowth(primary.fromOthers, before, server.counters);
    }
    const compared = [...pages.keys()].filter((server) => this.#last.size === 0 || this.#last.has(server));
    this.#primary = primary;
    this.#last = new Map([...pages.keys()].map((server) => [server, server.counters]));

    const totals = new Map(primary.counters);
    for (const [key, sample] of primary.fromOthers) add(totals, key, sample, sample.value);
    const counted = new Set(primary.counters.values());
    const all = [...pages.values()];
    return {
      samples: [...page.samples.filter((sample) => !counted.has(sample)), ...totals.values()],
      servers: Math.max(1, compared.length),
      size: sum(all.map(({ size }) => size)),
      at: Math.round(sum(all.map(({ at }) => at)) / all.length),
    };
  }

  /** One page of each server. A connection that leads to a server of its own is kept for the next time. */
  async #collect(readPage: ReadPage, wanted: number, deadlineMs: number): Promise<Map<Server, Page>> {
    const end = performance.now() + deadlineMs;
    const pages = new Map<Server, Page>();
    let reconnect = false;
    for (let tries = 1; tries <= Math.max(fewestTries, triesPerServer * wanted); tries++) {
      const page = await readPage(pages.size, reconnect);
      const server = this.#identify(page);
      reconnect = pages.has(server);
      pages.set(server, page);
      const complete = pages.size >= wanted && pages.has(this.#primary ?? server);
      if (complete || (pages.size === 1 && tries >= triesOfOneServer) || performance.now() > end) break;
    }
    return pages;
  }

  #identify(page: Page): Server {
    const startedAt = page.samples.find(({ name }) => name === 'process_start_time_seconds')?.value ?? 0;
    const counters = countersOf(page);
    const known = this.#servers.find((server) => isSame(server, startedAt, counters));
    const server = Object.assign(known ?? { fromOthers: new Map<string, Sample>() }, { startedAt, counters });
    this.#servers = [...this.#servers.filter((other) => other !== server), server].slice(-mostServers);
    return server;
  }
}
