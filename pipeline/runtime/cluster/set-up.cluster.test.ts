import { Client } from '@elastic/elasticsearch';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { TestCluster } from '../../../test/cluster/test-cluster.ts';
import { hasCluster } from '../../../test/servers/cluster-environment.ts';
import { setUpCluster } from './set-up.ts';

describe.skipIf(!hasCluster)('setting a cluster up', () => {
  let cluster: TestCluster;
  beforeEach(() => {
    cluster = new TestCluster();
  });
  afterEach(() => cluster.remove());

  it('creates topics and templates, and is safe to repeat', async () => {
    const { prefix, elasticsearchUrl } = cluster.settings;
    const client = new Client({ node: elasticsearchUrl });
    const templates = async () =>
      (await client.indices.getIndexTemplate({ name: `${prefix}*` })).index_templates;
    onTestFinished(async () => {
      for (const { name } of await templates()) await client.indices.deleteIndexTemplate({ name });
      await client.close();
    });
    const lines = await setUpCluster(cluster.settings, cluster.logger);
    expect(lines).toContain(`Created the topic ${prefix}.telemetry, with 3 partitions.`);
    expect(lines).toContain(`Created the topic ${prefix}.fences, with 1 partition.`);
    expect(await templates()).not.toEqual([]);
    expect(await setUpCluster(cluster.settings, cluster.logger)).toContain(
      `Found the topic ${prefix}.telemetry, with 3 partitions.`,
    );
  });

  it('lets processes start together on empty servers, and agree', async () => {
    const runtimes = await Promise.all([cluster.open(), cluster.open(), cluster.open()]);
    expect(new Set(runtimes.map(({ log }) => log.id)).size).toBe(1);
    for (const runtime of runtimes) {
      expect((await runtime.check()).map(({ name }) => name)).toEqual(['kafka', 'redis', 'elasticsearch']);
    }
  });

  it('refuses a catalogue topic from which Kafka would delete fences', async () => {
    const topics = [{ topic: `${cluster.settings.prefix}.catalogue`, numPartitions: 1 }];
    await cluster.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    await expect(cluster.open()).rejects.toThrow(/catalogue.*cleanup\.policy/);
  });

  it('refuses a name that Kafka does not allow', async () => {
    cluster.settings.kafka.topicNames = { alerts: 'my alerts' };
    await expect(cluster.open()).rejects.toThrow(/would not create the topic my alerts/);
  });
});
