import type { Message, PartitionerArgs, Producer, RecordMetadata } from 'kafkajs';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { Client } from './client.ts';
import { kafkajs } from './kafkajs-patches.ts';

const REPLICATION_TIMEOUT_MS = 3000;
/** A machine that has died closes no connection. After this long, the write is sent again to whoever leads by then. */
const ANSWER_TIMEOUT_MS = REPLICATION_TIMEOUT_MS + 1000;

export interface WriteTime {
  deadlineMs: number;
  /** How long it may take to send the bytes. */
  sendingMs: number;
}

/** Records for one partition. */
export interface OutgoingBatch {
  topic: string;
  messages: Message[];
}

/**
 * kafkajs's idempotent producer. After a failed write, it gives the same sequence numbers to the partition's next
 * batch, and the broker drops that as a repeat. So the caller must write the same batch again, or close the writer.
 */
export class Writer {
  readonly #client: Client;
  readonly #producer: Producer;
  #connected: Promise<void> | undefined;
  #requiredLeader: number | undefined;

  constructor(settings: ClusterSettings) {
    this.#client = new Client(settings);
    this.#producer = this.#client.kafka.producer({
      idempotent: true,
      allowAutoTopicCreation: false,
      retry: { retries: 1 },
      createPartitioner: () => (args) => this.#checkPartition(args),
    });
  }

  get isThrottled(): boolean {
    return this.#client.isThrottled;
  }

  /**
   * Resolves to the first offset of each batch. Several batches are written together only if `leader` leads them all.
   * Such a write must not overlap another.
   */
  async write(
    batches: OutgoingBatch[],
    { deadlineMs, sendingMs }: WriteTime,
    leader?: number,
  ): Promise<number[]> {
    const watch = setInterval(() => this.isThrottled || this.#client.hangUp(), ANSWER_TIMEOUT_MS + sendingMs);
    const written = await this.#client
      .within(deadlineMs - Date.now(), this.#send(batches, leader))
      .finally(() => clearInterval(watch));
    return batches.map(({ topic, messages: [{ partition }] }) =>
      Number(
        written.find((answer) => answer.topicName === topic && answer.partition === partition)?.baseOffset,
      ),
    );
  }

  close(): void {
    this.#client.close();
  }

  async #send(batches: OutgoingBatch[], leader: number | undefined): Promise<RecordMetadata[]> {
    this.#connected ??= this.#producer.connect().catch((error) => {
      this.#connected = undefined;
      throw error;
    });
    await this.#connected;
    this.#requiredLeader = batches.length > 1 ? leader : undefined;
    return this.#producer.sendBatch({ topicMessages: batches, timeout: REPLICATION_TIMEOUT_MS });
  }

  /**
   * kafkajs reports success and writes nothing in two cases: if it has not heard of the partition, and if a retry finds
   * the partition on a broker that took another part of the write. This error makes it read the metadata again.
   */
  #checkPartition({ partitionMetadata, message: { partition } }: PartitionerArgs): number {
    const known = partitionMetadata.find(({ partitionId }) => partitionId === partition);
    if (known && known.leader === (this.#requiredLeader ?? known.leader)) return known.partitionId;
    const stale = new kafkajs.KafkaJSError(`the leader of partition ${partition} is not known`, {
      retriable: true,
    });
    throw new kafkajs.KafkaJSProtocolError(stale);
  }
}
