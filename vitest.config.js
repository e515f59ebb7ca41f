import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** The suites on hosts take most of a run, so they begin first. */
class HostsFirst extends BaseSequencer {
  async sort(files) {
    const isOnHosts = ({ moduleId }) => Number(moduleId.includes('on-hosts'));
    return (await super.sort(files)).sort((a, b) => isOnHosts(b) - isOnHosts(a));
  }
}

export default defineConfig({
  test: {
    globalSetup: ['test/lab/programs/skipped.ts', 'test/support/build.ts'],
    sequence: { sequencer: HostsFirst },
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], maxWorkers: 2, testTimeout: 60_000 } },
      {
        test: {
          name: 'live',
          include: ['test/live/**/*.test.ts'],
          // Most of a live test is waiting.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          testTimeout: 120_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
