import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { endOf } from '../../pipeline/stream/driver.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { joinGroup, PATIENCE, type RuntimeFixture, readAll, textOf, untilAborted } from './log-fixture.ts';

const numbered = (count: number) => Array.from({ length: count }, (_, index) => String(index));

export function logContract(createFixture: () => Promise<RuntimeFixture>): void {
  let fixture: RuntimeFixture;
  let runtime;
  let log;
  const append = (...values) =>
    log.append(values.map((value) => ({ topic: 'positions', partition: 0, value })));

  beforeEach(async () => {
    fixture = await createFixture();
    runtime = await fixture.open();
    log = runtime.log;
  });
  afterEach(async () => {
    await fixture.close(runtime);
    await fixture.remove();
  });

  it('gives back keys, text, bytes and nulls as they were, with offsets and times', async () => {
    const before = Date.now();
    await log.append([]);
    await log.append([
      { topic: 'commands', key: '__proto__:{🚌}', value: 'naïve 🚌' },
      { topic: 'commands', value: new Uint8Array([9, 0, 255, 1, 9]).subarray(1, 4) },
      { topic: 'commands', key: '', value: '' },
      { topic: 'commands', key: 'gone', value: null },
    ]);
    const records = await readAll(log, 'commands');
    expect(records.map(({ key, value }) => [key, value && [...value]])).toEqual([
      ['__proto__:{🚌}', [...Buffer.from('naïve 🚌')]],
      [null, [0, 255, 1]],
      ['', []],
      ['gone', null],
    ]);
    expect(records.map(({ offset }) => offset - records[0].offset)).toEqual([0, 1, 2, 3]);
    expect(records.every(({ timeMs }) => timeMs >= before && timeMs <= Date.now())).toBe(true);
    expect(log.nameOf('commands')).toContain('commands');
  });

  it('writes overlapping calls in the order made', async () => {
    const calls = [];
    for (const value of numbered(3000)) {
      calls.push(append(value));
      if (calls.length % 100 === 0) await sleep(0);
    }
    await Promise.all(calls);
    expect((await readAll(log, 'positions')).map(textOf)).toEqual(numbered(3000));
  });

  it('keeps the records of one key on one partition', async () => {
    await log.append(
      numbered(300).map((value) => ({ topic: 'events', key: `bus-${Number(value) % 30}`, value })),
    );
    const records = await readAll(log, 'events');
    expect(records).toHaveLength(300);
    expect(new Set(records.map(({ key, partition }) => `${key} ${partition}`)).size).toBe(30);
    expect(new Set(records.map(({ partition }) => partition)).size).toBe(log.partitionCount('events'));
  });

  it('carries a record as large as the largest body, between small ones', async () => {
    const large = randomBytes(LIMITS.bodyBytes);
    await append('before', large, 'after');
    const member = await joinGroup(log, 'reader', 'positions');
    expect(await log.lag('reader', 'positions', PATIENCE.timeout)).toBe(0);
    const values = member.records.flatMap(({ value }) => value ?? []);
    expect(values.map((value) => value.length)).toEqual([6, large.length, 5]);
    expect(large.equals(values[1])).toBe(true);
  });

  it('starts each group at the start, and after a restart where it stopped', async () => {
    await append('a', 'b');
    const first = await joinGroup(log, 'one', 'positions');
    expect(await log.lag('one', 'positions', PATIENCE.timeout)).toBe(0);
    expect(first.texts()).toEqual(['a', 'b']);
    await first.stop();
    expect(first.released).toContain(0);
    await append('c');

    await fixture.close(runtime);
    runtime = await fixture.open();
    log = runtime.log;
    const resumed = await joinGroup(log, 'one', 'positions');
    await vi.waitFor(() => expect(resumed.texts()).toEqual(['c']), PATIENCE);
    expect(resumed.gaps).toEqual([]);
  });

  it('lets one group fall behind without delaying another', async () => {
    await joinGroup(log, 'stuck', 'positions', (_, signal) => untilAborted(signal));
    const quick = await joinGroup(log, 'quick', 'positions');
    await append('a', 'b', 'c');
    expect(await log.lag('quick', 'positions', PATIENCE.timeout)).toBe(0);
    expect(quick.texts()).toEqual(['a', 'b', 'c']);
    expect(await log.lag('stuck', 'positions', 50)).toBe(3);
  });

  it('hands over one batch of a partition at a time, never empty, in order', async () => {
    let running = 0;
    const seen = [];
    const member = await joinGroup(log, 'reader', 'positions', async (batch) => {
      seen.push({ running: ++running, isEmpty: batch.records.length === 0 });
      await sleep(2);
      running--;
      return endOf(batch);
    });
    const values = numbered(25_000);
    for (let at = 0; at < values.length; at += 500) await append(...values.slice(at, at + 500));
    expect(await log.lag('reader', 'positions', PATIENCE.timeout)).toBe(0);
    expect(member.texts()).toEqual(values);
    expect(seen.filter((call) => call.running !== 1 || call.isEmpty)).toEqual([]);
  });

  it('reads next from the offset that the handler gives: within, before or after the batch', async () => {
    await append(...numbered(6));
    const [{ offset: base }] = await readAll(log, 'positions');
    const moves = [2, 4, 1, 1, 6];
    const firsts = [];
    await joinGroup(log, 'reader', 'positions', async (batch) => {
      firsts.push(textOf(batch.records[0]));
      if (moves.length > 0) return base + moves.shift();
      if (firsts.length > 6) return endOf(batch);
      await append('7', '8');
      return base + 8;
    });
    await vi.waitFor(() => expect(moves).toEqual([]), PATIENCE);
    await append('6');
    await vi.waitFor(() => expect(firsts).toEqual(['0', '2', '4', '1', '1', '6', '8']), PATIENCE);
    expect(await log.lag('reader', 'positions', PATIENCE.timeout)).toBe(0);
  });

  it('aborts a handler on stopping, and gives its batch to the next member', async () => {
    await append('a');
    const stuck = await joinGroup(log, 'reader', 'positions', (_, signal) => untilAborted(signal));
    await vi.waitFor(() => expect(stuck.texts()).toEqual(['a']), PATIENCE);
    await stuck.stop();
    const next = await joinGroup(log, 'reader', 'positions');
    await vi.waitFor(() => expect(next.texts()).toEqual(['a']), PATIENCE);
  });

  it('counts as lag only what the topic held at the call', async () => {
    expect(await log.lag('reader', 'positions', 0)).toBe(0);
    await append('a', 'b');
    expect(await log.lag('reader', 'positions', 0)).toBe(2);
    let mayBegin = false;
    await joinGroup(log, 'reader', 'positions', async ({ records: [record] }, signal) => {
      await vi.waitUntil(() => mayBegin, PATIENCE);
      return textOf(record) === 'never finished' ? untilAborted(signal) : record.offset + 1;
    });
    const waited = log.lag('reader', 'positions', PATIENCE.timeout);
    expect(await log.lag('reader', 'positions', 0)).toBe(2);
    await append('never finished');
    mayBegin = true;
    expect(await waited).toBe(0);
    expect(await log.lag('reader', 'positions', 0)).toBe(1);
  });

  it('follows from the end, and from where another follower began', async () => {
    await append('old');
    const seen = [];
    const follower = await log.follow({
      topic: 'positions',
      from: 'end',
      handle: ({ records }) => void seen.push(...records.map(textOf)),
    });
    expect(follower.startOffsets).toHaveLength(log.partitionCount('positions'));
    await follower.catchUp();
    await append('new');
    await vi.waitFor(() => expect(seen).toEqual(['new']), PATIENCE);
    await follower.stop();
    await append('newer');
    expect((await readAll(log, 'positions', follower.startOffsets)).map(textOf)).toEqual(['new', 'newer']);
    expect(seen).toEqual(['new']);
  });

  it('catches a follower up with every partition, one batch at a time', async () => {
    let running = 0;
    let mostRunning = 0;
    let handled = 0;
    const follower = await log.follow({
      topic: 'events',
      from: 'start',
      async handle({ records }) {
        mostRunning = Math.max(mostRunning, ++running);
        await sleep(1);
        handled += records.length;
        running--;
      },
    });
    for (let round = 1; round <= 20; round++) {
      await log.append(numbered(10).map((key) => ({ topic: 'events', key, value: key })));
      await Promise.all([follower.catchUp(), follower.catchUp()]);
      expect(handled).toBe(round * 10);
    }
    expect(mostRunning).toBe(1);
    await follower.stop();
  });
}
