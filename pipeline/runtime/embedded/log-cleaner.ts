import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import { ErasedAlerts } from '../../history/erased-alerts.ts';
import { type Database, inTransaction, makeWayForCommits } from './database.ts';
import { splitRecords } from './joined-records.ts';
import { type LogTables, type TopicOffsets, topics } from './log-tables.ts';
import type { StoredRecord } from './storage-writes.ts';

/** Compaction goes through a topic once, as a group does, and keeps its place in a cursor of this name. */
const COMPACTOR = '(compaction)';
const RECORDS_PER_COMPACTION = 2000;

/** A topic may be compacted up to `limit` once the topic that it governs has been read up to `governedEnd`. */
interface Compaction {
  limit: number;
  governedEnd: number;
}

/** Removes from the log's tables what is no longer needed, as each topic's shape declares. */
export class LogCleaner {
  readonly #database: Database;
  readonly #log: LogTables;
  /** Under steady load a consumer is never at its topic's end, but by the next trim it has passed where that was. */
  readonly #postponed = new Map<Topic, Compaction>();

  constructor(database: Database, log: LogTables) {
    this.#database = database;
    this.#log = log;
  }

  async trim(compactionLimits: TopicOffsets): Promise<void> {
    for (const topic of topics()) {
      const { compacted } = TOPICS[topic];
      const offset = compacted ? this.#safeLimit(topic, compactionLimits[topic]) : this.#firstNeeded(topic);
      while (compacted ? this.#compactSome(topic, offset) : this.#log.trimSome(topic, offset)) {
        await makeWayForCommits();
      }
    }
  }

  isReadUpTo(offsets: TopicOffsets): boolean {
    return topics().every(
      (topic) => TOPICS[topic].compacted || (this.#log.firstUnread(topic) ?? Infinity) >= offsets[topic],
    );
  }

  isCompactedUpTo(offsets: TopicOffsets): boolean {
    return topics().every((topic) => !TOPICS[topic].compacted || this.#compactedTo(topic) >= offsets[topic]);
  }

  /** Where each topic ends, if an erasure lies among the records that are kept for streams. */
  endsIfErasureKept(): TopicOffsets | undefined {
    const ends = Object.fromEntries(topics().map((topic) => [topic, this.#log.bounds(topic).endOffset]));
    const erased = new ErasedAlerts();
    for (const topic of keptTopics()) {
      for (const record of this.#recordsBefore(topic, ends[topic])) erased.note([record]);
    }
    return erased.isEmpty ? undefined : (ends as TopicOffsets);
  }

  /** Takes erased vehicles out of the records that are kept for streams, once every group has read the erasure. */
  blankErased(): void {
    for (const topic of keptTopics()) {
      const endOffset = this.#log.firstUnread(topic) ?? 0;
      const records = [...this.#recordsBefore(topic, endOffset)];
      const erased = new ErasedAlerts();
      erased.note(records);
      if (erased.isEmpty) continue;
      // All are written anew, on zeroed pages: SQLite may have left a copy of a row on the page of its neighbours.
      this.#database.exec('PRAGMA secure_delete = ON');
      try {
        inTransaction(this.#database, () => {
          this.#database.prepare(`DELETE FROM log_${topic} WHERE offset < ?`).run(endOffset);
          for (const record of records) this.#log.insert({ ...record, value: erased.blank(record) });
        });
      } finally {
        this.#database.exec('PRAGMA secure_delete = FAST');
      }
    }
  }

  *#recordsBefore(topic: Topic, endOffset: number): Generator<StoredRecord> {
    for (let offset = 0; offset < endOffset; ) {
      const records = splitRecords(topic, this.#log.read(topic, offset, endOffset));
      yield* records;
      offset = (records.at(-1)?.offset ?? endOffset) + 1;
    }
  }

  #firstNeeded(topic: Topic): number {
    const firstUnread = this.#log.firstUnread(topic);
    const { keptBytes } = TOPICS[topic];
    if (keptBytes === undefined) return firstUnread ?? 0;
    const { offset } = this.#database
      .prepare(`SELECT coalesce(max(offset) + 1, 0) AS offset FROM
        (SELECT offset, sum(length(value)) OVER (ORDER BY offset DESC) AS bytes FROM log_${topic}) WHERE bytes > ?`)
      .get(keptBytes);
    return Math.min(offset, firstUnread ?? offset);
  }

  /** How far the topic can be compacted now, without losing a value that an unread record is to be judged by. */
  #safeLimit(topic: Topic, limit: number): number {
    const { governs } = TOPICS[topic];
    if (!governs) return limit;
    const firstUnread = this.#log.firstUnread(governs) ?? 0;
    const latest = { limit, governedEnd: this.#log.bounds(governs).endOffset };
    const earlier = this.#postponed.get(topic) ?? latest;
    const due = [latest, earlier].find(({ governedEnd }) => governedEnd <= firstUnread);
    this.#postponed.set(topic, due ? latest : earlier);
    return Math.min(limit, due?.limit ?? 0);
  }

  #compactedTo(topic: Topic): number {
    return this.#log.cursor(COMPACTOR, topic) ?? 0;
  }

  /**
   * Goes through the next few records before `limit`. It deletes the records that they replace, and those of them
   * that mark a deleted key. Says whether there are more.
   */
  #compactSome(topic: Topic, limit: number): boolean {
    const from = this.#compactedTo(topic);
    if (from >= limit) return false;
    const table = `log_${topic}`;
    const next = this.#database
      .prepare(`SELECT offset FROM ${table} WHERE offset >= ? ORDER BY offset LIMIT 1 OFFSET ?`)
      .get(from, RECORDS_PER_COMPACTION);
    const to = Math.min(limit, next?.offset ?? limit);
    inTransaction(this.#database, () => {
      this.#database
        .prepare(`DELETE FROM ${table} WHERE offset IN (SELECT former.offset FROM
          (SELECT key, max(offset) AS offset FROM ${table} WHERE offset >= ? AND offset < ? GROUP BY +key) AS latest
          CROSS JOIN ${table} AS former ON former.key = latest.key AND former.offset < latest.offset)`)
        .run(from, to);
      this.#database
        .prepare(`DELETE FROM ${table} WHERE offset >= ? AND offset < ? AND value IS NULL`)
        .run(from, to);
      this.#log.saveCursor({ group: COMPACTOR, topic, nextOffset: to, feedsView: false });
    });
    return to < limit;
  }
}

function keptTopics(): Topic[] {
  return topics().filter((topic) => TOPICS[topic].keptBytes);
}
