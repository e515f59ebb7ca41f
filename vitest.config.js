import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** The suites on hosts take most of a run, so they begin first. */
class HostsFirst extends BaseSequencer {
  async sort(files) {
    const isOnHosts = ({ moduleId }) => Number(moduleId.includes('on-hosts'));
    return (await super.sort(files)).sort((a, b) => isOnHosts(b) - isOnHosts(a));
  }
}

const unit = { maxWorkers: 2, testTimeout: 60_000 };
const mocks = 'test/unit/**/*.mocks.test.ts';

export default defineConfig({
  test: {
    globalSetup: ['test/lab/programs/skipped.ts', 'test/support/build.ts'],
    sequence: { sequencer: HostsFirst },
    projects: [
      // Loading the source again for each file would take longer than the tests. Only a mocked module needs that.
      {
        test: {
          ...unit,
          name: 'unit',
          include: ['test/unit/**/*.test.ts'],
          exclude: [mocks],
          isolate: false,
        },
      },
      { test: { ...unit, name: 'unit-mocks', include: [mocks] } },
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
