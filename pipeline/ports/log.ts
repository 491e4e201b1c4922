import type { Topic } from '../../schemas/topics.ts';

/** Ordered, durable topics: SQLite when embedded, Kafka on a cluster. */
export interface Log {
  /** Fixed for the life of the data, for our own topics. */
  partitionCount(topic: Topic): number;
  /** The topic as users know it, for messages. */
  nameOf(topic: Topic): string;
  /** Resolves once all are durable. Calls that overlap are written together, and in the order made. */
  append(records: readonly OutgoingRecord[]): Promise<void>;
  /** Shares a topic's partitions among the members of a group, from where the group stopped or else the start. */
  consume(subscription: Subscription): Promise<Stop>;
  /** Reads every partition, alone and remembering nothing. Resolves once its starting point is fixed. */
  follow(following: Following): Promise<Follower>;
  /**
   * How much of what the topic holds at the moment of the call the group has yet to finish, after waiting up to
   * `waitMs` for that to reach 0. It counts records, or their weights where the log keeps those.
   */
  lag(group: string, topic: Topic, waitMs: number): Promise<number>;
  /** By partition, what the group has committed (-1 if nothing). Present where other processes read the log too. */
  cursors?(group: string, topic: Topic): Promise<{ offset: number; isBehind: boolean }[]>;
  /**
   * The partitions that have records behind a producer's open transaction. Each comes with a time before which all of
   * its records can be read.
   */
  heldSinceMs?(topic: Topic): Promise<Record<number, number>>;
  /** Why this process cannot join the group or fetch its records, while that lasts. */
  faultOf?(group: string): string | undefined;
  /** For a reader that finds new records before the offset that it saved. A log that cannot lose its end has none. */
  reportLoss?(topic: Topic, loss: LostEnd): void;
  /** When Fenceline first started, if the users' telemetry topic already held records. */
  readonly backlogEndMs?: number;
}

/** The log's servers did not answer, or refused. An append that fails so may or may not have been stored. */
export class LogUnavailable extends Error {}

/** Records that had been read, and are no longer in the log. Their offsets go to new records. */
export interface LostEnd {
  partition: number;
  fromOffset: number;
  toOffset: number;
}

export type Stop = () => Promise<void>;

export interface OutgoingRecord {
  topic: Topic;
  /** Without it, the key decides. */
  partition?: number;
  key?: string;
  /** Null deletes the key from a compacted topic. */
  value: Uint8Array | string | null;
  /** How many positions or alerts it holds; default 1. */
  weight?: number;
}

export interface LogRecord {
  offset: number;
  key: string | null;
  /** In a topic that is not compacted, a record with no value says nothing, and is passed over. */
  value: Uint8Array | null;
  timeMs: number;
  /** Of the partition's leader that took it, on a cluster. See `ReadMark`. */
  epoch?: number;
}

/** Never empty. It holds what was waiting, up to a limit: only a busy log waits for more. */
export interface Batch<Item = LogRecord> {
  partition: number;
  records: Item[];
}

export interface Subscription {
  group: string;
  topic: Topic;
  /** Set when the handler writes to the history, which a runtime may save later and refill from the log. */
  feedsView: boolean;
  /** Set when a busy log may hold records back for a tenth of a second, to hand them over together. */
  canWait?: boolean;
  /**
   * Called for one batch of a partition at a time, and may take as long as an outage lasts. It resolves to the
   * offset to read next, which becomes the group's progress and may lie before or after the batch. It rejects only
   * after `signal` aborts, which means that the subscription is stopping or the partition has gone to another.
   */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  /** This member no longer reads the partition. */
  release(partition: number): void;
  /** Records were deleted before the group read them, or can never be read. */
  reportGap(partition: number, fromOffset: number, toOffset: number): void;
}

export interface Following {
  topic: Topic;
  /** Set to read only this one. */
  partition?: number;
  /** The offset to read next for each partition. One that is no longer kept reads from the oldest that is. */
  from: 'start' | 'end' | readonly number[];
  /** Called for one batch at a time. */
  handle(batch: Batch): void | Promise<void>;
}

export interface Follower {
  /** Where reading began, for each partition: later than asked if records were no longer kept. */
  readonly startOffsets: readonly number[];
  /** Resolves once all that was appended before the call has been handled. Workers call it for every batch. */
  catchUp(): Promise<void>;
  stop: Stop;
}
