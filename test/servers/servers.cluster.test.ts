import { existsSync } from 'node:fs';
import { Client } from '@elastic/elasticsearch';
import { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from './cluster.ts';
import { missingPrograms } from './missing-programs.ts';

describe.skipIf(missingPrograms().length > 0)('secured servers', () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster({ secured: true, heapMegabytes: 512 });
  });
  afterAll(() => cluster?.remove());

  async function withAdmin(overrides, use) {
    const admin = new kafkajs.Kafka({
      ...cluster.kafka.clientConfig,
      retry: { retries: 0 },
      ...overrides,
    }).admin();
    try {
      await admin.connect();
      return await use(admin);
    } finally {
      await admin.disconnect();
    }
  }

  async function withRedis(url, use) {
    const redis = new Redis(url, { retryStrategy: () => null }).on('error', () => {});
    return use(redis).finally(() => redis.disconnect());
  }

  const listTopics = (admin) => admin.listTopics();
  const withoutCredentials = (url) => url.replace(/\/\/.*@/, '//');

  test.each(['plain', 'scram-sha-256', 'scram-sha-512'])(
    'Kafka checks the password over %s',
    async (mechanism) => {
      // A new object each time: kafkajs keeps the password in a field that it adds to the one it is given.
      const sasl = (changes) => ({ mechanism, ...cluster.kafka.credentials, ...changes });
      expect(await withAdmin({ sasl: sasl() }, listTopics)).toContain('__consumer_offsets');
      await expect(withAdmin({ sasl: sasl({ password: 'wrong' }) }, listTopics)).rejects.toThrow(
        /authentication/i,
      );
    },
  );

  test('Redis and Elasticsearch refuse a client with no password', async () => {
    await expect(
      withRedis(withoutCredentials(cluster.redis.url), (redis) => redis.get('a')),
    ).rejects.toThrow();
    expect((await fetch(`${withoutCredentials(cluster.elasticsearch.url)}/_cluster/health`)).status).toBe(
      401,
    );
  });

  test('each comes back from a kill with its address and data', async () => {
    const { kafka, redis, elasticsearch } = cluster;
    const client = new Client({ node: elasticsearch.url });
    await withAdmin({}, (admin) =>
      admin.createTopics({ topics: [{ topic: 'kept' }], waitForLeaders: false }),
    );
    await withRedis(redis.url, (connection) => connection.set('kept', 'yes'));
    await client.index({ index: 'kept', id: 'a', document: { kept: true } });

    await Promise.all([kafka.kill(), redis.kill(), elasticsearch.kill()]);
    await expect(withAdmin({}, listTopics)).rejects.toThrow(/ECONNREFUSED/);
    await expect(fetch(withoutCredentials(elasticsearch.url))).rejects.toThrow();
    await Promise.all([kafka.start(), redis.start(), elasticsearch.start()]);

    expect(await withAdmin({}, listTopics)).toContain('kept');
    expect(await withRedis(redis.url, (connection) => connection.get('kept'))).toBe('yes');
    expect((await client.get({ index: 'kept', id: 'a' }))._source).toEqual({ kept: true });
    await client.close();
  });

  test('a stop keeps the data, and a removal does not', async () => {
    const servers = [cluster.kafka, cluster.redis, cluster.elasticsearch];
    await Promise.all(servers.map((server) => server.stop()));
    expect(servers.map(({ folder }) => existsSync(folder))).toEqual([true, true, true]);
    await cluster.remove();
    expect(servers.map(({ folder }) => existsSync(folder))).toEqual([false, false, false]);
  });
});
