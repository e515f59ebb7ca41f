/** Descriptions that turn out to be of one thing. Two that `differ` are never joined. */
export class Groups<T extends object> {
  readonly #byKey = new Map<string, T>();
  readonly #joinedTo = new Map<T, T>();
  readonly #all: T[] = [];
  readonly #differ: (a: T, b: T) => boolean;

  constructor(differ: (a: T, b: T) => boolean) {
    this.#differ = differ;
  }

  /** Joins it to whatever shares one of its keys. */
  add(item: T, keys: (string | undefined)[]): T {
    this.#all.push(item);
    for (const key of keys) {
      if (!key) continue;
      const known = this.#byKey.get(key);
      if (known) this.join(known, item);
      else this.#byKey.set(key, item);
    }
    return item;
  }

  /** Where both say something, `first` is kept. */
  join(first: T, second: T): void {
    const [kept, other] = [this.root(first), this.root(second)];
    if (kept === other || this.#differ(kept, other)) return;
    for (const key in other) kept[key] ??= other[key];
    this.#joinedTo.set(other, kept);
  }

  root(item: T): T {
    let root = item;
    for (let next = this.#joinedTo.get(root); next; next = this.#joinedTo.get(root)) root = next;
    if (root !== item) this.#joinedTo.set(item, root);
    return root;
  }

  find(key: string): T | undefined {
    const item = this.#byKey.get(key);
    return item && this.root(item);
  }

  roots(): T[] {
    return this.#all.filter((item) => !this.#joinedTo.has(item));
  }
}
