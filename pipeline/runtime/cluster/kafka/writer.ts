import type { Message, PartitionerArgs, Producer } from 'kafkajs';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { Client } from './client.ts';
import { kafkajs } from './kafkajs-patches.ts';

const REPLICATION_TIMEOUT_MS = 5000;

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

  /** Several batches are written together only if `leader` leads them all. Such a write must not overlap another. */
  async write(batches: OutgoingBatch[], leader?: number): Promise<void> {
    this.#connected ??= this.#producer.connect().catch((error) => {
      this.#connected = undefined;
      throw error;
    });
    await this.#connected;
    this.#requiredLeader = batches.length > 1 ? leader : undefined;
    await this.#producer.sendBatch({ topicMessages: batches, timeout: REPLICATION_TIMEOUT_MS });
  }

  close(): void {
    this.#client.close();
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
