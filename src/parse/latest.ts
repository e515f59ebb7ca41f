/** Far more masters, or pairs of them, than any cluster has. */
const capacity = 500;

/** The last thing said under each key, for a bounded number of keys. */
export class Latest<T> {
  readonly #items = new Map<string, T>();

  get(key: string): T | undefined {
    return this.#items.get(key);
  }

  set(key: string, item: T): void {
    if (this.#items.size < capacity || this.#items.has(key)) this.#items.set(key, item);
  }

  all(): T[] {
    return [...this.#items.values()];
  }
}
