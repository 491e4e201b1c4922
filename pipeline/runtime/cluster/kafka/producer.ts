import { setTimeout as sleep } from 'node:timers/promises';
import type { BrokerLink } from './broker-link.ts';
import type { Brokers } from './brokers.ts';
import { Encoder, type Exchange, errorOfCode, exchange, withErrorCodes } from './protocol.ts';
import { type Call, type ProducerIdentity, SendQueue } from './send-queue.ts';

/** A call fails when its partition has taken nothing for this long. */
const GIVE_UP_MS = 9000;
const GIVE_UP_CHECK_MS = 500;
const RETRY_DELAY_MS = 100;
const REPLICATION_TIMEOUT_MS = 5000;
const ALL_REPLICAS = -1;
const MAX_WAITING_BYTES = 512 * 2 ** 20;
/** A request stops growing here, so that with the largest record it stays under a broker's 100 MiB. */
const FULL_REQUEST_BYTES = 16 * 2 ** 20;
/** A large request is given as long as it takes at 1 MB a second. */
const SLOWEST_BYTES_PER_MS = 1000;
const TOO_LARGE = ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE'];
const COUNT_LOST = ['OUT_OF_ORDER_SEQUENCE_NUMBER', 'UNKNOWN_PRODUCER_ID', 'INVALID_PRODUCER_EPOCH'];

export interface AddressedRecord {
  topic: string;
  partition: number;
  key?: string;
  value: Uint8Array | string | null;
}

interface ProduceAnswer {
  topics: { topicName: string; partitions: { partition: number; errorCode: number }[] }[];
}

/** An idempotent producer with one request out to each broker. What gathers meanwhile goes in the next. */
export class Producer {
  readonly #brokers: Brokers;
  readonly #queues = new Map<string, SendQueue[]>();
  /** Those that hold records, longest waiting first. */
  readonly #active = new Set<SendQueue>();
  readonly #links = new Map<string, BrokerLink>();
  readonly #busyBrokers = new Set<string>();
  readonly #timer: NodeJS.Timeout;
  #identity: Promise<ProducerIdentity> | undefined;
  #isScheduled = false;
  #isClosed = false;

