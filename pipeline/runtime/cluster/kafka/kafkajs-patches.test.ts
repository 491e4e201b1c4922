// Each test does the same thing with kafkajs as it comes and as patched. When the first half fails, drop the patch.
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { CAPTURED_BATCHES, CAPTURED_RECORDS } from '../../../../test/cluster/captured-batches.ts';

const load = (path) => createRequire(import.meta.url)(`kafkajs/src/${path}`);
const snapshot = () => ({
  produceRequest: load('protocol/requests/produce/v7/request'),
  groupMessages: load('producer/groupMessagesPerPartition'),
  RequestQueue: load('network/requestQueue'),
  parseMetadata: load('protocol/requests/metadata/v6/response').parse,
  decodeMessages: load('protocol/requests/fetch/v4/decodeMessages'),
});
const original = snapshot();
// The patches go on a second copy, which leaves the first as it came.
const { cache } = createRequire(import.meta.url);
for (const path of Object.keys(cache)) if (path.includes('/kafkajs/src/')) delete cache[path];
await import('./client.ts');
const patched = snapshot();
const Decoder = load('protocol/decoder');
const Encoder = load('protocol/encoder');

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe('writing records', () => {
  async function encode({ groupMessages, produceRequest }, messages) {
    const partitioner = ({ message }) => message.partition;
    const groups = groupMessages({ topic: 't', partitionMetadata: [{}], messages, partitioner });
    const partitions = Object.entries(groups).map(([name, messages]) => ({
      partition: Number(name),
      messages,
    }));
    return (await produceRequest({ acks: -1, timeout: 1, topicData: [{ topic: 't', partitions }] }).encode())
      .buffer;
  }

  it('gives the same bytes as before', async () => {
    const text = fc.oneof(
      fc.string({ unit: 'grapheme' }),
      fc.constantFrom(63, 64, 8191, 8192, 70_000).map((length) => Buffer.alloc(length, 'x')),
    );
    const timestamp = fc.constantFrom(1_800_000_000_000, 1_800_000_000_001, 1_900_000_000_000);
    const message = fc.record({
      partition: fc.nat(2),
      key: fc.option(text),
      value: fc.option(text),
      timestamp,
    });
    const isSame = fc.asyncProperty(fc.array(message, { maxLength: 250, size: 'max' }), async (messages) =>
      (await encode(patched, messages)).equals(await encode(original, messages)),
    );
    await fc.assert(isSame, { seed: 1, numRuns: 30 });
  });

  it('makes no buffer for each number, and allocates no memory outside the pool for each record', async () => {
    const messages = new Array(1000).fill({ partition: 0, key: 'bus', value: '{}' });
    const countBuffers = async (version) => {
      const [from, alloc] = [vi.spyOn(Buffer, 'from'), vi.spyOn(Buffer, 'alloc')];
      await encode(version, messages);
      const count = from.mock.calls.length + alloc.mock.calls.filter(([size]) => size > 0).length;
      vi.restoreAllMocks();
      return count;
    };
    expect(await countBuffers(original)).toBeGreaterThan(7000);
    expect(await countBuffers(patched)).toBeLessThan(10);
  });
});

it('sets no timer for an empty queue of requests, and still sets one for a throttled request', () => {
  vi.useFakeTimers();
  const timersSet = ({ RequestQueue }, pending) => {
    vi.clearAllTimers();
    Object.assign(new RequestQueue({}), { pending }).scheduleCheckPendingRequests();
    return vi.getTimerCount();
  };
  expect(timersSet(original, [])).toBe(1);
  expect([timersSet(patched, []), timersSet(patched, [{}])]).toEqual([0, 1]);
});

