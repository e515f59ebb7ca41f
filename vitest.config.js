import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    globalSetup: ['test/lab/programs/skipped.ts', 'test/support/build.ts'],
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], maxWorkers: 2, testTimeout: 60_000 } },
      {
        test: {
          name: 'live',
          include: ['test/live/**/*.test.ts'],
          // Most of a live test is waiting. Labs of hosts take a lock, so only one of those runs at a time.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },

          testTimeout: 120_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
