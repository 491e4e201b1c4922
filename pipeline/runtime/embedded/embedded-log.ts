import type { Logger } from 'pino';
import { Refusal } from '../../../schemas/refusal.ts';
import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import type { ThreadClient } from '../../concurrency/thread.ts';
import type { Batch, Follower, Following, Log, OutgoingRecord, Stop, Subscription } from '../../ports/log.ts';
import type { GroupCommit } from './group-commit.ts';
import type { TopicOffsets } from './log-tables.ts';
import { paceOf } from './pace.ts';
import type { Storage } from './storage.ts';
import type { Cursor } from './storage-writes.ts';
import { TopicReader } from './topic-reader.ts';
import type { TopicTail } from './topic-tail.ts';

/** How many positions may wait for a stage before new ones are held back, and for how long before a refusal. */
const MAX_BACKLOG = 250_000;
const MAX_HOLD_MS = 2000;
const CURSOR_DELAY_MS = 100;

interface Member {
  subscription: Subscription;
  reader: TopicReader;
}

export interface EmbeddedLogParts {
  storage: ThreadClient<Storage>;
  commits: GroupCommit;
  tails: ReadonlyMap<Topic, TopicTail>;
  logger: Logger;
}

/** The log in one process: one partition to a topic, and one member to a group. */
export class EmbeddedLog implements Log {
  readonly #parts: EmbeddedLogParts;
  readonly #members = new Map<string, Member>();
  /** The members that feed a view. They stay here once stopped, so that the last checkpoint saves their cursors. */
  readonly #viewMembers = new Map<string, Member>();

  constructor(parts: EmbeddedLogParts) {
    this.#parts = parts;
  }

  partitionCount(): number {
    return 1;
  }

  nameOf(topic: Topic): string {
    return topic;
  }

  async append(records: readonly OutgoingRecord[]): Promise<void> {
    const isNewWork = records.length > 0 && TOPICS[records[0].topic].inlet && records[0].weight !== 0;
    if (isNewWork && this.#overloaded()) await this.#awaitRoom();
    await this.#parts.commits.write({ outputs: records });
  }

  async consume(subscription: Subscription): Promise<Stop> {
    const { storage, commits, logger } = this.#parts;
    const { group, topic, feedsView } = subscription;
    const savedOffset = await storage.call('cursor', group, topic);
    const save = (nextOffset: number): Promise<boolean> =>
      commits.write({ cursors: [{ group, topic, nextOffset, feedsView }] });
    // A cursor is what keeps unread records from being trimmed.
    if (savedOffset === undefined) await save(0);
    let timer: NodeJS.Timeout | undefined;
    const saveNow = async (): Promise<void> => {
      clearTimeout(timer);
      timer = undefined;
      // If this fails, a later save makes up for it, or some records are read twice.
      await save(reader.nextOffset).catch(() => {});
    };
    const tail = this.#tail(topic);
    const { endOffset } = tail;
    const reader = new TopicReader({
      tail,
      storage,
      logger,
      nextOffset: savedOffset ?? 0,
      pace: paceOf(subscription),
      handle: subscription.handle,
      onAdvance(): void {
        if (!feedsView) timer ??= setTimeout(saveNow, CURSOR_DELAY_MS);
      },
    });
    this.#members.set(memberKey(group, topic), { subscription, reader });
    if (feedsView) this.#viewMembers.set(memberKey(group, topic), { subscription, reader });
    reader.notice(await storage.call('weightBetween', topic, savedOffset ?? 0, endOffset));
    return async (): Promise<void> => {
      await reader.stop();
      this.#members.delete(memberKey(group, topic));
      if (timer) await saveNow();
      subscription.release(0);
    };
  }

  async follow({ topic, from, handle }: Following): Promise<Follower> {
    const { storage, logger } = this.#parts;
    const tail = this.#tail(topic);
    let nextOffset = tail.endOffset;
    if (from !== 'end') {
      const firstOffset =
        (await storage.call('bounds')).find((bounds) => bounds.topic === topic)?.firstOffset ?? 0;
      nextOffset = Math.min(tail.endOffset, Math.max(firstOffset, from === 'start' ? 0 : from[0]));
    }
    const handleBatch = async (batch: Batch): Promise<number> => {
      await handle(batch);
      return batch.records[batch.records.length - 1].offset + 1;
    };
    const reader = new TopicReader({ tail, storage, logger, nextOffset, handle: handleBatch });
    reader.notice(0);
    return {
      startOffsets: [nextOffset],
      catchUp: () => reader.reach(tail.endOffset),
      stop: () => reader.stop(),
    };
  }

  async lag(group: string, topic: Topic, waitMs: number): Promise<number> {
    const { endOffset } = this.#tail(topic);
    const reader = this.#members.get(memberKey(group, topic))?.reader;
    if (!reader) {
      const { storage } = this.#parts;
      return storage.call(
        'weightBetween',
        topic,
        (await storage.call('cursor', group, topic)) ?? 0,
        endOffset,
      );
    }
    await reader.reach(endOffset, waitMs);
    return reader.nextOffset >= endOffset ? 0 : Math.max(1, reader.pendingWeight);
  }

  /** How far the views have been filled. These cursors may be saved only once the views are. */
  viewCursors(): Cursor[] {
    return [...this.#viewMembers.values()].map(({ subscription: { group, topic }, reader }) => ({
      group,
      topic,
      nextOffset: reader.nextOffset,
      feedsView: true,
    }));
  }

  /** Where each topic ends now. */
  endOffsets(): TopicOffsets {
    return this.#offsets((tail) => tail.endOffset);
  }

  /**
   * Deletes the records that nobody needs any more. A scrub also removes every trace of what was erased.
   * `endOffsets` are from a moment ago, and no topic is compacted past them. Resolves to false if a consumer is
   * behind, so that some of the work is left for a later call.
   */
  clean(endOffsets: TopicOffsets, scrubs: boolean): Promise<boolean> {
    if (scrubs) for (const tail of this.#parts.tails.values()) tail.dropCache();
    // A running reader must hear of each deleted key, so compaction does not overtake it.
    const limits = this.#offsets((tail) => Math.min(endOffsets[tail.topic], tail.slowestOffset()));
    return this.#parts.storage.call('clean', limits, scrubs ? endOffsets : undefined);
  }

  #offsets(offsetOf: (tail: TopicTail) => number): TopicOffsets {
    const entries = [...this.#parts.tails].map(([topic, tail]) => [topic, offsetOf(tail)]);
    return Object.fromEntries(entries);
  }

  #overloaded(): TopicReader | undefined {
    for (const { subscription, reader } of this.#members.values()) {
      const mustKeepUp = subscription.feedsView || TOPICS[subscription.topic].inlet;
      if (mustKeepUp && reader.pendingWeight > MAX_BACKLOG) return reader;
    }
    return undefined;
  }

  async #awaitRoom(): Promise<void> {
    const deadlineMs = Date.now() + MAX_HOLD_MS;
    for (let reader = this.#overloaded(); reader; reader = this.#overloaded()) {
      if (Date.now() >= deadlineMs) {
        throw new Refusal(
          'busy',
          'Positions are arriving faster than they can be checked. Send these again shortly.',
        );
      }
      await reader.reach(reader.nextOffset + 1, Math.max(1, deadlineMs - Date.now()));
    }
  }

  #tail(topic: Topic): TopicTail {
    return this.#parts.tails.get(topic) as TopicTail;
  }
}

function memberKey(group: string, topic: Topic): string {
  return `${topic}/${group}`;
}
