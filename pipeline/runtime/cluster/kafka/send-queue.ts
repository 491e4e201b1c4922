import { type ProducerStamp, RECORD_OVERHEAD_BYTES, type SizedRecord, writeBatch } from './record-batch.ts';

/** Under the 1 MiB that a topic takes by default. A larger record goes alone. */
const MAX_BATCH_BYTES = 1_000_000;
const SEQUENCE_RANGE = 2 ** 31;

/** One call of `append`. */
export interface Call {
  readonly startedAtMs: number;
  /** How many of its records are not durable yet. */
  unsent: number;
  resolve(): void;
  reject(error: Error): void;
}

export interface QueuedRecord extends SizedRecord {
  call: Call;
}

export type ProducerIdentity = Omit<ProducerStamp, 'sequence'>;

/** The records that wait for one partition. One batch is out at a time, and is resent as it is, which keeps order. */
export class SendQueue {
  readonly topic: string;
  readonly partition: number;
  /** Set while a request holds its batch, or while it waits to try again. */
  isBusy = false;
  waitingBytes = 0;
  lastFailure: Error | undefined;
  #records: QueuedRecord[] = [];
  /** Where the records that still wait begin. */
  #head = 0;
  #batch: { bytes: Buffer; count: number } | undefined;
  #stamp: ProducerStamp | undefined;
  #spentIdentity: bigint | undefined;
  #maxBatchBytes = MAX_BATCH_BYTES;
  #lastSuccessAtMs = 0;

  constructor(topic: string, partition: number) {
    this.topic = topic;
    this.partition = partition;
  }

  get isEmpty(): boolean {
    return this.#head === this.#records.length;
  }

  add(record: QueuedRecord): void {
    this.#records.push(record);
    this.waitingBytes += sizeOf(record);
  }

  /** False once the broker's count of this identity's records here is unknown. */
  canUse(identity: ProducerIdentity): boolean {
    return identity.producerId !== this.#spentIdentity;
  }

  get needsIdentity(): boolean {
    return this.#stamp === undefined;
  }

  adopt(identity: ProducerIdentity): void {
    this.#stamp = { ...identity, sequence: 0 };
  }

  nextBatch(): Buffer {
    if (this.#batch) return this.#batch.bytes;
    let end = this.#head + 1;
    for (let bytes = sizeOf(this.#records[this.#head]); end < this.#records.length; end++) {
      bytes += sizeOf(this.#records[end]);
      if (bytes > this.#maxBatchBytes) break;
    }
    const records = this.#records.slice(this.#head, end);
    const bytes = writeBatch(records, records[0].call.startedAtMs, this.#stamp as ProducerStamp);
    this.#batch = { bytes, count: records.length };
    return bytes;
  }

  /** The broker has the batch. */
  confirm(): void {
    if (!this.#batch || !this.#stamp) return;
    this.#stamp.sequence = (this.#stamp.sequence + this.#batch.count) % SEQUENCE_RANGE;
    this.#lastSuccessAtMs = Date.now();
    this.lastFailure = undefined;
    for (const { call } of this.#take(this.#batch.count)) if (--call.unsent === 0) call.resolve();
  }

  /** The broker will never take the batch. */
  refuse(error: Error): void {
    for (const { call } of this.#take(this.#batch?.count ?? 0)) call.reject(error);
    // An earlier try may have landed unanswered, and the next batch must not pass for a repeat of it.
    this.restart();
  }

  /** The topic's limit is below the batch's size. False if it is one record, and so cannot be split. */
  split(): boolean {
    if (!this.#batch || this.#batch.count === 1) return false;
    this.#maxBatchBytes = this.#batch.bytes.length / 2;
    this.restart();
    return true;
  }

  /** Starts the count of records anew, under another identity. */
  restart(): void {
    this.#spentIdentity = this.#stamp?.producerId ?? this.#spentIdentity;
    this.#stamp = undefined;
    this.#batch = undefined;
  }

  /** Fails the calls made before that time, if nothing has got through since. */
  giveUp(beforeMs: number): void {
    if (this.#lastSuccessAtMs > beforeMs) return;
    let end = this.#head;
    while (end < this.#records.length && this.#records[end].call.startedAtMs <= beforeMs) end++;
    if (end === this.#head) return;
    if (this.#batch) this.restart();
    const error = new Error(
      `Could not write to ${this.topic}. ${this.lastFailure?.message ?? 'Kafka does not answer'}`,
    );
    for (const { call } of this.#take(end - this.#head)) call.reject(error);
  }

  #take(count: number): QueuedRecord[] {
    const taken = this.#records.slice(this.#head, this.#head + count);
    this.#head += count;
    if (this.#head * 2 >= this.#records.length) {
      this.#records = this.#records.slice(this.#head);
      this.#head = 0;
    }
    this.#batch = undefined;
    for (const record of taken) this.waitingBytes -= sizeOf(record);
    return taken;
  }
}

function sizeOf({ keyBytes, valueBytes }: SizedRecord): number {
  return keyBytes + valueBytes + RECORD_OVERHEAD_BYTES;
}
