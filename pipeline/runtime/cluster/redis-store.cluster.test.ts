import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { TestCluster } from '../../../test/cluster/test-cluster.ts';
import { readAll, textOf } from '../../../test/contract/log-fixture.ts';
import { claimState, stepOf } from '../../../test/contract/store.contract.ts';
import { hasCluster } from '../../../test/servers/cluster-environment.ts';

describe.skipIf(!hasCluster)('the store on Redis', () => {
  let cluster: TestCluster;
  let runtime;
  const keyOf = (part) => `${cluster.settings.prefix}:state:${part}:0:worker`;
  const published = async () =>
    (await readAll(runtime.log, 'assignments')).map((record) => [record.key, textOf(record)]);

  beforeEach(async () => {
    cluster = new TestCluster();
    runtime = await cluster.open();
  });
  afterEach(() => cluster.remove());

  it('publishes, at the next claim and only then, the outputs of a commit that could not', async () => {
    const outputs = [
      { topic: 'assignments', key: 'a', value: 'text 🚌' },
      { topic: 'assignments', partition: 0, value: Buffer.from('bytes') },
      { topic: 'assignments', key: 'b', value: null },
    ];
    const { claim } = await claimState(runtime.store);
    const append = runtime.log.append.bind(runtime.log);
    vi.spyOn(runtime.log, 'append').mockImplementation((records) =>
      records[0].topic === 'changelog' ? append(records) : Promise.reject(new Error('Kafka is down')),
    );
    await expect(claim.commit(stepOf([['key', 'value']], { outputs }), 4)).rejects.toThrow('Kafka is down');
    expect(await claim.commit(stepOf([]), 5)).toBe(false);
    expect(await published()).toEqual([]);

    const { store } = await cluster.open();
    const next = await claimState(store);
    expect([next.claim.nextOffset, next.state.get('key')]).toEqual([4, 'value']);
    await claimState(store);
    expect(await published()).toEqual([
      ['a', 'text 🚌'],
      [null, 'bytes'],
      ['b', null],
    ]);
  });

  it('voids a claim when Redis has lost its last commit', async () => {
    const { claim } = await claimState(runtime.store);
    await claim.commit(stepOf([['key', 'first']]), 1);
    await cluster.withRedis(async (redis) => {
      const keys = [keyOf('head'), keyOf('entries')];
      const dumps = await Promise.all(keys.map((key) => redis.dumpBuffer(key)));
      await claim.commit(stepOf([['key', 'second']]), 2);
      await Promise.all(keys.map((key, index) => redis.restore(key, 0, dumps[index], 'REPLACE')));
    });
    expect(await claim.commit(stepOf([['key', 'third']]), 3)).toBe(false);
    const next = await claimState(runtime.store);
    expect([next.claim.nextOffset, next.state.get('key')]).toEqual([1, 'first']);
  });

  it('keeps the state and forgets the offset when Kafka is emptied', async () => {
    await (await claimState(runtime.store)).claim.commit(stepOf([['key', 'value']]), 5000);
    await cluster.closeAll();
    await cluster.emptyKafka();
    const next = await claimState((await cluster.open()).store);
    expect([next.claim.nextOffset, next.state.get('key')]).toEqual([undefined, 'value']);
  });

  it('takes room for the state and not for its history, and keeps nothing of a deleted key', async () => {
    const { claim } = await claimState(runtime.store);
    await claim.commit(stepOf([['erased-bus', 'its place']]), 0);
    for (let step = 0; step < 20; step++) await claim.commit(stepOf([['busy', String(step)]]), step);
    await claim.commit(stepOf([['erased-bus', '']]), 20);
    expect(await cluster.withRedis((redis) => redis.hgetall(keyOf('entries')))).toEqual({ busy: '19' });
  });
});
