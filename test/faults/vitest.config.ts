import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const common = {
  root: fileURLToPath(new URL('../..', import.meta.url)),
  setupFiles: ['test/servers/clear-settings.ts'],
  // The runs mostly wait, so the two long ones go side by side.
  maxWorkers: 3,
  testTimeout: 300_000,
  hookTimeout: 300_000,
};

// The runs that are too long for CI.
export default defineConfig({
  test: {
    reporters: ['verbose'],
    projects: [
      {
        test: {
          ...common,
          name: 'faults',
          include: ['test/faults/*.test.ts'],
          env: { FAULT_KILLS: process.env.FAULT_KILLS ?? '100' },
        },
      },
      { test: { ...common, name: 'soak', include: ['test/faults/soak.ts'] } },
    ],
  },
});
