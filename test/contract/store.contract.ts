import fc from 'fast-check';
import { afterEach, beforeEach, expect, it } from 'vitest';
import type { Claim, Step, Store } from '../../pipeline/ports/store.ts';
import { type Entries, EntriesWriter, valueAt } from '../../pipeline/stream/entries.ts';
import { type RuntimeFixture, readAll, textOf } from './log-fixture.ts';

const SEED = 20_270_101;
const ODD_KEYS = ['__proto__', 'a:b', '{x}', '🚌', '\uffff', '-', '=', '(', ' ', 'a\u001fb'];

/** An empty value deletes. */
export function stepOf(values: Iterable<[string, string]>, rest: Partial<Step> = {}): Step {
  const writer = new EntriesWriter();
  for (const [key, value] of values) {
    writer.text(value);
    writer.end(key);
  }
  return { entries: writer.finish(), outputs: [], ...rest };
}

export async function claimState(
  store: Store,
  worker = 'worker',
  partition = 0,
): Promise<{ claim: Claim; state: Map<string, string> }> {
  const state = new Map<string, string>();
  const claim = await store.claim(worker, partition, (entries: Entries) => {
    for (const [index, key] of entries.keys.entries()) {
      const value = valueAt(entries, index).toString();
      if (value) state.set(key, value);
      else state.delete(key);
    }
  });
  return { claim, state };
}

