import { setTimeout as sleep } from 'node:timers/promises';
import { TimeoutError } from '../../../concurrency/deadline.ts';
import { LogUnavailable } from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import { describeFault, rootCause } from './client.ts';
import { LiveParts, partTombstone } from './record-parts.ts';
import { type Call, type QueuedBatch, WriteQueue } from './write-queue.ts';
import { Writer, type WriteTime } from './writer.ts';

/**
 * The calls that wait for a partition fail when it has taken nothing for this long. Kafka replaces a dead leader after
 * 9 s, or some seconds more if the controller died with it. Many HTTP clients give up at 30 s.
 */
const GIVE_UP_MS = 25_000;
const SHORTEST_TRY_MS = 1000;
/** A large request is given as long as it takes at 1 MB a second. */
const SLOWEST_BYTES_PER_MS = 1000;
const RETRY_DELAY_MS = 100;
const MAX_WAITING_BYTES = 512 * 2 ** 20;
/** A request takes no further large batch from here on, since every write to its broker waits for it. */
const FULL_REQUEST_BYTES = 2 ** 20;
const SMALL_BATCH_BYTES = 16 * 1024;
/** Under the 1 MiB that a topic takes by default. */
const MAX_BATCH_BYTES = 1_000_000;
/** Records are not cut into parts that are much smaller than this. */
const SMALL_PART_BYTES = 16 * 1024;
const TOO_LARGE = /MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE/;
/** The broker has lost count of this writer's records. A new writer starts a new count. */
const COUNT_LOST = /SEQUENCE_NUMBER|UNKNOWN_PRODUCER_ID|INVALID_PRODUCER_EPOCH/;
const CLOSED = 'The connection to Kafka has been closed';

export interface AddressedRecord {
  topic: string;
  partition: number;
  key?: string;
  value: Uint8Array | string | null;
}

/** Keeps one write out to each broker. The calls that are made meanwhile go together in the next. */
export class Producer {
  readonly #brokers: Brokers;
  /** The one that has waited longest comes first. */
  readonly #queues = new Map<string, WriteQueue>();
  /** By the leader's id. */
  readonly #writers = new Map<number, Writer>();
  readonly #busyLeaders = new Set<number>();
  /** For topics that have refused a batch of the usual size. */
  readonly #maxBatchBytes = new Map<string, number>();
  readonly #liveParts = new LiveParts();
  #nextDispatch: NodeJS.Immediate | undefined;
  #isClosed = false;

  constructor(brokers: Brokers) {
    this.#brokers = brokers;
  }

