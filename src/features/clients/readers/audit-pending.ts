import { copyOf } from '../flows.ts';
import { announcedEvent, type Announcement, type AuditEvent } from './audit-event.ts';

/** Most are answered within a few lines, and need never be parsed. Each keeps its piece of the file in memory. */
const maxUnparsed = 100;
const maxPending = 10_000;

/** Requests that were received, and whose answer has not been logged. */
export class Pending {
  /** Since the last answer. */
  receivedInARow = 0;
  /** Not a Map: one that changes with every line keeps old pieces of the file from the garbage collector. */
  #unparsed: Announcement[] = [];
  readonly #parsed = new Map<string, AuditEvent>();
  readonly #giveUp: (request: AuditEvent) => void;

  constructor(giveUp: (request: AuditEvent) => void) {
    this.#giveUp = giveUp;
  }

  receive(announcement: Announcement): void {
    this.receivedInARow++;
    if (this.#unparsed.push(announcement) > maxUnparsed) this.#parse();
  }

  answer(id: string): void {
    this.receivedInARow = 0;
    const index = this.#unparsed.findLastIndex((it) => it.id === id);
    if (index >= 0) this.#unparsed.splice(index, 1);
    else if (this.#parsed.size > 0) this.#parsed.delete(id);
  }

  remaining(): AuditEvent[] {
    this.#parse();
    return [...this.#parsed.values()];
  }

  #parse(): void {
    for (const announcement of this.#unparsed) {
      const request = announcedEvent(announcement);
      if (request) this.#parsed.set(copyOf(announcement.id), request);
    }
    this.#unparsed = [];
    for (const [id, request] of this.#parsed) {
      if (this.#parsed.size <= maxPending) break;
      this.#parsed.delete(id);
      this.#giveUp(request);
    }
  }
}
