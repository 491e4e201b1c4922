// Each test does the same thing with kafkajs as it comes and as patched. When the first half fails, drop the patch.
import { createRequire } from 'node:module';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { CAPTURED_BATCHES, CAPTURED_RECORDS } from '../../../../test/cluster/captured-batches.ts';

const load = (path) => createRequire(import.meta.url)(`kafkajs/src/${path}`);
const RequestQueue = load('network/requestQueue');
const Decoder = load('protocol/decoder');
const Encoder = load('protocol/encoder');
const snapshot = () => ({
  schedule: RequestQueue.prototype.scheduleCheckPendingRequests,
  parseMetadata: load('protocol/requests/metadata/v6/response').parse,
  decodeMessages: load('protocol/requests/fetch/v4/decodeMessages'),
});
const original = snapshot();
await import('./client.ts');
const patched = snapshot();

afterEach(() => vi.useRealTimers());

it('sets no timer for an empty queue of requests, and still sets one for a throttled request', () => {
  vi.useFakeTimers();
  const timersSet = ({ schedule }, pending) => {
    vi.clearAllTimers();
    schedule.call(Object.assign(new RequestQueue({}), { pending }));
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
