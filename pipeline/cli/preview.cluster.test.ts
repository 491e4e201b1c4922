import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { runCommand } from '../../test/harness.ts';
import { removeDeployment } from '../../test/remove-deployment.ts';
import { clusterEnvironment, hasCluster } from '../../test/servers/cluster-environment.ts';

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

describe.skipIf(!hasCluster)('send and preview on Kafka', () => {
  const environment = { ...clusterEnvironment(), FENCELINE_KAFKA_PARTITIONS: '3' };
  const topic = `${environment.FENCELINE_PREFIX}.telemetry`;
  const run = (...args) => runCommand(args, environment);
  const preview = async (...options) =>
    (await run('preview', topic, ...options)).stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  beforeAll(() => run('setup'));
  afterAll(() => removeDeployment(environment));

  it('shows the records that were sent, as a mapping reads them', async () => {
    expect(await preview()).toEqual([]);
    const sent = await run(
      'send',
      example('files/couriers.ndjson'),
      '--mapping',
      example('mappings/couriers.json'),
    );
    expect(sent.stderr).toBe(`Sent 2 positions to the topic ${topic}.\n`);
    expect(await preview()).toMatchObject([
      {
        offset: 0,
        key: 'c-7',
        read: { vehicleId: 'c-7', latitude: 30.2672, attributes: { available: true } },
      },
      { offset: 1, read: { speed: 19.8 } },
    ]);
    expect((await preview('--orders'))[0].rejected).toMatch(/^orderId/);
    for (let round = 0; round < 2; round++) await run('send', example('files/positions.csv'));
    expect(await preview()).toHaveLength(10);
  });

  it('names a topic that does not exist', async () => {
    expect(await run('preview', `${topic}.absent`)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no topic/),
    });
  });
});
