import { sharedCall } from '../concurrency/shared-call.ts';
import type { Batch, Follower } from '../ports/log.ts';
import type { Context } from './context.ts';
import { ExpressSorter } from './express-sorter.ts';
import { decodePacked, type PackedMessage } from './messages.ts';
import type { StatelessWork } from './topology.ts';

const OPENS_AFTER_MS = 100;
const CLOSES_AFTER_MS = 1000;

type Handle = StatelessWork<PackedMessage>['handle'];
type Work = (records: PackedMessage[]) => Promise<void>;

/** What the stage does with the alerts that went ahead, when their turn comes. To repeat them must change nothing. */
type InTurn = 'skip' | 'repeat';

interface ReadAhead {
  follower?: Promise<Follower | undefined>;
  isClosed: boolean;
  /** Ends its wait for the stage's next batch. */
  resume?(): void;
}

/**
 * Keeps one owner's burst from holding up the alerts behind it in `events`. The handler first gets the alerts of the
 * owners who have few. While a batch takes long, the lane reads on in the log and gives it more of those.
 */
export function withExpressLane(inTurn: InTurn, handle: Handle): Handle {
  const lanesByContext = new WeakMap<Context, Lane[]>();
  return async (batch, context, confirm) => {
    const { partition, records } = batch;
    if (!context.catalogue.hasOwners || records.length === 0) return handle(batch, context, confirm);
    const lanes = lanesByContext.get(context) ?? [];
    lanesByContext.set(context, lanes);
    const lane = lanes[partition]?.precedes(records)
      ? lanes[partition]
      : new Lane(context, partition, inTurn);
    // After a failure, or if the stage goes back, nothing that went ahead is taken as done.
    delete lanes[partition];
    const confirmInTurn = confirm && sharedCall(confirm);
    await lane.run(records, (some) => handle({ partition, records: some }, context, confirmInTurn));
    lanes[partition] = lane;
  };
}

/** It works only while the stage has a batch in hand, so the commit behind that batch vouches for its work too. */
class Lane {
  readonly #context: Context;
  readonly #partition: number;
  readonly #inTurn: InTurn;
  readonly #sorter = new ExpressSorter();
  #work: Work | undefined;
  #queue = Promise.resolve();
  #reader: ReadAhead | undefined;
  #closing: NodeJS.Timeout | undefined;

  constructor(context: Context, partition: number, inTurn: InTurn) {
    this.#context = context;
    this.#partition = partition;
    this.#inTurn = inTurn;
  }

  precedes(records: readonly PackedMessage[]): boolean {
    return this.#sorter.finishedOffset < records[0].offset;
  }

  async run(records: PackedMessage[], work: Work): Promise<void> {
    const sorter = this.#sorter;
    const due = this.#inTurn === 'skip' ? sorter.rest(records) : records;
    const express = sorter.pick(records);
    let isSlow = false;
    const opening = setTimeout(() => {
      isSlow = true;
      this.#open();
    }, OPENS_AFTER_MS);
    clearTimeout(this.#closing);
    this.#work = work;
    this.#reader?.resume?.();
    try {
      // With no one to overtake, the batch goes whole. What the lane reads meanwhile waits behind it.
      const isWhole = !sorter.hasWaiting;
      await this.#send(isWhole ? due : express, work);
      if (!isWhole) await work(this.#inTurn === 'skip' ? sorter.rest(records) : records);
    } finally {
      this.#work = undefined;
      clearTimeout(opening);
      if (isSlow) this.#closing = setTimeout(() => this.#close(), CLOSES_AFTER_MS).unref();
      else this.#close();
      await this.#queue;
    }
    sorter.finish(records[records.length - 1].offset);
  }

  #send(records: PackedMessage[], work: Work): Promise<void> {
    if (records.length > 0) this.#queue = this.#queue.then(() => work(records));
    return this.#queue;
  }

  #open(): void {
    if (this.#reader) return;
    const reader: ReadAhead = { isClosed: false };
    this.#reader = reader;
    const partition = this.#partition;
    const from: number[] = [];
    from[partition] = this.#sorter.sortedOffset + 1;
    const handle = async ({ records }: Batch): Promise<void> => {
      while (!this.#work && !reader.isClosed) {
        await new Promise<void>((resolve) => {
          reader.resume = resolve;
        });
      }
      if (!this.#work || reader.isClosed) return;
      const express = this.#sorter.pick(records.flatMap((record) => decodePacked(record) ?? []));
      // A failure stays in the queue, and fails the batch in hand.
      await this.#send(express, this.#work).catch(() => {});
    };
    const { runtime, logger } = this.#context;
    reader.follower = runtime.log
      .follow({ topic: 'events', partition, from, handle })
      .catch((error) => void logger.debug(`Reading ahead of a burst of alerts failed: ${error}`));
  }

  #close(): void {
    const reader = this.#reader;
    if (!reader) return;
    this.#reader = undefined;
    reader.isClosed = true;
    reader.resume?.();
    void reader.follower?.then((follower) => follower?.stop());
  }
}
