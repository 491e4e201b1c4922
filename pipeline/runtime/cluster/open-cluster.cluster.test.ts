import { readFile } from 'node:fs/promises';
import { inspect } from 'node:util';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { TestCluster } from '../../../test/cluster/test-cluster.ts';
import { joinGroup, PATIENCE, readAll, textOf } from '../../../test/contract/log-fixture.ts';
import { claimState, stepOf } from '../../../test/contract/store.contract.ts';
import { hasCluster } from '../../../test/servers/cluster-environment.ts';
import { startKafka } from '../../../test/servers/kafka.ts';
import { missingPrograms } from '../../../test/servers/missing-programs.ts';
import { startRedis } from '../../../test/servers/redis.ts';
import { reachServers } from './reach-servers.ts';

describe.skipIf(!hasCluster || missingPrograms().length > 0)(
  'the runtime on secured servers of its own',
  () => {
    let kafka;
    let redis;
    let cluster: TestCluster;
    const problemOf = async (runtime, server) =>
      (await runtime.check()).find(({ name }) => name === server).problem;
    const refusal = (): Promise<string> =>
      cluster.open().then(
        () => 'opened',
        (error) => inspect(error, { depth: null }),
      );

    beforeAll(async () => {
      redis = await startRedis({ secured: true });
      kafka = await startKafka({ secured: true });
    });
    afterAll(() => Promise.all([kafka?.remove(), redis?.remove()]));
    beforeEach(async () => {
      cluster = new TestCluster({ redisUrl: redis.url, kafka: kafka.clientConfig, partitions: 1 });
      cluster.settings.certificateAuthority = await readFile(kafka.caFile, 'utf8');
      Object.assign(cluster.settings.kafka, {
        tls: true,
        sasl: { mechanism: 'scram-sha-512', ...kafka.credentials },
      });
    });
    afterEach(async () => {
      await cluster.closeAll();
      // The random end of each password, which escaping does not change.
      for (const { credentials } of [kafka, redis])
        expect(cluster.lines.join()).not.toContain(credentials.password.slice(-12));
    });

    it.each(['plain', 'scram-sha-256', 'scram-sha-512'])(
      'works over TLS and %s, and names a wrong password without showing it',
      async (mechanism) => {
        cluster.settings.kafka.sasl.mechanism = mechanism;
        const { log, store } = await cluster.open();
        const member = await joinGroup(log, 'reader', 'events');
        await (await claimState(store)).claim.commit(
          stepOf([], { outputs: [{ topic: 'events', value: 'alert' }] }),
          1,
        );
        await vi.waitFor(() => expect(member.texts()).toEqual(['alert']), PATIENCE);
        await cluster.closeAll();

        cluster.settings.kafka.sasl.password = 'mistyped-secret';
        const message = await refusal();
        expect(message).toMatch(/Cannot use Kafka.*authentication failed/i);
        expect(message + cluster.lines).not.toContain('mistyped-secret');
      },
    );

    it('refuses a certificate that it does not trust', async () => {
      cluster.settings.certificateAuthority = undefined;
      expect(await refusal()).toMatch(/Cannot use Kafka.*certificate/);
    });

    it.each([{ tls: false }, { sasl: undefined }])(
      'says what to check when Kafka hangs up on %o',
      async (change) => {
        Object.assign(cluster.settings.kafka, change);
        await expect(reachServers(cluster.settings, cluster.logger, 0)).rejects.toThrow(
          'Check the TLS and SASL settings',
        );
      },
    );

    it("names Redis's wrong or missing password without showing it", async () => {
      cluster.settings.redisUrl = redis.url.replace(/:[^:]*@/, ':mistyped-secret@');
      const message = await refusal();
      expect(message).toMatch(/Cannot use Redis.*WRONGPASS/);
      expect(message + cluster.lines).not.toContain('mistyped-secret');
      cluster.settings.redisUrl = redis.url.replace(/\/\/.*@/, '//');
      expect(await refusal()).toMatch(/Cannot use Redis.*NOAUTH/);
    });

    it('warns of a Redis that would lose data, and takes nothing of a step when it is full', async () => {
      const configure = (...settings) => cluster.withRedis((client) => client.config('SET', ...settings));
      await configure('maxmemory-policy', 'allkeys-lru', 'appendonly', 'no');
      const { store } = await cluster.open();
      expect(cluster.lines.join()).toMatch(/may evict keys.*no append-only file/s);

      await store.write([{ table: 'rows', key: 'a', value: 'kept' }]);
      const { claim } = await claimState(store);
      await configure('maxmemory-policy', 'noeviction', 'maxmemory', '1');
      const step = stepOf([['key', 'value']], { rows: [{ table: 'rows', key: 'a', value: null }] });
      await expect(claim.commit(step, 1)).rejects.toThrow('OOM');
      await configure('maxmemory', '0', 'appendonly', 'yes');
      expect([(await claimState(store)).state.size, await store.get('rows', ['a'])]).toEqual([0, ['kept']]);
      await vi.waitFor(
        async () =>
          expect(await cluster.withRedis((client) => client.info())).toMatch(
            /aof_rewrite_in_progress:0.*aof_rewrite_scheduled:0/s,
          ),
        PATIENCE,
      );
    });

    it('waits for a Redis that is absent, fails fast while it is down, and goes on after', async () => {
      await redis.stop();
      const opening = cluster.open();
      await vi.waitFor(
        () => expect(cluster.lines.join()).toMatch(/Waiting for Redis.*ECONNREFUSED/),
        PATIENCE,
      );
      await redis.start();
      const runtime = await opening;
      await (await claimState(runtime.store)).claim.commit(stepOf([['key', 'value']]), 1);

      await redis.stop();
      await expect(runtime.store.get('rows', ['a'])).rejects.toThrow(/Redis at 127/);
      expect(await problemOf(runtime, 'redis')).toBeDefined();
      await redis.start();
      await vi.waitFor(async () => expect(await problemOf(runtime, 'redis')).toBeUndefined(), PATIENCE);
      expect((await claimState(runtime.store)).state.get('key')).toBe('value');
    });

    it('fails a command that was out when Redis died, and does not send it when Redis is back', async () => {
      const { store } = await cluster.open();
      await cluster.withRedis((client) => client.call('CLIENT', 'PAUSE', 60_000, 'WRITE'));
      const failed = expect(store.write([{ table: 'rows', key: 'a', value: 'late' }])).rejects.toThrow(
        /Redis at 127/,
      );
      await redis.kill();
      await failed;
      await redis.start();
      await vi.waitFor(() => store.get('rows', ['a']), PATIENCE);
      expect(await store.get('rows', ['a'])).toEqual([undefined]);
    });

    it('fails appends while Kafka is down, and then goes on with nothing lost, doubled or out of order', async () => {
      const runtime = await cluster.open();
      const append = (value) => runtime.log.append([{ topic: 'events', value }]);
      const member = await joinGroup(runtime.log, 'reader', 'events');
      const followed = [];
      const follower = await runtime.log.follow({
        topic: 'events',
        from: 'start',
        handle: ({ records }) => void followed.push(...records.map(textOf)),
      });
      await append('before');
      const elsewhere = await cluster.open();
      expect(await elsewhere.log.lag('reader', 'events', PATIENCE.timeout)).toBe(0);

      await kafka.kill();
      const opening = cluster.open();
      await expect(append('refused')).rejects.toThrow(/Could not write to .*events.*ECONNREFUSED/);
      expect(await problemOf(runtime, 'kafka')).toMatch(/ECONNREFUSED/);
      expect(cluster.lines.join()).toMatch(/Waiting for Kafka/);
      await kafka.start();
      await opening;
      await Promise.all(['a', 'b', 'c'].map(append));

      const expected = ['before', 'a', 'b', 'c'];
      await vi.waitFor(() => expect(member.texts()).toEqual(expected), PATIENCE);
      await follower.catchUp();
      expect(followed).toEqual(expected);
      expect((await readAll(runtime.log, 'events')).map(textOf)).toEqual(expected);
      expect(await problemOf(runtime, 'kafka')).toBeUndefined();
    });
  },
);
