import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { TestCluster } from '../../../../test/cluster/test-cluster.ts';
import { PATIENCE, readAll, textOf } from '../../../../test/contract/log-fixture.ts';
import { claimState, stepOf } from '../../../../test/contract/store.contract.ts';
import { hasCluster } from '../../../../test/servers/cluster-environment.ts';
import { roundRecords } from './rounds.ts';

describe.skipIf(!hasCluster)('the changelog', () => {
  let cluster: TestCluster;
  let runtime;
  const put = (key, value, store = runtime.store) => store.write([{ table: 'rows', key, value }]);
  const rowsIn = async ({ store }) =>
    Object.fromEntries(
      (await store.scan('rows', { prefix: '', limit: 10_000 })).map((row) => [row.key, row.value]),
    );
  const untilLogged = (name, text) =>
    vi.waitFor(async () => {
      const record = (await readAll(runtime.log, 'changelog')).findLast(({ key }) => key === name);
      expect(record && textOf(record)).toBe(text);
    }, PATIENCE);
  /** A new process on an emptied Redis. */
  async function rebuilt() {
    await cluster.closeAll();
    await cluster.emptyRedis();
    runtime = await cluster.open();
    return runtime;
  }

  beforeEach(async () => {
    cluster = new TestCluster({ partitions: 1 });
    runtime = await cluster.open();
  });
  afterEach(() => cluster.remove());

  it('brings back what two processes wrote at once, without what they deleted', async () => {
    const stores = [runtime.store, (await cluster.open()).store];
    const key = fc.constantFrom('a', 'a/b', '', '🚌', 'begin', '\u001f');
    const writes = fc.sample(fc.tuple(key, fc.option(fc.string(), { freq: 3 })), { seed: 16, numRuns: 200 });
    await Promise.all(
      stores.map(async (store, half) => {
        for (const [each, value] of writes.slice(100 * half, 100 * half + 40)) await put(each, value, store);
      }),
    );
    await Promise.all([put('empty', ''), put('large', 'x'.repeat(3_000_000))]);
    const before = await rowsIn(runtime);
    await untilLogged('rows:rows/large', before.large);
    expect(await rowsIn(await rebuilt())).toEqual(before);
  });

  it('voids a claim when Redis is emptied, and gives the next the state at the offset that goes with it', async () => {
    const recovered = vi.fn();
    runtime.store.onRecovery(recovered);
    const { claim } = await claimState(runtime.store);
    await claim.commit(stepOf([['gone', 'soon']]), 1);
    await claim.commit(
      stepOf([
        ['key', 'value'],
        ['gone', ''],
      ]),
      2,
      { epoch: 3, timeMs: 4 },
    );
    await untilLogged('state:head:0:worker/offset', '2');
    await untilLogged('state:entries:0:worker/key', 'value');
    await cluster.emptyRedis();
    expect(await claim.commit(stepOf([]), 3).catch(() => false)).toBe(false);
    const next = await vi.waitFor(() => claimState(runtime.store), PATIENCE);
    expect(next.claim).toMatchObject({ nextOffset: 2, mark: { epoch: 3, timeMs: 4 } });
    expect([...next.state]).toEqual([['key', 'value']]);
    expect(recovered).toHaveBeenCalled();
  });

  it('logs a step that cannot be repeated before its outputs, and publishes those after a rebuild', async () => {
    const { claim } = await claimState(runtime.store);
    await claim.commit(stepOf([]), 1);
    const append = runtime.log.append.bind(runtime.log);
    const fail = () => Promise.reject(new Error('The process dies here'));
    const spy = vi.spyOn(runtime.log, 'append');
    spy.mockImplementation((records) => {
      if (records[0].topic === 'changelog') return append(records);
      spy.mockImplementation(fail);
      return fail();
    });
    const outputs = [{ topic: 'assignments', key: 'order', value: 'to Ann' }];
    await expect(
      claim.commit(stepOf([['order', 'Ann']], { outputs, isUnrepeatable: true }), 2),
    ).rejects.toThrow('dies');
    const next = await claimState((await rebuilt()).store);
    expect([next.claim.nextOffset, next.state.get('order')]).toEqual([2, 'Ann']);
    expect((await readAll(runtime.log, 'assignments')).map(textOf)).toEqual(['to Ann']);
  });

  it('copies a write that Kafka refused, once it can', async () => {
    const spy = vi.spyOn(runtime.log, 'append').mockRejectedValue(new Error('Kafka is down'));
    expect(await put('a', 'kept')).toBe(true);
    spy.mockRestore();
    await untilLogged('rows:rows/a', 'kept');
  });

  it("undoes a frozen process's late round and a torn one, so that compaction keeps the right values", async () => {
    await put('erased', 'secret');
    await put('erased', null);
    await untilLogged('rows:rows/erased', null);
    const stale = [{ name: 'rows:rows/erased', value: Buffer.from('secret') }];
    await runtime.log.append(roundRecords({ id: 'late', number: 1, changes: stale }));
    await runtime.log.append(roundRecords({ id: 'torn', number: 1000, changes: stale }).slice(0, -1));
    await put('other', 'row');
    await untilLogged('rows:rows/erased', null);
    expect(await rowsIn(runtime)).toEqual({ other: 'row' });
    expect(await rowsIn(await rebuilt())).toEqual({ other: 'row' });
  });

  it('copies all that Redis holds into a topic that is new, as after an upgrade', async () => {
    const rows = Array.from({ length: 6000 }, (_, index) => ({
      table: 'rows',
      key: `k${index}`,
      value: 'v',
    }));
    await (await claimState(runtime.store)).claim.commit(stepOf([['key', 'value']], { rows }), 7);
    await cluster.closeAll();
    await cluster.withAdmin(async (admin) => {
      const topic = `${cluster.settings.prefix}.changelog`;
      await admin.deleteTopics({ topics: [topic] });
      while ((await admin.listTopics()).includes(topic));
    });
    runtime = await cluster.open();
    await vi.waitFor(async () => {
      const keys = new Set((await readAll(runtime.log, 'changelog')).map(({ key }) => key));
      expect(keys.size).toBe(rows.length + 7);
    }, PATIENCE);
    const next = await claimState((await rebuilt()).store);
    expect([next.claim.nextOffset, next.state.get('key')]).toEqual([7, 'value']);
    expect(Object.keys(await rowsIn(runtime))).toHaveLength(rows.length);
  });

  it('rebuilds from a topic that Kafka has compacted', async () => {
    const topic = `${cluster.settings.prefix}.changelog`;
    const configs = { 'cleanup.policy': 'compact', 'segment.ms': '100', 'min.cleanable.dirty.ratio': '0' };
    const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value }));
    await cluster.withAdmin((admin) =>
      admin.alterConfigs({ resources: [{ type: 2, name: topic, configEntries }] }),
    );
    await put('old', 'kept');
    await put('erased', 'secret');
    await put('erased', null);
    let count = 0;
    await vi.waitFor(
      async () => {
        await put('busy', String(++count));
        expect((await readAll(runtime.log, 'changelog')).map(textOf)).not.toContain('secret');
      },
      { timeout: 60_000, interval: 1000 },
    );
    expect(await rowsIn(await rebuilt())).toEqual({ old: 'kept', busy: String(count) });
  }, 120_000);
});
