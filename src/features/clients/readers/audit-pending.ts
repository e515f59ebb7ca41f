import { copyOf } from '../flows.ts';
import { announcedEvent, type Announcement, type AuditEvent } from './audit-event.ts';

/** Most are answered within a few lines. Each of these keeps its piece of the file in memory. */
const maxRecent = 32;
const maxPending = 10_000;
/** An announcement has no body, so a longer line is not the API server's. */
const maxLine = 8000;

/** Requests that were received, and whose answer has not been logged. Only those that stay so are parsed. */
export class Pending {
  /** Since the last answer. */
  receivedInARow = 0;
  readonly #recent: Announcement[] = [];
  readonly #older = new Map<string, Announcement>();
  readonly #giveUp: (request: AuditEvent) => void;

  constructor(giveUp: (request: AuditEvent) => void) {
    this.#giveUp = giveUp;
  }

  receive(announcement: Announcement): void {
    this.receivedInARow++;
    const oldest = this.#recent.push(announcement) > maxRecent && this.#recent.shift();
    if (oldest) this.#keep(oldest);
  }

  answer(id: string): void {
    this.receivedInARow = 0;
    const index = this.#recent.findLastIndex((it) => it.id === id);
    if (index >= 0) this.#recent.splice(index, 1);
    else this.#older.delete(id);
  }

  remaining(): AuditEvent[] {
    return [...this.#older.values(), ...this.#recent].flatMap((it) => announcedEvent(it) ?? []);
  }

  #keep({ id, event }: Announcement): void {
    if (typeof event === 'string' && event.length > maxLine) return;
    const copy = { id: copyOf(id), event: typeof event === 'string' ? copyOf(event) : event };
    this.#older.set(copy.id, copy);
    if (this.#older.size <= maxPending) return;
    for (const old of [...this.#older.values()].slice(0, maxPending / 2)) {
      this.#older.delete(old.id);
      const request = announcedEvent(old);
      if (request) this.#giveUp(request);
    }
  }
}
