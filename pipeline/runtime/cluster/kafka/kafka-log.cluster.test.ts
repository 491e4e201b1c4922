import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { LIMITS } from '../../../../schemas/limits.ts';
import { CAPTURED_BATCHES, CAPTURED_RECORDS } from '../../../../test/cluster/captured-batches.ts';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { joinGroup, PATIENCE, readAll, textOf, untilAborted } from '../../../../test/contract/log-fixture.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { endOf } from '../../../stream/driver.ts';
import { Client } from './client.ts';

describe.skipIf(!hasCluster)('the log on Kafka', () => {
  let cluster: TestCluster;
  let log;
  let topic;
  const settled = async (group = 'reader') =>
    expect(await log.lag(group, 'telemetry', PATIENCE.timeout)).toBe(0);
  const append = (partition, ...values) =>
    log.append(values.map((value) => ({ topic: 'telemetry', partition, value })));
  const appendToEach = (value) =>
    Promise.all([0, 1, 2].map((partition) => append(partition, `${value}${partition}`)));

  async function userProducer(options = {}) {
    const producer = cluster.kafka.producer({
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      ...options,
    });
    onTestFinished(() => producer.disconnect());
    await producer.connect();
    return producer;
  }

  beforeEach(async () => {
    cluster = new TestCluster();
    log = (await cluster.open()).log;
    topic = log.nameOf('telemetry');
  });
  afterEach(() => cluster.remove());

  describe("with other clients' records", () => {
    /** Writes one batch. kafkajs's producer would take minutes over a very long one. */
    async function sendBatch(count, compression = kafkajs.CompressionTypes.None) {
      const client = new Client(cluster.settings);
      onTestFinished(() => client.close());
      const nodes = await client.connectCluster();
      await nodes.addTargetTopic(topic);
      const [nodeId] = Object.keys(nodes.findLeaderForPartitions(topic, [0]));
      const partitions = [{ partition: 0, messages: new Array(count).fill({ value: '1' }) }];
      await (await nodes.findBroker({ nodeId })).produce({ topicData: [{ topic, partitions }], compression });
    }

    /** The records go exactly as the other client packed them. */
    async function sendCaptured({ type, packed }) {
      const codec = kafkajs.CompressionCodecs[type];
      kafkajs.CompressionCodecs[type] = () => ({ compress: () => packed });
      await sendBatch(CAPTURED_RECORDS.length, type).finally(() => {
        kafkajs.CompressionCodecs[type] = codec;
      });
    }

    it('reads all four codecs as the Java client and librdkafka write them', async () => {
      for (const batch of CAPTURED_BATCHES) await sendCaptured(batch);
      const member = await joinGroup(log, 'reader', 'telemetry');
      await settled();
      expect(member.records.map((record) => ({ key: record.key, text: textOf(record) }))).toEqual(
        CAPTURED_BATCHES.flatMap(() => CAPTURED_RECORDS),
      );
    });

    it('reads one batch of 150,000 records in parts', async () => {
      await sendBatch(150_000, kafkajs.CompressionTypes.GZIP);
      const sizes = [];
      await joinGroup(log, 'reader', 'telemetry', async (batch) => {
        sizes.push(batch.records.length);
        return endOf(batch);
      });
      await settled();
      expect(sizes).toEqual(new Array(15).fill(10_000));
    });

    it('reports a batch that unpacks past the limit, and reads on', async () => {
      const messages = [{ partition: 1, value: Buffer.alloc(LIMITS.unpackedKafkaBatchBytes) }];
      await append(1, 'before');
      await (await userProducer()).send({ topic, messages, compression: kafkajs.CompressionTypes.GZIP });
      await append(1, 'after');
      const member = await joinGroup(log, 'reader', 'telemetry');
      await settled();
      expect(member.texts()).toEqual(['before', 'after']);
      expect(member.gaps.map((gap) => gap.slice(0, 3))).toEqual([[1, 1, 2]]);
      expect(cluster.lines.join()).toMatch(/Skipped offsets 1 to 1 of .*partition 1.*134217728/);
    });

    it('reads committed transactions alone, and their markers are neither lag nor gaps', async () => {
      const producer = await userProducer({
        transactionalId: topic,
        idempotent: true,
        retry: { retries: 20 },
      });
      for (const [value, ending] of [
        ['a', 'commit'],
        ['b', 'abort'],
        ['c', 'commit'],
        ['d', 'abort'],
      ]) {
        const transaction = await producer.transaction();
        await transaction.send({ topic, messages: [{ partition: 0, value }] });
        await transaction[ending]();
      }
      const member = await joinGroup(log, 'reader', 'telemetry');
      await settled();
      expect([member.texts(), member.gaps]).toEqual([['a', 'c'], []]);
      expect((await readAll(log, 'telemetry')).map(textOf)).toEqual(['a', 'c']);
      const elsewhere = await cluster.open();
      expect(await elsewhere.log.lag('reader', 'telemetry', PATIENCE.timeout)).toBe(0);
    });

    it('counts no lag behind a transaction that is still open', async () => {
      const producer = await userProducer({
        transactionalId: topic,
        idempotent: true,
        retry: { retries: 20 },
      });
      await append(0, 'before');
      const transaction = await producer.transaction();
      await transaction.send({ topic, messages: [{ partition: 0, value: 'open' }] });
      await append(0, 'behind');
      const member = await joinGroup(log, 'reader', 'telemetry');
      await settled();
      expect(member.texts()).toEqual(['before']);
      await transaction.commit();
      await vi.waitFor(() => expect(member.texts()).toEqual(['before', 'open', 'behind']), PATIENCE);
    });

    it("writes what kafkajs's consumer reads, within a topic's own small limit", async () => {
      const alerts = `${cluster.settings.prefix}-own-alerts`;
      const configEntries = [{ name: 'max.message.bytes', value: '20000' }];
      await cluster.withAdmin((admin) =>
        admin.createTopics({
          topics: [{ topic: alerts, numPartitions: 1, configEntries }],
          waitForLeaders: false,
        }),
      );
      cluster.settings.kafka.topicNames = { alerts };
      const own = (await cluster.open()).log;
      const values = Array.from({ length: 500 }, (_, index) => String(index).padEnd(400));
      await own.append(values.map((value) => ({ topic: 'alerts', key: 'bus', value })));
      await expect(own.append([{ topic: 'alerts', value: 'x'.repeat(30_000) }])).rejects.toThrow(
        /own-alerts.*max\.message\.bytes/,
      );
      await own.append([{ topic: 'alerts', value: 'last' }]);

      const consumer = cluster.kafka.consumer({ groupId: alerts, maxWaitTimeInMs: 100 });
      const seen = [];
      await consumer.subscribe({ topic: alerts, fromBeginning: true });
      await consumer.run({ eachMessage: async ({ message }) => void seen.push(String(message.value)) });
      await vi
        .waitFor(() => expect(seen).toEqual([...values, 'last']), PATIENCE)
        .finally(() => consumer.disconnect());
    });
  });

  it('reports records that were deleted unread, and counts them as no lag', async () => {
    await append(2, 'read');
    const first = await joinGroup(log, 'reader', 'telemetry');
    await settled();
    await first.stop();
    await append(2, 'lost', 'lost', 'kept');
    await cluster.withAdmin((admin) =>
      admin.deleteTopicRecords({ topic, partitions: [{ partition: 2, offset: '3' }] }),
    );
    expect(await log.lag('reader', 'telemetry', 0)).toBe(1);
    const second = await joinGroup(log, 'reader', 'telemetry');
    await settled();
    expect([second.texts(), second.gaps]).toEqual([['kept'], [[2, 1, 3]]]);
    const follower = await log.follow({ topic: 'telemetry', from: [0, 99, 0], handle() {} });
    expect(follower.startOffsets).toEqual([0, 0, 3]);
  });

  it('takes the holes that compaction leaves for neither lag nor gaps', async () => {
    const name = log.nameOf('fences');
    const eager = { 'cleanup.policy': 'compact', 'segment.ms': '10', 'min.cleanable.dirty.ratio': '0.001' };
    const configEntries = Object.entries(eager).map(([name, value]) => ({ name, value }));
    const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configEntries }];
    await cluster.withAdmin((admin) => admin.alterConfigs({ validateOnly: false, resources }));
    const put = (...keys) => log.append(keys.map((key) => ({ topic: 'fences', key, value: key })));
    await put('changed', 'kept', 'changed');
    await vi.waitFor(
      async () => {
        await put('changed');
        expect((await readAll(log, 'fences'))[0].key).toBe('kept');
      },
      { timeout: 90_000, interval: 500 },
    );
    const member = await joinGroup(log, 'reader', 'fences');
    expect(await log.lag('reader', 'fences', PATIENCE.timeout)).toBe(0);
    expect([member.records[0].offset, member.gaps]).toEqual([1, []]);
  });

  it('shares partitions between two members, losing and repeating nothing as one comes and goes', async () => {
    const sent = [];
    const sendRound = async (round) => {
      await appendToEach(`${round}:`);
      sent.push(`${round}:0`, `${round}:1`, `${round}:2`);
    };
    const first = await joinGroup(log, 'reader', 'telemetry');
    await sendRound(0);
    await settled();
    const second = await joinGroup((await cluster.open()).log, 'reader', 'telemetry');
    let round = 1;
    await vi.waitFor(async () => {
      await sendRound(round++);
      expect(second.records.length).toBeGreaterThan(5);
    }, PATIENCE);
    expect(first.released).toEqual([second.records[0].partition]);
    await second.stop();
    await sendRound(round);
    await settled();
    expect([...first.texts(), ...second.texts()].sort()).toEqual(sent.sort());
    expect(first.released).toHaveLength(1);
  });

  it('keeps a partition through a handler that outlasts the session, and reads the others meanwhile', async () => {
    const member = await joinGroup(log, 'reader', 'telemetry', async (batch) => {
      if (batch.partition === 0) await sleep(cluster.settings.kafka.sessionTimeoutMs + 1500);
      return endOf(batch);
    });
    await appendToEach('a');
    await vi.waitFor(() => expect(member.records).toHaveLength(3), PATIENCE);
    await append(1, 'meanwhile');
    await vi.waitFor(() => expect(member.texts()).toContain('meanwhile'), PATIENCE);
    expect(await log.lag('reader', 'telemetry', 0)).toBe(1);
    await settled();
    expect([member.records.length, member.released]).toEqual([4, []]);
  });

  it('aborts only the stuck handler whose partition goes to another', async () => {
    const signals = new Map();
    const stuck = await joinGroup(log, 'reader', 'telemetry', (batch, signal) => {
      signals.set(batch.partition, signal);
      return untilAborted(signal);
    });
    await appendToEach('a');
    await vi.waitFor(() => expect(signals.size).toBe(3), PATIENCE);
    const second = await joinGroup((await cluster.open()).log, 'reader', 'telemetry');
    await vi.waitFor(() => expect([second.records.length, stuck.released.length]).toEqual([1, 1]), PATIENCE);
    const aborted = [...signals].filter(([, signal]) => signal.aborted).map(([partition]) => partition);
    expect(aborted).toEqual([second.records[0].partition]);
  });

  it('loses nothing that shares a write with a refused record', async () => {
    const small = `${cluster.settings.prefix}-small`;
    const topics = [
      { topic: small, numPartitions: 1, configEntries: [{ name: 'max.message.bytes', value: '1000' }] },
    ];
    await cluster.withAdmin((admin) => admin.createTopics({ topics, waitForLeaders: false }));
    cluster.settings.kafka.topicNames = { alerts: small };
    log = (await cluster.open()).log;
    for (const value of ['a', 'b']) {
      const refused = log.append([{ topic: 'alerts', value: 'x'.repeat(2000) }]);
      await Promise.all([append(0, value), expect(refused).rejects.toThrow('max.message.bytes')]);
    }
    await append(0, 'c');
    expect((await readAll(log, 'telemetry')).map(textOf)).toEqual(['a', 'b', 'c']);
  });

  it('gives a batch again to a handler that failed', async () => {
    await append(0, 'a');
    const member = await joinGroup(log, 'reader', 'telemetry', async (batch) => {
      if (member.records.length === 1) throw new Error('broken');
      return endOf(batch);
    });
    await settled();
    expect(member.texts()).toEqual(['a', 'a']);
  });

  it('reads partitions that are added, and goes on hashing our own topics over the first count', async () => {
    const member = await joinGroup(log, 'reader', 'telemetry');
    await append(0, 'old');
    const topicPartitions = [topic, log.nameOf('positions'), log.nameOf('tracks'), log.nameOf('events')].map(
      (topic) => ({ topic, count: 5 }),
    );
    await cluster.withAdmin((admin) => admin.createPartitions({ topicPartitions }));
    await vi.waitFor(() => expect(log.partitionCount('telemetry')).toBe(5), PATIENCE);
    await append(4, 'new');
    await vi.waitFor(() => expect(member.texts()).toEqual(['old', 'new']), PATIENCE);

    await cluster.emptyRedis();
    cluster.settings.kafka.partitions = 8;
    expect((await cluster.open()).log.partitionCount('positions')).toBe(3);
  });

  it('leaves no group behind a follower', async () => {
    await append(0, 'a');
    expect(await readAll(log, 'telemetry')).toHaveLength(1);
    const { groups } = await cluster.withAdmin((admin) => admin.listGroups());
    expect(groups.filter(({ groupId }) => groupId.startsWith(cluster.settings.prefix))).toEqual([]);
  });
});
