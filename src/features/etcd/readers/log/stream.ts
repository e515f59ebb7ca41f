import type { Value } from '../../../../core/observation.ts';
import type { Logs } from '../../../../parse/log/logs.ts';
import { cite, type Line } from '../../../../parse/reader.ts';
import { Bursts } from './bursts.ts';
import { isEcho, type EtcdLine } from './events.ts';
import { Identity } from './identity.ts';
import { Tally } from './tally.ts';

type Timeline = Value<'etcd-log-timeline'>;

/** Time zones differ by multiples of this, so what is left of a difference is real. */
const zoneStepMs = 15 * 60_000;
const stallMs = 10_000;

/** The lines that one member wrote into one file. */
export class Stream {
  readonly first: Line;
  readonly identity = new Identity();
  readonly #bursts = new Bursts();
  readonly tally = new Tally(-Infinity, (at) => this.#bursts.add(at));
  readonly #logs: Logs;
  lines = 0;
  #from = Infinity;
  #to = -Infinity;
  #disarmedAt: number | null = null;
  #lagMs: number | null = null;
  /** The last word on the leader, and on each peer: null is fine, a citation is lost. */
  readonly #contact = new Map<string, { at: number | null; lost: string | null }>();

  constructor(first: Line, logs: Logs) {
    this.#logs = logs;
    this.first = first;
  }

  add({ at: own, event }: EtcdLine, line: Line): void {
    const at = own ?? line.at;
    this.lines++;
    if (isEcho(event)) {
      this.tally.add(event, null, line);
      return;
    }
    if (at !== null && at < this.#from) this.#from = at;
    if (at !== null && at > this.#to) this.#to = at;
    if (own !== null && line.at !== null) this.#noteLag(line.at - own);
    this.tally.add(event, at, line);
    this.#logs.pass(line, own, 'etcd');
    if (event.type === 'slow') return;
    this.identity.read(line);
    if (event.type !== 'warning') this.#logs.add(line, 'etcd');
    if (event.type === 'disarmed') this.#disarmedAt = Math.max(at ?? 0, this.#disarmedAt ?? 0);
    if (event.type === 'start') this.#contact.clear();
    if (event.type === 'leader') this.#noteContact('leader', at, event.change === 'lost' ? cite(line) : null);
    if (event.type === 'peer') this.#noteContact(event.id, at, event.active ? null : cite(line));
  }

  get span(): Timeline['span'] {
    return this.#from <= this.#to ? { from: this.#from, to: this.#to } : null;
  }

  timeline(): Timeline {
    const lost = [...this.#contact].flatMap(([id, { at, lost }]) => (lost ? [{ id, at, cite: lost }] : []));
    const leader = lost.find(({ id }) => id === 'leader');
    return {
      span: this.span,
      ...this.#bursts.value(),
      disarmedAt: this.#disarmedAt,
      leaderless: leader ? { at: leader.at, cite: leader.cite } : null,
      silentPeers: lost.filter((peer) => peer !== leader),
      journalLagMs: this.#lagMs,
    };
  }

  #noteContact(id: string, at: number | null, lost: string | null): void {
    const known = this.#contact.get(id);
    const stale = known && ((at ?? Infinity) < (known.at ?? 0) || (lost && known.lost));
    if (!stale && (known || this.#contact.size < 20)) this.#contact.set(id, { at, lost });
  }

  #noteLag(difference: number): void {
    const lag = ((difference % zoneStepMs) + zoneStepMs) % zoneStepMs;
    if (lag >= stallMs && lag < zoneStepMs / 2) this.#lagMs = Math.max(lag, this.#lagMs ?? 0);
  }
}
