import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from 'kafkajs';
import type { Brokers } from './brokers.ts';
import { describeFault, rootCause } from './client.ts';
import { TimeoutError, within } from './wakeup.ts';
import { type OutgoingBatch, Writer } from './writer.ts';

/** The calls that wait for a partition fail when it has taken nothing for this long. */
const GIVE_UP_MS = 9000;
const SHORTEST_TRY_MS = 1000;
/** A large request is given as long as it takes at 1 MB a second. */
const SLOWEST_BYTES_PER_MS = 1000;
const RETRY_DELAY_MS = 100;
const MAX_WAITING_BYTES = 512 * 2 ** 20;
/** A request stops growing here, so that with the largest record it stays under a broker's 100 MiB. */
const FULL_REQUEST_BYTES = 16 * 2 ** 20;
/** Under the 1 MiB that a topic takes by default. A larger record goes alone. */
const MAX_BATCH_BYTES = 1_000_000;
const RECORD_OVERHEAD_BYTES = 23;
const TOO_LARGE = /MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE/;
/** The broker has lost count of this writer's records. A new writer starts a new count. */
const COUNT_LOST = /SEQUENCE_NUMBER|UNKNOWN_PRODUCER_ID|INVALID_PRODUCER_EPOCH/;

export interface AddressedRecord {
  topic: string;
  partition: number;
  key?: string;
  value: Uint8Array | string | null;
}

/** One call of `send`. */
interface Call {
  startedAtMs: number;
  unwrittenCount: number;
  resolve(): void;
  reject(error: Error): void;
}

/** The records that wait for one partition. One batch of them is out at a time, which keeps their order. */
interface Queue {
  topic: string;
  partition: number;
  waiting: { message: Message; bytes: number; call: Call }[];
  isBusy: boolean;
  writtenAtMs: number;
}

interface QueuedBatch extends OutgoingBatch {
  queue: Queue;
  bytes: number;
}

/** Keeps one write out to each broker. The calls that are made meanwhile go together in the next. */
export class Producer {
  readonly #brokers: Brokers;
  /** The one that has waited longest comes first. */
  readonly #queues = new Map<string, Queue>();
  /** By the leader's id. */
  readonly #writers = new Map<number, Writer>();
  readonly #busyLeaders = new Set<number>();
  /** For topics that have refused a batch of the usual size. */
  readonly #maxBatchBytes = new Map<string, number>();
  #waitingBytes = 0;
  #nextDispatch: NodeJS.Immediate | undefined;
  #isClosed = false;

  constructor(brokers: Brokers) {
    this.#brokers = brokers;
  }