  constructor(brokers: Brokers) {
    this.#brokers = brokers;
    this.#timer = setInterval(() => {
      for (const queue of this.#active) queue.giveUp(Date.now() - GIVE_UP_MS);
    }, GIVE_UP_CHECK_MS).unref();
  }

  async send(records: readonly AddressedRecord[]): Promise<void> {
    if (records.length === 0) return;
    if (this.#isClosed) throw new Error('The connection to Kafka has been closed');
    let waitingBytes = 0;
    for (const queue of this.#active) waitingBytes += queue.waitingBytes;
    if (waitingBytes > MAX_WAITING_BYTES)
      throw new Error('Too much is already waiting to be written to Kafka');

    return new Promise((resolve, reject) => {
      const call: Call = { startedAtMs: Date.now(), unsent: records.length, resolve, reject };
      for (const { topic, partition, key, value } of records) {
        const keyBytes = key === undefined ? -1 : Buffer.byteLength(key);
        const valueBytes = value === null ? -1 : Buffer.byteLength(value);
        this.#activeQueue(topic, partition).add({ key, value, keyBytes, valueBytes, call });
      }
      this.#schedule();
    });
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    for (const queue of this.#active) queue.giveUp(Number.POSITIVE_INFINITY);
    for (const link of this.#links.values()) link.close();
  }

  #activeQueue(topic: string, partition: number): SendQueue {
    let queues = this.#queues.get(topic);
    if (!queues) {
      queues = [];
      this.#queues.set(topic, queues);
    }
    queues[partition] ??= new SendQueue(topic, partition);
    if (queues[partition].isEmpty) this.#active.add(queues[partition]);
    return queues[partition];
  }

  /** At the end of this turn of the event loop, so that the calls made in it share a request. */
  #schedule(): void {
    if (this.#isScheduled || this.#active.size === 0) return;
    this.#isScheduled = true;
    setImmediate(() => {
      this.#isScheduled = false;
      if (!this.#isClosed) this.#dispatch();
    });
  }

  #dispatch(): void {
    const byLeader = new Map<string, SendQueue[]>();
    for (const queue of this.#active) {
      if (queue.isEmpty) this.#active.delete(queue);
      if (queue.isEmpty || queue.isBusy) continue;
      const leader = this.#brokers.leaderOf(queue.topic, queue.partition);
      if (!leader) void this.#retryLater(queue, this.#brokers.whyLeaderless(queue.topic, queue.partition));
      else if (!this.#busyBrokers.has(leader)) byLeader.set(leader, [...(byLeader.get(leader) ?? []), queue]);
    }
    for (const [leader, queues] of byLeader) void this.#produce(leader, queues);
  }

  async #produce(leader: string, queues: readonly SendQueue[]): Promise<void> {
    const link = this.#links.get(leader) ?? this.#brokers.openLink(leader);
    this.#links.set(leader, link);
    this.#busyBrokers.add(leader);
    for (const queue of queues) queue.isBusy = true;
    const unanswered = new Set(queues);
    try {
      for (const queue of queues) if (queue.needsIdentity) queue.adopt(await this.#identityFor(queue));
      const batches = new Map<SendQueue, Buffer>();
      let requestBytes = 0;
      for (const queue of queues) {
        if (requestBytes > FULL_REQUEST_BYTES || queue.isEmpty || queue.needsIdentity) continue;
        batches.set(queue, queue.nextBatch());
        requestBytes += queue.nextBatch().length;
        this.#active.delete(queue);
        this.#active.add(queue);
      }
      const answer = await link.send(
        produceExchange(batches, requestBytes),
        requestBytes / SLOWEST_BYTES_PER_MS,
      );
      for (const { topicName, partitions } of answer.topics) {
        for (const { partition, errorCode } of partitions) {
          const queue = this.#queues.get(topicName)?.[partition];
          if (queue && unanswered.delete(queue)) this.#settle(queue, errorCode);
        }
      }
      for (const queue of unanswered) queue.isBusy = false;
    } catch (error) {
      for (const queue of unanswered) void this.#retryLater(queue, error as Error);
    }
    this.#busyBrokers.delete(leader);
    this.#schedule();
  }

  #settle(queue: SendQueue, errorCode: number): void {
    queue.isBusy = false;
    const refusal = errorCode === 0 ? undefined : errorOfCode(errorCode);
    if (!refusal || refusal.type === 'DUPLICATE_SEQUENCE_NUMBER') {
      queue.confirm();
      return;
    }
    if (TOO_LARGE.includes(refusal.type) && queue.split()) return;
    const advice = TOO_LARGE.includes(refusal.type) ? ". Raise the topic's max.message.bytes" : '';
    const error = new Error(`Kafka topic ${queue.topic}: ${refusal.message}${advice}`);
    if (COUNT_LOST.includes(refusal.type)) queue.restart();
    if (refusal.retriable || COUNT_LOST.includes(refusal.type)) void this.#retryLater(queue, error);
    else queue.refuse(error);
  }

  async #retryLater(queue: SendQueue, failure: Error): Promise<void> {
    queue.isBusy = true;
    queue.lastFailure = failure;
    await Promise.all([sleep(RETRY_DELAY_MS), this.#brokers.refreshQuietly()]);
    queue.isBusy = false;
    this.#schedule();
  }

  async #identityFor(queue: SendQueue): Promise<ProducerIdentity> {
    const known = await this.#identity?.catch(() => undefined);
    if (known && queue.canUse(known)) return known;
    const question = exchange<{ producerId: string; producerEpoch: number }>('InitProducerId', {
      transactionalId: null,
    });
    this.#identity = this.#brokers
      .askAny(question)
      .then(({ producerId, producerEpoch }) => ({ producerId: BigInt(producerId), producerEpoch }));
    return this.#identity;
  }
}

function produceExchange(
  batches: ReadonlyMap<SendQueue, Buffer>,
  totalBytes: number,
): Exchange<ProduceAnswer> {
  const { request, response } = withErrorCodes(exchange<ProduceAnswer>('Produce', { acks: ALL_REPLICAS }));
  const encode = async (): Promise<Encoder> => {
    const topics = new Set([...batches.keys()].map(({ topic }) => topic));
    const body = new Encoder(totalBytes + 512);
    body
      .writeString(null)
      .writeInt16(ALL_REPLICAS)
      .writeInt32(REPLICATION_TIMEOUT_MS)
      .writeInt32(topics.size);
    for (const topic of topics) {
      const ofTopic = [...batches].filter(([queue]) => queue.topic === topic);
      body.writeString(topic).writeInt32(ofTopic.length);
      for (const [{ partition }, bytes] of ofTopic) body.writeInt32(partition).writeBytes(bytes);
    }
    return body;
  };
  return { request: { ...request, encode }, response };
}
