import { TimeoutError, within } from '../../../concurrency/deadline.ts';
import { type Brokers, NO_LEADER } from './brokers.ts';
import { Client, rootCause } from './client.ts';
import type { FetchedPartition } from './committed-records.ts';
import type { FetchedMessage } from './kafkajs-patches.ts';

const FETCH_TIMEOUT_MS = 30_000;
const REFRESH_TIMEOUT_MS = 8000;
// A broker sends the first batch of an answer whole, however far past these it goes.
const MAX_PARTITION_BYTES = 2 ** 20;
const MAX_ANSWER_BYTES = 16 * 2 ** 20;

/** Sends the fetches of one reader of a topic, on connections of its own. */
export class Fetcher {
  readonly #brokers: Brokers;
  readonly #topic: string;
  #client: Client;
  #isClosed = false;

  constructor(brokers: Brokers, topic: string) {
    this.#brokers = brokers;
    this.#topic = topic;
    this.#client = new Client(brokers.settings);
  }

  get isThrottled(): boolean {
    return this.#client.isThrottled;
  }

  /** `offsets` is by partition. After a failure, it makes ready for another try before it rejects. */
  async fetch(
    leader: number,
    offsets: readonly (readonly [number, number])[],
    maxWaitTime: number,
    maxBytes = MAX_PARTITION_BYTES,
  ): Promise<FetchedPartition[]> {
    const [client, topic] = [this.#client, this.#topic];
    const request = async (): Promise<FetchedPartition[]> => {
      if (leader === NO_LEADER) throw this.#brokers.whyLeaderless(topic, offsets[0][0]);
      const cluster = await client.connectCluster();
      await cluster.addTargetTopic(topic);
      const broker = await cluster.findBroker({ nodeId: String(leader) });
      const partitions = offsets.map(([partition, offset]) => ({
        partition,
        fetchOffset: String(offset),
        maxBytes,
      }));
      // kafkajs asks for committed records by default.
      const { responses } = await broker.fetch({
        maxWaitTime,
        maxBytes: MAX_ANSWER_BYTES,
        topics: [{ topic, partitions }],
      });
      return responses[0]?.partitions ?? [];
    };
    try {
      return await client.within(FETCH_TIMEOUT_MS, request());
    } catch (error) {
      if (!this.#isClosed && !isOutOfRange(error)) await this.#recover(client, error);
      throw error;
    }
  }

  /** The first message at or after the offset. Undefined if there is none, or the offset is no longer kept. */
  async fetchOne(partition: number, offset: number): Promise<FetchedMessage | undefined> {
    try {
      for (;;) {
        const leader = this.#brokers.leaderOf(this.#topic, partition);
        const [fetched] = await this.fetch(leader, [[partition, offset]], 0, 1);
        // A broker that is keeping us to a quota answers with no partitions, and kafkajs then waits.
        if (fetched) return fetched.messages.find((message) => Number(message.offset) >= offset);
      }
    } catch (error) {
      if (isOutOfRange(error)) return undefined;
      throw error;
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#client.close();
  }

  /** A broker may have a new address. The client is kept if it can still learn that, since other fetches use it. */
  async #recover(client: Client, error: unknown): Promise<void> {
    const refresh = (): Promise<void> => client.connectCluster().then((cluster) => cluster.refreshMetadata());
    const [own] = await Promise.allSettled([
      error instanceof TimeoutError ? Promise.reject(error) : within(REFRESH_TIMEOUT_MS, refresh()),
      this.#brokers.refreshQuietly(),
    ]);
    if (own.status === 'fulfilled' || client !== this.#client || this.#isClosed) return;
    client.close();
    this.#client = new Client(this.#brokers.settings);
  }
}

export function isOutOfRange(error: unknown): boolean {
  return rootCause(error).type === 'OFFSET_OUT_OF_RANGE';
}
