import { createHash } from 'node:crypto';

/** Choices that follow from a seed and a label, so that one run can be repeated without the others. */
export function diceOf(seed: number, label: string) {
  let throws = 0;
  const between = (least: number, most: number) =>
    least +
    (createHash('sha256').update(`${seed} ${label} ${throws++}`).digest().readUInt32BE() %
      (most - least + 1));
  return { between, pick: <T>(items: T[]) => items[between(0, items.length - 1)] };
}

export type Dice = ReturnType<typeof diceOf>;
