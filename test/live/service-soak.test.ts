import { expect, onTestFinished, test } from 'vitest';
import { needs, startLab } from '../lab/index.ts';
import { soak } from '../support/soak.ts';

// `npm run bench -- soak` does 10,000 rounds, which is what it takes to judge memory.
test.runIf(needs('lab'))(
  'fast rounds with faults coming and going leave no sockets or series behind',
  { timeout: 300_000 },
  async () => {
    const lab = await startLab();
    onTestFinished(() => lab.stop());
    // A socket that a stall keeps open closes in the end; one that has leaked does not.
    const { noticed } = await soak(lab, 5, 20, (first, last) => {
      expect(last.historyProblem).toBeNull();
      expect(last.files).toBeLessThanOrEqual(first.files + 6);
      // Findings that come and go with the machine's load have a few series each.
      expect(last.series).toBeLessThanOrEqual(first.series + 40);
    });
    expect(noticed).toBeGreaterThanOrEqual(3);
  },
);
