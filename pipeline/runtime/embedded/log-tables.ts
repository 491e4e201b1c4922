import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import type { Database, Statement } from './database.ts';
import type { Cursor, StoredRecord } from './storage-writes.ts';

/** Streams resume from these topics, so their latest records stay after every worker has read them. */
export const KEPT_BYTES: Partial<Record<Topic, number>> = {
  events: 8 * 1024 * 1024,
  assignments: 8 * 1024 * 1024,
};

export const BATCH_LIMITS = { weight: 100_000, bytes: 8 * 1024 * 1024, records: 8192 };

export interface TopicBounds {
  topic: Topic;
  firstOffset: number;
  endOffset: number;
}

/** The log's part of the database: a table for each topic, and the readers' cursors. */
export class LogTables {
  readonly #database: Database;
  readonly #inserts = new Map<Topic, Statement>();
  readonly #trims = new Map<Topic, Statement>();
  readonly #saveCursor: Statement;
  readonly #slowestCursor: Statement;

  constructor(database: Database) {
    this.#database = database;
    database.exec(`CREATE TABLE IF NOT EXISTS cursors (
      topic TEXT, reader TEXT, next_offset INTEGER NOT NULL, PRIMARY KEY (topic, reader)) WITHOUT ROWID`);
    for (const topic of topics()) {
      // AUTOINCREMENT remembers the end of a topic that has been emptied.
      database.exec(`CREATE TABLE IF NOT EXISTS log_${topic} (
        offset INTEGER PRIMARY KEY AUTOINCREMENT, weight INTEGER, time_ms INTEGER,
        key TEXT ${TOPICS[topic].compacted ? 'UNIQUE' : ''}, value BLOB)`);
      this.#inserts.set(
        topic,
        database.prepare(`INSERT OR REPLACE INTO log_${topic} VALUES (?, ?, ?, ?, ?)`),
      );
      this.#trims.set(topic, database.prepare(`DELETE FROM log_${topic} WHERE offset < ?`));
    }
    this.#saveCursor = database.prepare('INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)');
    this.#slowestCursor = database.prepare('SELECT min(next_offset) AS offset FROM cursors WHERE topic = ?');
  }

  bounds(): TopicBounds[] {
    return topics().map((topic) => {
      const { first, last } = this.#database
        .prepare(`SELECT (SELECT min(offset) FROM log_${topic}) AS first,
          (SELECT seq FROM sqlite_sequence WHERE name = 'log_${topic}') AS last`)
        .get();
      const endOffset = (last ?? -1) + 1;
      return { topic, firstOffset: first ?? endOffset, endOffset };
    });
  }

  cursor(group: string, topic: Topic): number | undefined {
    return this.#database
      .prepare('SELECT next_offset FROM cursors WHERE topic = ? AND reader = ?')
      .get(topic, group)?.next_offset;
  }

  weightBetween(topic: Topic, fromOffset: number, toOffset: number): number {
    return this.#database
      .prepare(`SELECT total(weight) AS weight FROM log_${topic} WHERE offset >= ? AND offset < ?`)
      .get(fromOffset, toOffset).weight;
  }

  read(topic: Topic, fromOffset: number, toOffset: number): StoredRecord[] {
    const sizes = this.#database
      .prepare(`SELECT offset, weight, length(value) AS bytes FROM log_${topic}
        WHERE offset >= ? AND offset < ? ORDER BY offset LIMIT ${BATCH_LIMITS.records}`)
      .all(fromOffset, toOffset);
    const lastOffset = sizes[batchLength(sizes, 0, (size) => size.bytes ?? 0) - 1]?.offset ?? -1;
    return this.#database
      .prepare(`SELECT '${topic}' AS topic, offset, weight, time_ms AS timeMs, key, value FROM log_${topic}
        WHERE offset BETWEEN ? AND ? ORDER BY offset`)
      .all(fromOffset, lastOffset);
  }

  insert({ topic, offset, weight, timeMs, key, value }: StoredRecord): void {
    this.#inserts.get(topic)?.run(offset, weight, timeMs, key, value);
  }

  /** Also deletes what every reader has now passed. */
  saveCursor({ group, topic, nextOffset }: Cursor): void {
    this.#saveCursor.run(topic, group, nextOffset);
    if (TOPICS[topic].compacted || KEPT_BYTES[topic] !== undefined) return;
    this.#trims.get(topic)?.run(this.#slowestCursor.get(topic).offset);
  }

  /** Cuts the topics that streams resume from down to their latest records, or with `keepsNone` to the unread. */
  trimKept(keepsNone: boolean): void {
    for (const [topic, keptBytes] of Object.entries(KEPT_BYTES) as [Topic, number][]) {
      const { offset } = this.#database
        .prepare(`SELECT coalesce(max(offset) + 1, 0) AS offset FROM
          (SELECT offset, sum(length(value)) OVER (ORDER BY offset DESC) AS bytes FROM log_${topic}) WHERE bytes > ?`)
        .get(keepsNone && topic === 'events' ? 0 : keptBytes);
      this.#trims.get(topic)?.run(Math.min(offset, this.#slowestCursor.get(topic).offset ?? offset));
    }
  }

  /** Only readers that are running need to hear of a delete: a worker that resumes checks its visits by itself. */
  dropDeletedKeys(beforeOffset: number): void {
    this.#database.prepare('DELETE FROM log_catalogue WHERE value IS NULL AND offset < ?').run(beforeOffset);
  }
}

/** How many of the records from `start` on make one batch: at least one, and no more than the limits allow. */
export function batchLength<Item extends { weight: number }>(
  items: readonly Item[],
  start: number,
  bytesOf: (item: Item) => number,
): number {
  let [end, weight, bytes] = [start, 0, 0];
  while (end < items.length && end - start < BATCH_LIMITS.records) {
    weight += items[end].weight;
    bytes += bytesOf(items[end++]);
    if (weight >= BATCH_LIMITS.weight || bytes >= BATCH_LIMITS.bytes) break;
  }
  return end - start;
}

function topics(): Topic[] {
  return Object.keys(TOPICS) as Topic[];
}