it('accepts metadata in which a partition has no leader, but not an unknown topic', async () => {
  const partitionMetadata = [{ partitionId: 0, partitionErrorCode: 5, leader: -1 }];
  const metadata = { topicMetadata: [{ topic: 'theirs', topicErrorCode: 0, partitionMetadata }] };
  await expect(original.parseMetadata(metadata)).rejects.toMatchObject({ type: 'LEADER_NOT_AVAILABLE' });
  expect(await patched.parseMetadata(metadata)).toBe(metadata);
  await expect(
    patched.parseMetadata({ topicMetadata: [{ topicErrorCode: 3, partitionMetadata: [] }] }),
  ).rejects.toMatchObject({ type: 'UNKNOWN_TOPIC_OR_PARTITION' });
});

describe('the batches of a fetch', () => {
  const GZIP = 1;
  const decode = ({ decodeMessages }, ...batches) =>
    decodeMessages(new Decoder(new Encoder().writeBytes(Buffer.concat(batches)).buffer));
  async function batchOf(values, options = {}) {
    const records = values.map((value, offsetDelta) =>
      load('protocol/recordBatch/record/v0')({ value, offsetDelta }),
    );
    const fields = { records, lastOffsetDelta: values.length - 1, ...options };
    return (await load('protocol/recordBatch/v0').RecordBatch(fields)).buffer;
  }
  const textsOf = (messages) => messages.map(({ value, unreadable }) => unreadable?.reason ?? String(value));

  it.each(CAPTURED_BATCHES)('are read when they are $codec from $client', async ({ bytes }) => {
    const messages = await decode(patched, bytes);
    expect(messages.map(({ key, value }) => ({ key: String(key), text: String(value) }))).toEqual(
      CAPTURED_RECORDS,
    );
  });

  it('are checked against their checksums', async () => {
    const damaged = await batchOf(['lat 1']);
    damaged.write('7', damaged.indexOf('lat 1') + 4);
    expect(textsOf(await decode(original, damaged))).toEqual(['lat 7']);
    expect(textsOf(await decode(patched, damaged))).toEqual(['its checksum is wrong']);
  });

  it('are read on past one that cannot be unpacked', async () => {
    const { CompressionCodecs } = createRequire(import.meta.url)('kafkajs');
    vi.spyOn(CompressionCodecs, GZIP).mockReturnValueOnce({ compress: () => Buffer.from('no gzip') });
    const broken = await batchOf(['a', 'b'], { firstOffset: 5, compression: GZIP });
    const next = await batchOf(['c'], { firstOffset: 7 });
    await expect(decode(original, broken, next)).rejects.toThrow('header');
    expect(await decode(patched, broken, next)).toMatchObject([
      { offset: '6', isControlRecord: true, unreadable: { fromOffset: 5 } },
      { offset: '7', value: Buffer.from('c') },
    ]);
  });

  it('may hold 150,000 records, but not over a million', async () => {
    const record = load('protocol/recordBatch/record/v0')({ value: '1' });
    const long = (count) => batchOf([], { records: new Array(count).fill(record), lastOffsetDelta: 0 });
    await expect(decode(original, await long(150_000))).rejects.toThrow('call stack');
    expect(await decode(patched, await long(150_000))).toHaveLength(150_000);
    expect(textsOf(await decode(patched, await long(1_000_001)))).toEqual([
      'it holds more than 1000000 records',
    ]);
  });

  it('are unpacked only until 8 MiB is in memory', async () => {
    const batches = new Array(5).fill(await batchOf([Buffer.alloc(5 * 2 ** 20)], { compression: GZIP }));
    expect(await decode(original, ...batches)).toHaveLength(5);
    expect(await decode(patched, ...batches)).toHaveLength(2);
  });

  it('show where one ends that compaction has emptied', async () => {
    const emptied = await batchOf([], { firstOffset: 5, lastOffsetDelta: 3 });
    expect(await decode(original, emptied)).toEqual([]);
    expect(await decode(patched, emptied)).toMatchObject([{ offset: '8', isControlRecord: true }]);
  });

  it('leave one that the fetch cut short', async () => {
    const whole = await batchOf(['a']);
    for (const cut of [0, 5, 12, 60, whole.length - 1])
      expect(textsOf(await decode(patched, whole, whole.subarray(0, cut)))).toEqual(['a']);
  });
});
