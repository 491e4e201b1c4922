// Repairs to kafkajs that its options cannot make. This is the only file that loads its private modules, and it is
// why the version is pinned. The tests named after it show why each is needed.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { crc32c } from '@node-rs/crc32';
import type {
  BrokerMetadata,
  Cluster,
  ICustomPartitioner,
  IHeaders,
  KafkaMessage,
  Message,
  PartitionerArgs,
} from 'kafkajs';

const require = createRequire(import.meta.url);

/** It takes effect in the modules that are loaded afterwards. */
function replaceModule(path: string, replacement: unknown): void {
  require(path);
  (require.cache[require.resolve(path)] as NodeJS.Module).exports = replacement;
}

// 1. Writing a record costs about as much as the rest of the pipeline spends on a position. kafkajs computes checksums
// in JavaScript, copies a partition's list for each record that it adds, and allocates a buffer for each number.
replaceModule('kafkajs/src/protocol/recordBatch/crc32C', crc32c);
replaceModule('kafkajs/src/producer/groupMessagesPerPartition', groupByPartition);
const Encoder = require('kafkajs/src/protocol/encoder');
const {
  sizeOfVarLong,
  prototype: { writeVarLong },
} = Encoder;
Encoder.sizeOfVarLong = (value: unknown): number => (value === 0 ? 1 : sizeOfVarLong(value));
// This gives the size of an encoder's first buffer. It now starts empty, and takes memory from Node's pool.
Encoder.nextPowerOfTwo = (): number => 0;
Object.assign(Encoder.prototype, {
  ensureAvailable(length: number): void {
    if (this.offset + length <= this.buf.length) return;
    const larger = Buffer.allocUnsafe(2 * this.offset + length + 64);
    if (this.offset > 0) this.buf.copy(larger, 0, 0, this.offset);
    this.buf = larger;
  },
  writeUVarInt(value: number): unknown {
    this.ensureAvailable(5);
    for (; value >>> 7; value >>>= 7) this.buf[this.offset++] = value | 0x80;
    this.buf[this.offset++] = value;
    return this;
  },
  writeVarLong(value: unknown): unknown {
    return value === 0 ? this.writeUVarInt(0) : writeVarLong.call(this, value);
  },
} as ThisType<typeof Encoder>);

function groupByPartition(
  args: PartitionerArgs & { messages: Message[]; partitioner: ReturnType<ICustomPartitioner> },
): Record<number, Message[]> {
  const { topic, partitionMetadata, messages, partitioner } = args;
  const groups: Record<number, Message[]> = {};
  for (const message of messages) {
    const partition = partitioner({ topic, partitionMetadata, message });
    groups[partition] ??= [];
    groups[partition].push(message);
  }
  return groups;
}

// 2. An idle connection looks at its empty queue every millisecond, using a timer with a negative delay.
const requestQueue = require('kafkajs/src/network/requestQueue').prototype;
const { scheduleCheckPendingRequests } = requestQueue;
requestQueue.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
};

// 3. One partition with no leader, even in someone else's topic, makes kafkajs reject all the metadata.
const metadataResponse = require('kafkajs/src/protocol/requests/metadata/v6/response');
const { parse } = metadataResponse;
metadataResponse.parse = async (metadata: BrokerMetadata): Promise<BrokerMetadata> => {
  await parse({
    topicMetadata: metadata.topicMetadata.map((topic) => ({ ...topic, partitionMetadata: [] })),
  });
  return metadata;
};

// 4. kafkajs unpacks all that a fetch brings, however much that is, and verifies no checksum. One batch that is
// unreadable or very long fails the whole fetch. It also hides where a batch ends once compaction has emptied it.
replaceModule('kafkajs/src/protocol/requests/fetch/v4/decodeMessages', decodeMessages);
const Decoder = require('kafkajs/src/protocol/decoder');
const decodeBatch = require('kafkajs/src/protocol/recordBatch/v0/decoder');

/** Take kafkajs from here, so that it is loaded after its patches. */
export const kafkajs: typeof import('kafkajs') = require('kafkajs');

