import { Client } from '@elastic/elasticsearch';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startServer } from '../harness.ts';
import { connectKafkaUser } from '../kafka-user.ts';
import { circle } from '../scenario.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';

test.skipIf(!hasCluster)(
  'the fences topic takes each kind of fence, within the limits of its owner',
  async () => {
    const environment = clusterEnvironment();
    const server = await startServer(environment);
    const user = await connectKafkaUser(environment);
    const elastic = new Client({ node: environment.FENCELINE_ELASTICSEARCH_URL });
    onTestFinished(async () => {
      await Promise.all([user.close(), elastic.close()]);
      await server.remove();
    });
    await server.post(
      '/v1/fences',
      Array.from({ length: 1000 }, (_, id) => circle({ id, owner: 'full', rule: 'keep-in' })),
    );
    await user.produce('fences', [
      ['all', { owner: 'ann', everywhere: true, speedLimitKmh: 90, where: { route: 7 } }],
      ['near', { owner: 'ann', around: { tags: ['bus'] }, radiusMeters: 100 }],
      ['too-many', { owner: 'full', everywhere: true, speedLimitKmh: 90 }],
      ['yard', circle({ id: 'yard', owner: 'full' })],
    ]);
    await eventually(async () => (await server.settle()).fences === 1003);
    expect(await eventually(async () => (await server.all('/v1/rejected'))[0])).toMatchObject({
      reason: expect.stringContaining('under 1001 keep-in or everywhere fences'),
    });
    const index = `${environment.FENCELINE_PREFIX}-fences`;
    await eventually(
      async () => (await elastic.count({ index, query: { term: { owner: 'ann' } } })).count === 2,
    );
  },
);