  async send(records: readonly AddressedRecord[]): Promise<void> {
    if (records.length === 0) return;
    if (this.#isClosed) throw new LogUnavailable(CLOSED);
    if (sizeOf([...this.#queues.values()]) > MAX_WAITING_BYTES)
      throw new LogUnavailable('Too much is already waiting to be written to Kafka');
    return new Promise((resolve, reject) => {
      const call: Call = { startedAtMs: Date.now(), unwrittenCount: records.length, resolve, reject };
      for (const { topic, partition, key, value } of records)
        this.#queueOf(topic, partition).add(key, value, call);
    });
  }

  /** Takes a record that is in one of our compacted topics, and deletes the parts of any large one that it replaces. */
  sweepParts(topic: string, partition: number, key: string, offset: number, names?: readonly string[]): void {
    for (const name of this.#liveParts.note(`${topic} ${partition} ${key}`, offset, names)) {
      const call = { startedAtMs: Date.now(), unwrittenCount: 1, resolve() {}, reject() {} };
      if (!this.#isClosed) this.#queueOf(topic, partition).addMessage(partTombstone(partition, name), call);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const queue of this.#queues.values()) queue.fail(queue.length, new LogUnavailable(CLOSED));
    for (const writer of this.#writers.values()) writer.close();
  }

  /** What is added goes out at the end of this turn of the event loop, so that the calls made in it share a request. */
  #queueOf(topic: string, partition: number): WriteQueue {
    const name = `${topic} ${partition}`;
    const queue =
      this.#queues.get(name) ?? new WriteQueue(topic, partition, this.#brokers.ownTopics.get(topic));
    this.#queues.set(name, queue);
    this.#nextDispatch ??= setImmediate(() => this.#dispatch());
    return queue;
  }

  #dispatch(): void {
    this.#nextDispatch = undefined;
    const requests = new Map<number, QueuedBatch[]>();
    for (const [name, queue] of [...this.#queues]) {
      const leader = this.#brokers.leaderOf(queue.topic, queue.partition);
      const batches = requests.get(leader) ?? [];
      if (queue.isBusy || this.#busyLeaders.has(leader)) continue;
      if (queue.bytes > SMALL_BATCH_BYTES && sizeOf(batches) > FULL_REQUEST_BYTES) continue;
      this.#queues.delete(name);
      if (queue.length === 0) continue;
      this.#queues.set(name, queue);
      const maxBytes = this.#maxBatchBytes.get(queue.topic) ?? MAX_BATCH_BYTES;
      requests.set(leader, [...batches, queue.nextBatch(maxBytes)]);
    }
    for (const [leader, batches] of requests) void this.#write(leader, batches);
  }

  async #write(leader: number, batches: QueuedBatch[]): Promise<void> {
    const writer = this.#writers.get(leader) ?? new Writer(this.#brokers.settings);
    this.#writers.set(leader, writer);
    this.#busyLeaders.add(leader);
    for (const { queue } of batches) queue.isBusy = true;
    const sinceMs = Math.min(...batches.map(({ queue }) => queue.stuckSinceMs));
    const sendingMs = sizeOf(batches) / SLOWEST_BYTES_PER_MS;
    const deadlineMs = Math.max(sinceMs + GIVE_UP_MS, Date.now() + SHORTEST_TRY_MS) + sendingMs;
    try {
      const offsets = await writer.write(batches, { deadlineMs, sendingMs }, leader);
      for (const [index, batch] of batches.entries()) this.#noteWritten(batch, offsets[index]);
    } catch (error) {
      void this.#brokers.refreshQuietly();
      // kafkajs does not say which partition failed. The broker recognises the batches that it already has.
      const written = await Promise.all(
        batches.map((batch) => this.#retry(writer, batch, { deadlineMs, sendingMs }, error)),
      );
      if (written.includes(false)) {
        writer.close();
        this.#writers.delete(leader);
      }
    }
    if (writer.isThrottled) this.#brokers.warn('Kafka is slowing our writes, to keep to a quota');
    for (const { queue } of batches) queue.isBusy = false;
    this.#busyLeaders.delete(leader);
    this.#nextDispatch ??= setImmediate(() => this.#dispatch());
  }

  /** Says whether the batch was written. If not, its calls have failed, or its records wait for a new writer. */
  async #retry(writer: Writer, batch: QueuedBatch, time: WriteTime, firstFailure: unknown): Promise<boolean> {
    const { queue, topic, messages, bytes } = batch;
    let failure = firstFailure;
    while (Date.now() < time.deadlineMs && !(firstFailure instanceof TimeoutError) && !this.#isClosed) {
      try {
        this.#noteWritten(batch, (await writer.write([batch], time))[0]);
        return true;
      } catch (error) {
        if (error instanceof TimeoutError) break;
        failure = error;
      }
      const { type = '', retriable, message } = rootCause(failure);
      if (COUNT_LOST.test(type)) return false;
      if (TOO_LARGE.test(type) && (messages.length > 1 || (queue.ownShape && bytes > SMALL_PART_BYTES))) {
        this.#maxBatchBytes.set(topic, Math.floor(bytes / 2));
        return false;
      }
      if (type && !retriable) {
        const advice = TOO_LARGE.test(type) ? ". Raise the topic's max.message.bytes" : '';
        queue.fail(messages.length, new LogUnavailable(`Kafka topic ${topic}: ${message}${advice}`));
        return false;
      }
      await sleep(RETRY_DELAY_MS);
    }
    queue.fail(queue.length, new LogUnavailable(`Could not write to ${topic}. ${describeFault(failure)}`));
    return false;
  }

  #noteWritten(batch: QueuedBatch, offset: number): void {
    if (this.#isClosed) return;
    const { topic, partition, ownShape } = batch.queue;
    const written = batch.queue.noteWritten(batch, offset);
    if (!ownShape?.compacted) return;
    for (const [index, { message, parts }] of written.entries()) {
      const names = parts?.map(([name]) => name);
      this.sweepParts(topic, partition, String(message.key), offset + index, names);
    }
  }
}

function sizeOf(items: readonly { bytes: number }[]): number {
  return items.reduce((sum, { bytes }) => sum + bytes, 0);
}
