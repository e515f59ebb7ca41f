import { copyOf } from '../flows.ts';
import { announcedEvent, type Announcement, type AuditEvent } from './audit-event.ts';

/** Most are answered within a few lines, and need never be parsed. Each keeps its piece of the file in memory. */
const maxUnparsed = 200;
const maxPending = 10_000;

/** Requests that were received, and whose answer has not been logged. */
export class Pending {
  /** Since the last answer. */
  receivedInARow = 0;
  readonly #unparsed = new Map<string, Announcement>();
  readonly #parsed = new Map<string, AuditEvent>();
  readonly #giveUp: (request: AuditEvent) => void;

  constructor(giveUp: (request: AuditEvent) => void) {
    this.#giveUp = giveUp;
  }

  receive(announcement: Announcement): void {
    this.receivedInARow++;
    this.#unparsed.set(announcement.id, announcement);
    if (this.#unparsed.size > maxUnparsed) this.#parse();
  }

  answer(id: string): void {
    this.receivedInARow = 0;
    if (!this.#unparsed.delete(id)) this.#parsed.delete(id);
  }

  remaining(): AuditEvent[] {
    this.#parse();
    return [...this.#parsed.values()];
  }

  #parse(): void {
    for (const [id, announcement] of this.#unparsed) {
      const request = announcedEvent(announcement);
      if (request) this.#parsed.set(copyOf(id), request);
    }
    this.#unparsed.clear();
    for (const [id, request] of this.#parsed) {
      if (this.#parsed.size <= maxPending) break;
      this.#parsed.delete(id);
      this.#giveUp(request);
    }
  }
}
