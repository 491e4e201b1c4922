import { defaultExclude, defineConfig } from 'vitest/config';

const CLUSTER_TESTS = '**/*.cluster.test.ts';
const BROWSER_TESTS = 'test/browser/**/*.test.ts';
const FAULT_TESTS = 'test/{faults,upgrade}/**/*.test.ts';
/** Its largest commits keep Redis busy for a second. Beside other tests that becomes five, and Redis is taken for dead. */
const STORE_TESTS = 'test/contract/store.cluster.test.ts';
const INSTALL_TESTS = 'test/install.test.ts';
/** They start the `fenceline` command. */
const SERVER_TESTS = ['test/**/*.test.ts', 'pipeline/{api/routes,cli}/*.test.ts'];

// The time limits are there to end a hang, not to measure: they allow for a slow and busy machine.
const quick = { testTimeout: 60_000, hookTimeout: 60_000 };
const withServers = { globalSetup: ['test/global-setup.ts'], testTimeout: 240_000, hookTimeout: 300_000 };

function group(name: string, include: string[], exclude: string[], options: object) {
  const common = { name, include, setupFiles: ['test/servers/clear-settings.ts'] };
  return { test: { ...common, exclude: [...defaultExclude, 'dist/**', ...exclude], ...options } };
}

export default defineConfig({
  test: {
    // Most of a test's time goes on waiting for a server, so there are more of them at once than a small machine has cores.
    maxWorkers: 3,
    teardownTimeout: 60_000,
    projects: [
      group('unit', ['**/*.test.ts'], [...SERVER_TESTS, CLUSTER_TESTS], quick),
      group('server', SERVER_TESTS, [CLUSTER_TESTS, BROWSER_TESTS, FAULT_TESTS, INSTALL_TESTS], quick),
      // Each file has a prefix of its own on the servers that they all share.
      group('cluster', [CLUSTER_TESTS], [BROWSER_TESTS, FAULT_TESTS, STORE_TESTS], withServers),
      group('store', [STORE_TESTS], [], withServers),
      group('browser', [BROWSER_TESTS], [], withServers),
      group('faults', [FAULT_TESTS], [], { ...withServers, maxWorkers: 2 }),
      group('install', [INSTALL_TESTS], [], quick),
    ],
  },
});
