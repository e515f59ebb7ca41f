/** One line of the table that `npm run bench` prints. */
export interface Row {
  what: string;
  /** The figure, with its peer's from the same run. */
  measured: string;
  goal: string;
  /** Null for a figure that has no goal. */
  met: boolean | null;
}

/** What a file in the list of run.ts exports. It stops whatever it starts, and writes progress to standard error. */
export interface Benchmark {
  run(): Promise<Row[]>;
}

/** By nearest rank. */
export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];
}

export const median = (values: number[]) => quantile(values, 0.5);

/** How long it took, in milliseconds. */
export async function timed(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** A figure that may be at most `limit` times its peer's. */
export function ratioRow(
  what: string,
  own: number,
  peer: number,
  peerName: string,
  limit: number,
  shown: (value: number) => string,
): Row {
  const measured = `${shown(own)} against ${shown(peer)}: ${(own / peer).toFixed(2)} times`;
  return { what, measured, goal: `at most ${limit} times ${peerName}`, met: own <= limit * peer };
}
