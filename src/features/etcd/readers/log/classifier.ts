import type { Request } from './request.ts';

type Cause = 'disk' | 'raft' | 'range';

interface Recent {
  at: number | null;
  ms: number;
  request: Request | null;
  cause: Cause | null;
  traced: boolean;
}

/** A response that takes about the 100 ms of etcd's limit to build, however quiet the member. */
export const largeBytes = 5e6;
const smallBytes = 100e3;
/** With a trace to show that the time went into the range itself, this much is enough. */
const heavy = { bytes: 1e6, keys: 500 };
/** The lines that explain a slow request stand close to it. */
const remembered = 256;
const traceReach = 32;

/** Classifies one member's slow requests by where the time went, and leaves out what its log cannot tell. */
export class Classifier {
  readonly counts: Record<Cause, number> = { disk: 0, raft: 0, range: 0 };
  readonly #recent: Recent[] = [];
  #added = 0;
  #lastSync: { at: number; ms: number } | null = null;

  add(at: number | null, ms: number, request: Request | null): void {
    const entry: Recent = { at, ms, request, cause: null, traced: false };
    this.#recent[this.#added++ % remembered] = entry;
    this.#assign(entry, byShape(request));
  }

  /** A range's trace follows its warning, and gives the same duration but for the time that logging took. */
  trace(ms: number, raftMs: number): void {
    let best: Recent | undefined;
    let distance = Math.max(20, ms * 0.05);
    for (let back = 1; back <= Math.min(this.#added, traceReach) && distance > 0.5; back++) {
      const entry = this.#recent[(this.#added - back) % remembered];
      if (!entry || entry.traced || !isRead(entry.request) || Math.abs(entry.ms - ms) >= distance) continue;
      best = entry;
      distance = Math.abs(entry.ms - ms);
    }
    if (!best) return;
    best.traced = true;
    // Large ranges that run side by side also delay each other's turn with the leader.
    const spentInRange = isHeavy(best.request) && ms - raftMs >= Math.min(100, ms / 4);
    const otherwise = raftMs > ms / 2 ? 'raft' : null;
    this.#assign(best, spentInRange ? 'range' : otherwise);
  }

  /** The only proof of disk that a log holds: a WAL sync that was slow while the request waited. */
  slowSync(at: number, ms: number): void {
    this.#lastSync = { at, ms };
    for (const entry of this.#recent) if (entry.cause !== 'disk') this.#assign(entry, entry.cause);
  }

  #assign(entry: Recent, guess: Cause | null): void {
    const cause =
      guess !== 'range' && (entry.cause === 'disk' || this.#waitedForSync(entry)) ? 'disk' : guess;
    if (entry.cause) this.counts[entry.cause]--;
    if (cause) this.counts[cause]++;
    entry.cause = cause;
  }

  #waitedForSync({ at, ms }: Recent): boolean {
    const sync = this.#lastSync;
    if (at === null || !sync) return false;
    return Math.min(at, sync.at) - Math.max(at - ms, sync.at - sync.ms) >= Math.min(ms, sync.ms) / 2;
  }
}

function isRead(request: Request | null): boolean {
  return request?.verb === 'GET' || request?.verb === 'LIST' || request?.verb === 'COUNT';
}

function isHeavy(request: Request | null): boolean {
  return (request?.bytes ?? 0) >= heavy.bytes || (request?.keys ?? 0) >= heavy.keys;
}

/** A slow write proves nothing: its apply also waits for locks and for the CPU. A count may walk any number of keys. */
function byShape(request: Request | null): Cause | null {
  if (!request) return null;
  const { verb, bytes, linearizable } = request;
  if (bytes !== null && bytes >= largeBytes) return 'range';
  const small =
    verb === 'GET' ? (bytes ?? 0) < heavy.bytes : verb === 'LIST' && bytes !== null && bytes < smallBytes;
  return small && linearizable ? 'raft' : null;
}
