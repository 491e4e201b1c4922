import kafkajs from 'kafkajs';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { FORMAT_VERSION } from '../../../../schemas/format.ts';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { PATIENCE } from '../../../../test/contract/log-fixture.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { reachServers } from '../reach-servers.ts';

describe.skipIf(!hasCluster)("a cluster's layout", () => {
  const FORMAT_1 = { partitions: 3, logId: 'first', redisMark: 'mark' };
  let cluster: TestCluster;

  async function withServers(use) {
    const servers = await reachServers(cluster.settings, cluster.logger, 20_000);
    return Promise.resolve(use(servers)).finally(servers.close);
  }
  const readLayout = () => withServers(({ layout }) => layout);

  async function createCompacted(name, settings = {}) {
    const topic = `${cluster.settings.prefix}.${name}`;
    const configs = { 'cleanup.policy': 'compact', ...settings };
    const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
    await cluster.withAdmin((admin) =>
      admin.createTopics({ topics: [{ topic, numPartitions: 1, configEntries }], waitForLeaders: false }),
    );
    return topic;
  }

  async function writeFormat1() {
    const topic = await createCompacted('layout');
    const producer = cluster.kafka.producer({
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      retry: { retries: 20, initialRetryTime: 50 },
    });
    await producer.connect();
    const messages = [{ key: 'first', value: JSON.stringify({ ...FORMAT_1, isRemake: false }) }];
    await producer.send({ topic, messages }).finally(() => producer.disconnect());
  }

  beforeEach(() => {
    cluster = new TestCluster();
  });
  afterEach(() => cluster.remove());

  it('has the current format when it is new', async () => {
    expect((await readLayout()).format).toBe(FORMAT_VERSION);
  });

  it('has format 1 if it names none, until that is raised', async () => {
    await writeFormat1();
    const before = await readLayout();
    expect(before).toMatchObject({ format: 1, partitions: 3 });
    await withServers(async ({ layout, raiseFormat }) => {
      await raiseFormat(2);
      await raiseFormat(1);
      expect(layout.format).toBe(2);
    });
    expect(await readLayout()).toEqual({ ...before, format: 2 });
  });

  describe("the catalogue's week of changes", () => {
    const WEEK = { 'min.compaction.lag.ms': '604800000' };
    const ownSettings = () =>
      cluster.withAdmin(async (admin) => {
        const name = `${cluster.settings.prefix}.catalogue`;
        const { resources } = await admin.describeConfigs({
          resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }],
        });
        const own = resources[0].configEntries.filter(
          ({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG,
        );
        return Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue]));
      });
    const warnings = () =>
      withServers(({ warnings }) => warnings.filter((text) => text.includes('catalogue')));

    it('is set on a new topic', async () => {
      expect(await warnings()).toEqual([]);
      expect(await ownSettings()).toMatchObject(WEEK);
    });

    it('is added to an older topic, which keeps its other settings', async () => {
      await createCompacted('catalogue', { 'segment.bytes': '134217728' });
      expect(await warnings()).toEqual([]);
      await vi.waitFor(
        async () =>
          expect(await ownSettings()).toEqual({
            ...WEEK,
            'cleanup.policy': 'compact',
            'segment.bytes': '134217728',
          }),
        PATIENCE,
      );
    });

    it('does not replace a value that someone chose', async () => {
      await createCompacted('catalogue', { 'min.compaction.lag.ms': '5' });
      expect(await warnings()).toEqual([]);
      expect((await ownSettings())['min.compaction.lag.ms']).toBe('5');
    });

    it('is asked for with a command if Kafka refuses it', async () => {
      const topic = await createCompacted('catalogue', { 'max.compaction.lag.ms': '60000' });
      expect(await warnings()).toEqual([
        expect.stringContaining(`--entity-name ${topic} --add-config min.compaction.lag.ms=604800000`),
      ]);
    });
  });

  it('stops a process that is older than the format', async () => {
    await withServers(({ raiseFormat }) => raiseFormat(FORMAT_VERSION + 1));
    await expect(cluster.open()).rejects.toThrow(`has storage format ${FORMAT_VERSION + 1}`);
  });
});
