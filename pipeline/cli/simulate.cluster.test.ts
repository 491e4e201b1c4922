import { expect, onTestFinished, test } from 'vitest';
import { runCommand, startServer } from '../../test/harness.ts';
import { clusterEnvironment, hasCluster } from '../../test/servers/cluster-environment.ts';

test.skipIf(!hasCluster)(
  'simulate sends positions through Kafka, and sets up the town over HTTP',
  async () => {
    const server = await startServer(clusterEnvironment());
    onTestFinished(() => server.remove());
    const run = await runCommand(['simulate', '--vehicles', '20', '--past', '10m'], server.environment);
    expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining('report to the topic') });
    expect(await server.settle()).toMatchObject({ positions: 2400, vehicles: 20, fences: 14, late: 0 });
  },
);
