/** Several stay open, since the lines of two servers may alternate, each with its own delay. */
const maxOpen = 8;

/** Sorts events into windows of time, in whatever order they come. */
export class Windows<T> {
  readonly #lengthMs: number;
  readonly #create: (from: number) => T;
  readonly #onClose: (window: T) => void;
  /** The last used comes first. */
  readonly #open: { from: number; window: T }[] = [];

  constructor(lengthMs: number, create: (from: number) => T, onClose: (window: T) => void) {
    this.#lengthMs = lengthMs;
    this.#create = create;
    this.#onClose = onClose;
  }

  at(time: number): T {
    const [latest] = this.#open;
    if (latest && this.#holds(latest.from, time)) return latest.window;
    const index = this.#open.findIndex(({ from }) => this.#holds(from, time));
    const [found = { from: time, window: this.#create(time) }] = index < 0 ? [] : this.#open.splice(index, 1);
    this.#open.unshift(found);
    for (const { window } of this.#open.splice(maxOpen)) this.#onClose(window);
    return found.window;
  }

  open(): T[] {
    return this.#open.map(({ window }) => window);
  }

  closeAll(): void {
    for (const { window } of this.#open.splice(0).reverse()) this.#onClose(window);
  }

  /** Lines are written a little out of order. */
  #holds(from: number, time: number): boolean {
    return time > from - 1000 && time < from + this.#lengthMs;
  }
}
