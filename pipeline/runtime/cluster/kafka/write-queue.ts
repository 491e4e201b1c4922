import type { Message } from 'kafkajs';
import type { TopicShape } from '../../../../schemas/topics.ts';
import { type CutPart, cutPart, headHeaders, type PartPlace } from './record-parts.ts';
import type { OutgoingBatch } from './writer.ts';

const RECORD_OVERHEAD_BYTES = 23;

/** One call of `Producer.send`. */
export interface Call {
  startedAtMs: number;
  unwrittenCount: number;
  resolve(): void;
  reject(error: Error): void;
}

export interface QueuedRecord {
  message: Message;
  bytes: number;
  call: Call;
  /** What has been written of a value that is too large for one batch. The message holds the rest. */
  parts?: PartPlace[];
}

export interface QueuedBatch extends OutgoingBatch {
  queue: WriteQueue;
  bytes: number;
  /** Set if it holds only a part of the first record. */
  part?: CutPart;
}

/** The records that wait for one partition. One batch of them is out at a time, which keeps their order. */
export class WriteQueue {
  readonly topic: string;
  readonly partition: number;
  /** Undefined for the users' topics, whose readers could not join a record's parts. */
  readonly ownShape: TopicShape | undefined;
  isBusy = false;
  bytes = 0;
  #waiting: QueuedRecord[] = [];
  #writtenAtMs = 0;

  constructor(topic: string, partition: number, ownShape: TopicShape | undefined) {
    this.topic = topic;
    this.partition = partition;
    this.ownShape = ownShape;
  }

  get length(): number {
    return this.#waiting.length;
  }

  /** Since when it has had records, and written none. */
  get stuckSinceMs(): number {
    return Math.max(this.#waiting[0].call.startedAtMs, this.#writtenAtMs);
  }

  add(key: string | undefined, given: Uint8Array | string | null, call: Call): void {
    const value =
      given instanceof Uint8Array ? Buffer.from(given.buffer, given.byteOffset, given.length) : given;
    // kafkajs copies each message and sets the two deltas, which is twice as fast if the fields exist.
    this.addMessage(
      { partition: this.partition, key, value, offsetDelta: 0, timestampDelta: 0 } as Message,
      call,
    );
  }

  addMessage(message: Message, call: Call): void {
    const bytes = sizeOf(message);
    this.#waiting.push({ message, bytes, call });
    this.bytes += bytes;
  }

  /** A record past `maxBytes` is cut into parts if it can be, and else goes alone. */
  nextBatch(maxBytes: number): QueuedBatch {
    const batch: QueuedBatch = { topic: this.topic, messages: [], queue: this, bytes: 0 };
    const [first] = this.#waiting;
    if (first.bytes > maxBytes && this.ownShape && first.message.value?.length) {
      const { message, ...part } = cutPart(first.message, maxBytes, this.ownShape);
      return { ...batch, messages: [message], bytes: sizeOf(message), part };
    }
    for (const { message, bytes } of this.#waiting) {
      if (batch.bytes > 0 && batch.bytes + bytes > maxBytes) break;
      batch.messages.push(message);
      batch.bytes += bytes;
    }
    return batch;
  }

  /** Returns the records that the batch has completed. */
  noteWritten({ messages, part }: QueuedBatch, offset: number): QueuedRecord[] {
    this.#writtenAtMs = Date.now();
    if (!part) {
      const written = this.#take(messages.length);
      for (const { call } of written) if (--call.unwrittenCount === 0) call.resolve();
      return written;
    }
    const [first] = this.#waiting;
    first.parts = [
      ...(first.parts ?? []),
      part.secret ? [part.name, offset, part.secret] : [part.name, offset],
    ];
    first.message = { ...first.message, value: part.rest, headers: headHeaders(first.parts) };
    this.bytes += sizeOf(first.message) - first.bytes;
    first.bytes = sizeOf(first.message);
    return [];
  }

  /** Drops records from the front, and fails their calls. */
  fail(count: number, error: Error): void {
    for (const { call } of this.#take(count)) call.reject(error);
  }

  #take(count: number): QueuedRecord[] {
    const taken = this.#waiting.splice(0, count);
    for (const { bytes } of taken) this.bytes -= bytes;
    return taken;
  }
}

function sizeOf({ key, value, headers }: Message): number {
  const headerBytes = headers ? JSON.stringify(headers).length : 0;
  return RECORD_OVERHEAD_BYTES + Buffer.byteLength(key ?? '') + Buffer.byteLength(value ?? '') + headerBytes;
}
