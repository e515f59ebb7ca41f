/** Each keeps its piece of the file in memory. */
const slots = 32;

/**
 * What was made of the last few lines, without their times. A program in trouble writes the same few again and again.
 * They are kept by their length, since hashing a line for a Map takes several times as long as comparing it.
 */
export class Recent<T> {
  readonly #kept = Array.from<{ text: string; value: T } | undefined>({ length: slots });

  get(text: string): T | undefined {
    const kept = this.#kept[text.length % slots];
    return kept?.text === text ? kept.value : undefined;
  }

  set(text: string, value: T): T {
    this.#kept[text.length % slots] = { text, value };
    return value;
  }
}