export function storeContract(createFixture: () => Promise<RuntimeFixture>): void {
  let fixture: RuntimeFixture;
  let runtime;
  let store: Store;
  const published = async () => (await readAll(runtime.log, 'assignments')).map(textOf);
  const output = (value) => ({ topic: 'assignments' as const, key: 'order', value });

  beforeEach(async () => {
    fixture = await createFixture();
    runtime = await fixture.open();
    store = runtime.store;
  });
  afterEach(async () => {
    await fixture.close(runtime);
    await fixture.remove();
  });

  it('saves state, rows and offset, publishes once, and has it all after a restart', async () => {
    const { claim, state } = await claimState(store);
    expect([claim.nextOffset, state.size]).toEqual([undefined, 0]);
    const odd = ODD_KEYS.map((key): [string, string] => [key, `of ${key}`]);
    const rows = [{ table: 'orders', key: 'o-1', value: 'searching' }];
    expect(
      await claim.commit(stepOf([...odd, ['gone', 'soon']], { rows, outputs: [output('first')] }), 5),
    ).toBe(true);
    expect(await claim.commit(stepOf([['gone', '']], { outputs: [output('second')] }), 7)).toBe(true);
    expect(await published()).toEqual(['first', 'second']);

    await fixture.close(runtime);
    runtime = await fixture.open();
    const again = await claimState(runtime.store);
    expect(again.claim.nextOffset).toBe(7);
    expect(again.state).toEqual(new Map(odd));
    expect(await runtime.store.get('orders', ['o-1'])).toEqual(['searching']);
    expect(await published()).toEqual(['first', 'second']);
  });

  it('saves the offset of a step that changes nothing, and keeps workers apart', async () => {
    await (await claimState(store, 'one')).claim.commit(stepOf([['key', 'value']]), 9);
    await (await claimState(store, 'two')).claim.commit(stepOf([]), 0);
    const two = await claimState(store, 'two');
    expect([two.claim.nextOffset, two.state.size]).toEqual([0, 0]);
  });

  it('voids a claim when another is made, and takes nothing from it', async () => {
    const { claim: old } = await claimState(store);
    await old.commit(stepOf([['key', 'kept']]), 1);
    const { claim: current } = await claimState(store);
    const rows = [{ table: 'orders', key: 'o-1', value: 'stale' }];
    expect(await old.commit(stepOf([['key', 'stale']], { rows, outputs: [output('stale')] }), 2)).toBe(false);
    expect(await current.commit(stepOf([['other', 'new']]), 3)).toBe(true);
    expect(await old.commit(stepOf([]), 4)).toBe(false);

    const { claim, state } = await claimState(store);
    expect([claim.nextOffset, Object.fromEntries(state)]).toEqual([3, { key: 'kept', other: 'new' }]);
    expect(await store.get('orders', ['o-1'])).toEqual([undefined]);
    expect(await published()).toEqual([]);
  });

  it('restores the last value of each key after many overwrites and deletions', async () => {
    const change = fc.tuple(
      fc.nat(300).map(String),
      fc.oneof(
        fc.constant(''),
        fc.string({ minLength: 1 }).map((text) => text.repeat(400)),
      ),
    );
    const expected = new Map<string, string>();
    let { claim } = await claimState(store);
    for (const [index, changes] of fc
      .sample(fc.array(change, { maxLength: 120, size: 'max' }), { seed: SEED, numRuns: 300 })
      .entries()) {
      expect(await claim.commit(stepOf(changes), index)).toBe(true);
      for (const [key, value] of changes) {
        if (value) expected.set(key, value);
        else expected.delete(key);
      }
      if (index % 60 !== 59) continue;
      const restored = await claimState(store);
      expect(restored.state).toEqual(expected);
      claim = restored.claim;
    }
  });

  it('takes steps of 100,000 entries and rows, and a state of a million', async () => {
    const { claim } = await claimState(store);
    for (let step = 0; step < 10; step++) {
      const keys = Array.from({ length: 100_000 }, (_, index) => `v-${step * 100_000 + index}`);
      const rows = step === 0 ? keys.map((key) => ({ table: 'wide', key, value: key })) : [];
      expect(
        await claim.commit(
          stepOf(
            keys.map((key) => [key, key]),
            { rows },
          ),
          step,
        ),
      ).toBe(true);
    }
    const { state } = await claimState(store);
    expect(state.size).toBe(1_000_000);
    expect([...state].every(([key, value]) => key === value)).toBe(true);
    const keys = Array.from({ length: 100_001 }, (_, index) => `v-${index}`);
    expect((await store.get('wide', keys)).filter((value, index) => value === keys[index])).toHaveLength(
      100_000,
    );
  });

  it('writes rows only if all are as expected', async () => {
    const row = (key, value, expected?) => ({ table: 'rows', key, value, expected });
    expect(await store.write([])).toBe(true);
    expect(await store.get('rows', [])).toEqual([]);
    expect(
      await store.write([row('a', '', null), row('b', '-'), { table: 'other', key: 'a', value: 'x' }]),
    ).toBe(true);
    expect(await store.write([row('c', '3'), row('a', '1', null)])).toBe(false);
    expect(await store.write([row('c', '3'), row('b', '2', '')])).toBe(false);
    expect(await store.write([row('c', '3', '')])).toBe(false);
    expect(await store.get('rows', ['a', 'b', 'c'])).toEqual(['', '-', undefined]);
    expect(await store.write([row('a', '1', ''), row('b', null, '-')])).toBe(true);
    expect(await store.scan('rows', { prefix: '', limit: 10 })).toEqual([{ key: 'a', value: '1' }]);
    expect(await store.get('other', ['a'])).toEqual(['x']);
  });

  it('lets one of many racing writers win', async () => {
    const writes = ['1', '2', '3', '4'].map((value) =>
      store.write([{ table: 'rows', key: 'a', value, expected: null }]),
    );
    expect((await Promise.all(writes)).filter(Boolean)).toHaveLength(1);
  });

  it("scans by the keys' UTF-8 bytes, with any prefix, cursor and direction", async () => {
    const piece = fc.constantFrom(...ODD_KEYS, 'a', 'b', '%', '\u{10ffff}');
    const text = (minLength, maxLength) =>
      fc.array(piece, { minLength, maxLength }).map((pieces) => pieces.join(''));
    const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
    const keys = [...new Set(fc.sample(text(1, 3), { seed: SEED, numRuns: 400 }))].sort(compare);
    await store.write(keys.map((key) => ({ table: 'rows', key, value: `of ${key}` })));
    const ranges = fc.record({
      prefix: text(0, 1),
      after: fc.option(text(0, 2), { nil: undefined }),
      descending: fc.boolean(),
      limit: fc.integer({ min: 1, max: 30 }),
    });
    const scansRightly = fc.asyncProperty(ranges, async (range) => {
      const { prefix, after, descending, limit } = range;
      const expected = (descending ? keys.toReversed() : keys)
        .filter((key) => key.startsWith(prefix))
        .filter((key) => after === undefined || compare(key, after) === (descending ? -1 : 1))
        .slice(0, limit);
      expect(await store.scan('rows', range)).toEqual(expected.map((key) => ({ key, value: `of ${key}` })));
    });
    await fc.assert(scansRightly, { seed: SEED, numRuns: 300 });
  });
}
