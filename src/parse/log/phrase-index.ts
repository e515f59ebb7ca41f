const space = 32;

/**
 * A hash whose low 3n bits depend on the last n characters alone, up to ten. It is the same for either letter case,
 * since that leaves a letter's low five bits as they are.
 */
const rolled = (hash: number, code: number): number => ((hash << 3) + (code & 31)) & 0x3fffffff;
/** The bits of the last five characters. */
const slotMask = 0x7fff;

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
  const buckets: Phrase[][] = [[]];
  lists.forEach((phrases, place) => {
    for (const phrase of phrases) {
      const codes = Buffer.from(phrase.replaceAll(' ', ''), 'latin1');
      const mask = 8 ** Math.min(codes.length, 10) - 1;
      const hash = codes.reduce(rolled, 0) & mask;
      const endsHere = new RegExp(`(?<=${loosely(phrase.trim())})`, 'iy');
      // One of under five characters stands in every slot that it fits.
      for (let slot = hash & slotMask; slot <= slotMask; slot += mask + 1)
        buckets[(slots[slot] ||= buckets.push([]) - 1)]?.push({ place, hash, mask: mask | 0, endsHere });
    }
  });
  return (line) => {
    const found: number[] = [];
    // One byte for each character, which is much quicker to read than a slice of a larger text.
    const codes = Buffer.from(line, 'latin1');
    for (let at = 0, hash = 0; at < codes.length; at++) {
      const code = codes[at] ?? 0;
      if (code === space) continue;
      hash = rolled(hash, code);
      const bucket = slots[hash & slotMask];
      if (!bucket) continue;
      for (const phrase of buckets[bucket] ?? []) {
        if ((hash & phrase.mask) !== phrase.hash || found.includes(phrase.place)) continue;
        phrase.endsHere.lastIndex = at + 1;
        if (phrase.endsHere.test(line)) found.push(phrase.place);
      }
    }
    return found.length > 1 ? found.sort((a, b) => a - b) : found;
  };
}
