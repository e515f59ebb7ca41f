import { expect, onTestFinished, test } from 'vitest';
import { needs, startLab } from '../lab/index.ts';
import { soak } from '../support/soak.ts';

// `npm run bench -- soak` does 10,000 rounds, which is what it takes to judge memory.
test.runIf(needs('lab'))(
  'fast rounds with faults coming and going leave no sockets or series behind',
  // A leak shows in every attempt; a socket that a stall keeps open a little longer does not.
  { retry: 2 },
  async () => {
    const lab = await startLab();
    onTestFinished(() => lab.stop());
    const { samples, noticed } = await soak(lab, 5, 20);
    expect(noticed).toBeGreaterThanOrEqual(3);
    expect(samples.at(-1)!.historyProblem).toBeNull();
    // Findings that come and go with the machine's load have a few series each.
    for (const [key, slack] of [
      ['files', 6],
      ['series', 40],
    ] as const) {
      const values = samples.map((sample) => sample[key]);
      expect(values.at(-1), `${key}: ${values}`).toBeLessThanOrEqual(values[0] + slack);
    }
  },
);
