// A letter's low five bits are the same in either case.

/** A hash whose low 3n bits depend on the last n characters alone, up to ten. */
const rolled = (hash: number, code: number): number => ((hash << 3) + (code & 31)) & 0x3fffffff;
/** The bits of the last five characters. */
const slotMask = 0x7fff;
/** The last four characters, side by side. */
const shifted = (tail: number, code: number): number => ((tail << 5) | (code & 31)) & 0xfffff;
const tails = 32 ** 4;

/** A line, one byte for each character. That is much quicker to read than a slice of a larger text. */
let codes = Buffer.alloc(0);
/** For each place at which a phrase may end: the place, and the hash there. */
let candidates = new Int32Array(0);

/**
 * Fills `candidates`, and gives how much of it. Every character of every line passes this loop, so it spells out
 * `rolled` and `shifted`: the bundler turns constants into variables, which V8 would read again at each step.
 */
function scan(line: string, sieve: Uint8Array): number {
  if (codes.length < line.length) {
    codes = Buffer.alloc(line.length);
    candidates = new Int32Array(2 * line.length);
  }
  const [bytes, found] = [codes, candidates];
  const length = bytes.write(line, 'latin1');
  let filled = 0;
  for (let at = 0, hash = 0, tail = 0; at < length; at++) {
    const code = bytes[at] ?? 0;
    // A space.
    if (code === 32) continue;
    hash = ((hash << 3) + (code & 31)) & 0x3fffffff;
    tail = ((tail << 5) | (code & 31)) & 0xfffff;
    if (((sieve[tail >> 3] ?? 0) & (1 << (tail & 7))) === 0) continue;
    found[filled++] = at + 1;
    found[filled++] = hash;
  }
  return filled;
}

interface Phrase {
  place: number;
  hash: number;
  mask: number;
  endsHere: RegExp;
}

/** The source of a pattern. A space is optional, since a word wrap may have eaten it. */
export function loosely(phrase: string): string {
  return phrase.replace(/[.()[\]{}*+?|^$]/g, '\\$&').replaceAll(' ', ' ?');
}

/**
 * Finds which lists have a phrase in a line, in any letter case, and gives their places in order. It reads the line
 * once and tries a phrase only where its hash fits: one pattern of hundreds of phrases is many times slower.
 */
export function indexPhrases(lists: readonly (readonly string[])[]): (line: string) => number[] {
  const slots = new Uint16Array(slotMask + 1);
  // One bit for each run of four characters with which a phrase may end.
  const sieve = new Uint8Array(tails / 8);
  const buckets: Phrase[][] = [[]];
  lists.forEach((phrases, place) => {
    for (const phrase of phrases) {
      const letters = Buffer.from(phrase.replaceAll(' ', ''), 'latin1');
      const mask = 8 ** Math.min(letters.length, 10) - 1;
      const hash = letters.reduce(rolled, 0) & mask;
      const endsHere = new RegExp(`(?<=${loosely(phrase.trim())})`, 'iy');
      // A short one stands in every place that it fits.
      for (let bit = letters.reduce(shifted, 0); bit < tails; bit += 32 ** Math.min(letters.length, 4))
        sieve[bit >> 3] = (sieve[bit >> 3] ?? 0) | (1 << (bit & 7));
      for (let slot = hash & slotMask; slot <= slotMask; slot += mask + 1)
        buckets[(slots[slot] ||= buckets.push([]) - 1)]?.push({ place, hash, mask: mask | 0, endsHere });
    }
  });
  return (line) => {
    const found: number[] = [];
    const filled = scan(line, sieve);
    for (let index = 0; index < filled; index += 2) {
      const hash = candidates[index + 1] ?? 0;
      for (const phrase of buckets[slots[hash & slotMask] ?? 0] ?? []) {
        if ((hash & phrase.mask) !== phrase.hash || found.includes(phrase.place)) continue;
        phrase.endsHere.lastIndex = candidates[index] ?? 0;
        if (phrase.endsHere.test(line)) found.push(phrase.place);
      }
    }
    return found.length > 1 ? found.sort((a, b) => a - b) : found;
  };
}
