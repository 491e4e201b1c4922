import { defaultExclude, defineConfig } from 'vitest/config';

const CLUSTER_TESTS = '**/*.cluster.test.ts';
const exclude = [...defaultExclude, 'dist/**'];
const setupFiles = ['test/servers/clear-settings.ts'];

// The time limits are there to end a hang, not to measure: they allow for a slow and busy machine.
export default defineConfig({
  test: {
    maxWorkers: 2,
    teardownTimeout: 60_000,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['**/*.test.ts'],
          exclude: [...exclude, CLUSTER_TESTS],
          setupFiles,
          maxWorkers: 2,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'cluster',
          include: [CLUSTER_TESTS],
          exclude,
          setupFiles,
          globalSetup: ['test/global-setup.ts'],
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          testTimeout: 240_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