  async send(records: readonly AddressedRecord[]): Promise<void> {
    if (records.length === 0) return;
    if (this.#isClosed) throw new Error('The connection to Kafka has been closed');
    if (this.#waitingBytes > MAX_WAITING_BYTES)
      throw new Error('Too much is already waiting to be written to Kafka');
    return new Promise((resolve, reject) => {
      const call: Call = { startedAtMs: Date.now(), unwrittenCount: records.length, resolve, reject };
      for (const { topic, partition, key, value: given } of records) {
        const value =
          given instanceof Uint8Array ? Buffer.from(given.buffer, given.byteOffset, given.length) : given;
        const bytes = RECORD_OVERHEAD_BYTES + Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '');
        const name = `${topic} ${partition}`;
        const queue = this.#queues.get(name) ?? {
          topic,
          partition,
          waiting: [],
          isBusy: false,
          writtenAtMs: 0,
        };
        this.#queues.set(name, queue);
        // kafkajs copies each message and sets the two deltas, which is twice as fast if the fields exist.
        const message = { partition, key, value, offsetDelta: 0, timestampDelta: 0 };
        queue.waiting.push({ message, bytes, call });
        this.#waitingBytes += bytes;
      }
      // At the end of this turn of the event loop, so that the calls made in it share a request.
      this.#nextDispatch ??= setImmediate(() => this.#dispatch());
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const queue of this.#queues.values())
      this.#settle(queue, queue.waiting.length, new Error('The connection to Kafka has been closed'));
    for (const writer of this.#writers.values()) writer.close();
  }

  #dispatch(): void {
    this.#nextDispatch = undefined;
    const requests = new Map<number, QueuedBatch[]>();
    for (const [name, queue] of [...this.#queues]) {
      const leader = this.#brokers.leaderOf(queue.topic, queue.partition);
      const batches = requests.get(leader) ?? [];
      if (queue.isBusy || this.#busyLeaders.has(leader) || sizeOf(batches) > FULL_REQUEST_BYTES) continue;
      this.#queues.delete(name);
      if (queue.waiting.length === 0) continue;
      this.#queues.set(name, queue);
      requests.set(leader, [...batches, this.#nextBatch(queue)]);
    }
    for (const [leader, batches] of requests) void this.#write(leader, batches);
  }

  #nextBatch(queue: Queue): QueuedBatch {
    const maxBytes = this.#maxBatchBytes.get(queue.topic) ?? MAX_BATCH_BYTES;
    const batch: QueuedBatch = { topic: queue.topic, messages: [], queue, bytes: 0 };
    for (const { message, bytes } of queue.waiting) {
      if (batch.bytes > 0 && batch.bytes + bytes > maxBytes) break;
      batch.messages.push(message);
      batch.bytes += bytes;
    }
    return batch;
  }

  async #write(leader: number, batches: QueuedBatch[]): Promise<void> {
    const writer = this.#writers.get(leader) ?? new Writer(this.#brokers.settings);
    this.#writers.set(leader, writer);
    this.#busyLeaders.add(leader);
    for (const { queue } of batches) queue.isBusy = true;
    const sinceMs = Math.min(
      ...batches.map(({ queue }) => Math.max(queue.waiting[0].call.startedAtMs, queue.writtenAtMs)),
    );
    const deadlineMs =
      Math.max(sinceMs + GIVE_UP_MS, Date.now() + SHORTEST_TRY_MS) + sizeOf(batches) / SLOWEST_BYTES_PER_MS;
    try {
      await within(deadlineMs - Date.now(), writer.write(batches, leader));
      for (const { queue, messages } of batches) this.#settle(queue, messages.length);
    } catch (error) {
      void this.#brokers.refreshQuietly();
      // kafkajs does not say which partition failed. The broker recognises the batches that it already has.
      const written = await Promise.all(
        batches.map((batch) => this.#retry(writer, batch, deadlineMs, error)),
      );
      if (written.includes(false)) {
        writer.close();
        this.#writers.delete(leader);
      }
    }
    for (const { queue } of batches) queue.isBusy = false;
    this.#busyLeaders.delete(leader);
    this.#nextDispatch ??= setImmediate(() => this.#dispatch());
  }

  /** Says whether the batch was written. If not, its calls have failed, or its records wait for a new writer. */
  async #retry(
    writer: Writer,
    batch: QueuedBatch,
    deadlineMs: number,
    firstFailure: unknown,
  ): Promise<boolean> {
    const { queue, topic, messages } = batch;
    let failure = firstFailure;
    while (Date.now() < deadlineMs && !(firstFailure instanceof TimeoutError) && !this.#isClosed) {
      try {
        await within(deadlineMs - Date.now(), writer.write([batch]));
        this.#settle(queue, messages.length);
        return true;
      } catch (error) {
        if (error instanceof TimeoutError) break;
        failure = error;
      }
      const { type = '', retriable, message } = rootCause(failure);
      if (COUNT_LOST.test(type)) return false;
      if (TOO_LARGE.test(type) && messages.length > 1) {
        this.#maxBatchBytes.set(topic, batch.bytes / 2);
        return false;
      }
      if (type && !retriable) {
        const advice = TOO_LARGE.test(type) ? ". Raise the topic's max.message.bytes" : '';
        this.#settle(queue, messages.length, new Error(`Kafka topic ${topic}: ${message}${advice}`));
        return false;
      }
      await sleep(RETRY_DELAY_MS);
    }
    this.#settle(
      queue,
      queue.waiting.length,
      new Error(`Could not write to ${topic}. ${describeFault(failure)}`),
    );
    return false;
  }

  /** Takes records from the front of the queue. They are written, or else their calls fail with the error. */
  #settle(queue: Queue, count: number, error?: Error): void {
    if (!error) queue.writtenAtMs = Date.now();
    for (const { bytes, call } of queue.waiting.splice(0, count)) {
      this.#waitingBytes -= bytes;
      if (error) call.reject(error);
      else if (--call.unwrittenCount === 0) call.resolve();
    }
  }
}

function sizeOf(batches: readonly QueuedBatch[]): number {
  return batches.reduce((sum, { bytes }) => sum + bytes, 0);
}