/** Where these fields start in a batch: https://kafka.apache.org/documentation/#recordbatch */
const AT = {
  length: 8,
  body: 12,
  leaderEpoch: 12,
  format: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  count: 57,
};
const MAX_BATCH_RECORDS = 1_000_000;
/** Once a partition's records take this much memory, its other batches are left for the next fetch. */
const FULL_BYTES = 8 * 2 ** 20;
const BYTES_PER_MESSAGE = 100;

export interface FetchedMessage extends Pick<KafkaMessage, 'offset' | 'key' | 'value' | 'timestamp'> {
  /** Set if it takes up an offset but holds no data. */
  isControlRecord: boolean;
  batchContext: {
    producerId?: string;
    inTransaction?: boolean;
    isControlBatch?: boolean;
    partitionLeaderEpoch?: number;
  };
  headers?: IHeaders;
  /** Set once the value of a record that was written in parts has been joined. */
  partNames?: string[];
  /** Set if it stands for a batch that cannot be read. */
  unreadable?: { fromOffset: number; reason: string };
}

async function decodeMessages(decoder: { readBytes(): Buffer | null }): Promise<FetchedMessage[]> {
  const messages: FetchedMessage[] = [];
  let rest = decoder.readBytes() ?? Buffer.alloc(0);
  for (let bytes = 0; bytes < FULL_BYTES && rest.length >= AT.body; ) {
    const end = AT.body + rest.readUInt32BE(AT.length);
    if (end > rest.length) break;
    for (const message of await decodeOrSkip(rest.subarray(0, end))) {
      messages.push(message);
      bytes += BYTES_PER_MESSAGE + (message.key?.length ?? 0) + (message.value?.length ?? 0);
    }
    rest = rest.subarray(end);
  }
  return messages;
}

/** The last message always has the batch's last offset. If no record has it, a control record stands in. */
async function decodeOrSkip(batch: Buffer): Promise<FetchedMessage[]> {
  const fromOffset = Number(batch.readBigInt64BE());
  const isCurrent = batch[AT.format] === 2 && batch.length > AT.count;
  const offset = String(fromOffset + (isCurrent ? batch.readInt32BE(AT.lastOffsetDelta) : 0));
  const standIn = { offset, key: null, value: null, timestamp: '0', isControlRecord: true };
  try {
    if (!isCurrent) throw new Error('it has a format from before Kafka 0.11');
    if (crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.checksum))
      throw new Error('its checksum is wrong');
    if (batch.readInt32BE(AT.count) > MAX_BATCH_RECORDS)
      throw new Error(`it holds more than ${MAX_BATCH_RECORDS} records`);
    const { records, ...batchContext } = await decodeBatch(new Decoder(batch));
    return records.at(-1)?.offset === offset ? records : [...records, { ...standIn, batchContext }];
  } catch (error) {
    const batchContext = isCurrent ? { partitionLeaderEpoch: batch.readInt32BE(AT.leaderEpoch) } : {};
    return [{ ...standIn, batchContext, unreadable: { fromOffset, reason: (error as Error).message } }];
  }
}

/**
 * 5. A consumer rejoins its group without waiting for any listener, so a member cannot first commit the work in hand.
 * Each attempt to join begins by finding the group's coordinator, and `prepare` is awaited there.
 */
export function beforeEachJoin(cluster: Cluster, prepare: () => Promise<void>): void {
  const findGroupCoordinator = cluster.findGroupCoordinator.bind(cluster);
  cluster.findGroupCoordinator = (group) => prepare().then(() => findGroupCoordinator(group));
}

// 6. kafkajs holds requests back for as long as a broker's quota asks, and tells nobody.
const requestQueues = new WeakMap<Socket, { throttledUntil: number }>();
const connection = require('kafkajs/src/network/connection').prototype;
const { connect } = connection;
connection.connect = function (this: { socket?: Socket; requestQueue: { throttledUntil: number } }): unknown {
  const connected = connect.call(this);
  if (this.socket) requestQueues.set(this.socket, this.requestQueue);
  return connected;
};

export function throttledUntilMs(socket: Socket): number {
  return requestQueues.get(socket)?.throttledUntil ?? 0;
}
