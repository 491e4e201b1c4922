import { Decoder, type Exchange, errorOfCode, exchange } from './protocol.ts';
import type { AbortedTransaction } from './record-batch.ts';

// A broker sends the first batch of an answer whole, however far past these it goes.
const MAX_PARTITION_BYTES = 2 * 2 ** 20;
const MAX_ANSWER_BYTES = 16 * 2 ** 20;

export interface FetchedPartition {
  partition: number;
  errorCode: number;
  aborted: AbortedTransaction[];
  bytes: Buffer;
}

interface FetchAnswer {
  /** kafkajs holds the next request back by this many milliseconds, as a quota asks. */
  clientSideThrottleTime: number;
  partitions: FetchedPartition[];
}

/** Asks for committed records, and leaves them as the bytes that the broker stores. */
export function fetchExchange(
  topic: string,
  offsets: ReadonlyMap<number, number>,
  waitMs: number,
): Exchange<FetchAnswer> {
  const partitions = [...offsets].map(([partition, fetchOffset]) => ({
    partition,
    fetchOffset,
    maxBytes: MAX_PARTITION_BYTES,
  }));
  const fields = {
    maxWaitTime: waitMs,
    minBytes: 1,
    maxBytes: MAX_ANSWER_BYTES,
    topics: [{ topic, partitions }],
  };
  return {
    request: exchange('Fetch', fields).request,
    response: { decode, parse: async (answer) => answer },
  };
}

async function decode(bytes: Buffer): Promise<FetchAnswer> {
  const decoder = new Decoder(bytes);
  const clientSideThrottleTime = decoder.readInt32();
  const errorCode = decoder.readInt16();
  if (errorCode !== 0) throw errorOfCode(errorCode);
  const _sessionId = decoder.readInt32();
  const topics = decoder.readArray(() => {
    const _topic = decoder.readString();
    return decoder.readArray(() => decodePartition(decoder));
  });
  return { clientSideThrottleTime, partitions: topics.flat() };
}

function decodePartition(decoder: Decoder): FetchedPartition {
  const partition = decoder.readInt32();
  const errorCode = decoder.readInt16();
  const _highWatermark = decoder.readInt64();
  const _lastStableOffset = decoder.readInt64();
  const _logStartOffset = decoder.readInt64();
  const aborted = decoder.readArray(() => ({
    producerId: Number(decoder.readInt64()),
    firstOffset: Number(decoder.readInt64()),
  }));
  const _preferredReplica = decoder.readInt32();
  return { partition, errorCode, aborted, bytes: decoder.readBytes() ?? Buffer.alloc(0) };
}
