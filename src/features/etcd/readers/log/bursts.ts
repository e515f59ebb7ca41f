import type { Burst } from '../../log-observations.ts';

const maxSlots = 2048;
const keptBursts = 20;

/** Finds the runs in a series of times that may come in any order. Its resolution falls as the log grows. */
export class Bursts {
  #width = 60_000;
  #slots = new Map<number, Burst>();

  add(at: number): void {
    this.#merge(at, at, 1);
    while (this.#slots.size > maxSlots) {
      const previous = this.#slots;
      this.#slots = new Map();
      this.#width *= 2;
      for (const { from, to, count } of previous.values()) this.#merge(from, to, count);
    }
  }

  /** A pause of more than two minutes, or of two slots, ends a burst. */
  value(): { bursts: Burst[]; burstCount: number } {
    const all: Burst[] = [];
    for (const slot of [...this.#slots.values()].sort((a, b) => a.from - b.from)) {
      const last = all.at(-1);
      if (last && slot.from - last.to <= 2 * this.#width)
        Object.assign(last, { to: slot.to, count: last.count + slot.count });
      else all.push({ ...slot });
    }
    const largest = new Set(all.toSorted((a, b) => b.count - a.count).slice(0, keptBursts));
    return { bursts: all.filter((burst) => largest.has(burst)), burstCount: all.length };
  }

  #merge(from: number, to: number, count: number): void {
    const key = Math.floor(from / this.#width);
    const slot = this.#slots.get(key);
    if (!slot) {
      this.#slots.set(key, { from, to, count });
      return;
    }
    slot.from = Math.min(slot.from, from);
    slot.to = Math.max(slot.to, to);
    slot.count += count;
  }
}
