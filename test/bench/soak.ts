import { bytes } from '../../src/core/format.ts';
import { startLab } from '../lab/index.ts';
import { soak, type Sample } from '../support/soak.ts';
import type { Row } from './benchmark.ts';

/** The last fifth against the second, each by its least: what a fault holds for a while is no leak. */
function drift(samples: Sample[], key: 'heapBytes' | 'residentBytes' | 'files' | 'series') {
  const fifth = samples.length / 5;
  const least = (from: number) => Math.min(...samples.slice(from, from + fifth).map((sample) => sample[key]));
  return { early: least(fifth), late: least(4 * fifth) };
}

export async function run(): Promise<Row[]> {
  const lab = await startLab();
  try {
    const { samples, noticed } = await soak(lab, 20, 500);
    const flat = (
      what: string,
      key: Parameters<typeof drift>[1],
      share: number,
      shown: (value: number) => string = String,
    ): Row => {
      const { early, late } = drift(samples, key);
      const goal = `grows by at most ${100 * share}%`;
      return {
        what: `soak: ${what}`,
        measured: `${shown(early)}, then ${shown(late)}`,
        goal,
        met: late <= early * (1 + share),
      };
    };
    const { rounds, historyProblem } = samples.at(-1)!;
    const recovered = samples.filter(({ whole }) => whole).length;
    return [
      {
        what: 'soak: rounds',
        measured: `${rounds}; ${samples.length} faults, of which ${noticed} took a member away; whole again after ${recovered}`,
        goal: '10,000, and whole after each fault',
        met: rounds >= 10_000 && recovered === samples.length && historyProblem === null,
      },
      flat('live heap', 'heapBytes', 0.1, bytes),
      flat('resident memory', 'residentBytes', 0.1, bytes),
      flat('open files and sockets', 'files', 0.1),
      flat('series', 'series', 0.1),
    ];
  } finally {
    await lab.stop();
  }
}
