import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import type { ThreadClient } from '../../concurrency/thread.ts';
import type { OutgoingRecord } from '../../ports/log.ts';
import type { Storage } from './storage.ts';
import type { StoredRecord, Write } from './storage-writes.ts';
import type { TopicTail } from './topic-tail.ts';

/** A write whose records have no offsets yet. If it has records, none of its rows may have an `expected` value. */
export type PendingWrite = Omit<Write, 'records'> & { outputs?: readonly OutgoingRecord[] };

interface Waiting {
  write: PendingWrite;
  resolve(tookEffect: boolean): void;
  reject(error: unknown): void;
}

/**
 * Sends writes to the storage thread. All the writes that arrive during one transaction go into the next one
 * together, so they share one sync to disk.
 */
export class GroupCommit {
  /** Why the last transaction failed, if it did. */
  problem: string | undefined;
  readonly #storage: ThreadClient<Storage>;
  readonly #tails: ReadonlyMap<Topic, TopicTail>;
  readonly #onAppended: (topic: Topic, records: readonly StoredRecord[]) => void;
  #waiting: Waiting[] = [];
  #isWriting = false;

  constructor(
    storage: ThreadClient<Storage>,
    tails: ReadonlyMap<Topic, TopicTail>,
    onAppended: (topic: Topic, records: readonly StoredRecord[]) => void,
  ) {
    this.#storage = storage;
    this.#tails = tails;
    this.#onAppended = onAppended;
  }

  write(write: PendingWrite): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ write, resolve, reject });
      const topic = write.outputs?.[0]?.topic;
      // New positions (the inlet topic) already arrive in bulk, so they are written at once. Other writes wait for
      // the end of this turn of the event loop, so that more can join them.
      if (topic && TOPICS[topic].inlet) this.#flush();
      else if (this.#waiting.length === 1) setImmediate(() => this.#flush());
    });
  }

  async #flush(): Promise<void> {
    const group = this.#waiting;
    if (this.#isWriting || group.length === 0) return;
    this.#isWriting = true;
    this.#waiting = [];
    try {
      const appended = new Map<Topic, StoredRecord[]>();
      const writes = group.map(({ write: { outputs, ...rest } }) => ({
        ...rest,
        records: outputs?.map((output) => this.#number(output, appended)),
      }));
      const outcomes = await this.#storage.call('write', writes);
      this.problem = undefined;
      for (const [topic, records] of appended) {
        this.#tails.get(topic)?.extend(records);
        this.#onAppended(topic, records);
      }
      for (const [index, { resolve }] of group.entries()) resolve(outcomes[index]);
    } catch (error) {
      this.problem = (error as Error).message;
      for (const { reject } of group) reject(error);
    }
    this.#isWriting = false;
    this.#flush();
  }

  /**
   * Gives a record its offset. The topic's end moves only after the commit, so a failure leaves no gap in offsets.
   */
  #number(
    { topic, key, value, weight = 1 }: OutgoingRecord,
    appended: Map<Topic, StoredRecord[]>,
  ): StoredRecord {
    const records = appended.get(topic) ?? [];
    appended.set(topic, records);
    const offset = (this.#tails.get(topic) as TopicTail).endOffset + records.length;
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    const record = { topic, offset, key: key ?? null, value: bytes, timeMs: Date.now(), weight };
    records.push(record);
    return record;
  }
}
