import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import type { Database, Statement } from './database.ts';
import { upgradeFormat1Log } from './format-1-log.ts';
import type { JoinedRecords, RecordOutline } from './joined-records.ts';
import type { Cursor, StoredRecord } from './storage-writes.ts';

export const BATCH_LIMITS = { weight: 100_000, bytes: 8 * 1024 * 1024, records: 8192 };

const RECORDS_PER_TRIM = 500;

export type TopicOffsets = Record<Topic, number>;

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
    upgradeFormat1Log(database, () => createTables(database));
    for (const topic of topics()) {
      this.#inserts.set(
        topic,
        database.prepare(`INSERT OR REPLACE INTO log_${topic} VALUES (?, ?, ?, ?, ?)`),
      );
      this.#trims.set(
        topic,
        database.prepare(`DELETE FROM log_${topic} WHERE offset IN
          (SELECT offset FROM log_${topic} WHERE offset < ? ORDER BY offset LIMIT ${RECORDS_PER_TRIM})`),
      );
    }
    this.#saveCursor = database.prepare('INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)');
    this.#slowestCursor = database.prepare('SELECT min(next_offset) AS offset FROM cursors WHERE topic = ?');
  }

  bounds(topic: Topic): TopicBounds {
    const { first, last } = this.#database
      .prepare(`SELECT (SELECT min(offset) FROM log_${topic}) AS first,
        (SELECT seq FROM sqlite_sequence WHERE name = 'log_${topic}') AS last`)
      .get();
    const endOffset = (last ?? -1) + 1;
    return { topic, firstOffset: first ?? endOffset, endOffset };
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

  read(topic: Topic, fromOffset: number, toOffset: number): JoinedRecords {
    const { text } = this.#database
      .prepare(`SELECT json_group_array(json_array(offset, weight, time_ms, key, size) ORDER BY offset) AS text
        FROM (SELECT offset, weight, time_ms, key, length(value) AS size FROM log_${topic}
          WHERE offset >= ? AND offset < ? ORDER BY offset LIMIT ${BATCH_LIMITS.records})`)
      .get(fromOffset, toOffset);
    const all: RecordOutline[] = JSON.parse(text);
    const sizes = all.map(([, weight, , , size]) => ({ weight, size }));
    const outlines = all.slice(
      0,
      batchLength(sizes, 0, ({ size }) => size ?? 0),
    );
    const { joined } = this.#database
      .prepare(`SELECT CAST(group_concat(value, '' ORDER BY offset) AS BLOB) AS joined FROM log_${topic}
        WHERE offset BETWEEN ? AND ?`)
      .get(fromOffset, outlines.at(-1)?.[0] ?? -1);
    return { outlines: JSON.stringify(outlines), values: joined ?? new Uint8Array() };
  }

  insert({ topic, offset, weight, timeMs, key, value }: StoredRecord): void {
    this.#inserts.get(topic)?.run(offset, weight, timeMs, key, value);
  }

  /** Also deletes some of what every reader has now passed, if the topic keeps nothing for later. */
  saveCursor({ group, topic, nextOffset, feedsView }: Cursor): void {
    this.#saveCursor.run(topic, group, nextOffset, feedsView ? 1 : 0);
    const { compacted, keptBytes } = TOPICS[topic];
    if (!compacted && !keptBytes) this.trimSome(topic, this.firstUnread(topic) ?? 0);
  }

  /** The offset of the slowest group. Undefined if no group has ever read the topic. */
  firstUnread(topic: Topic): number | undefined {
    return this.#slowestCursor.get(topic).offset ?? undefined;
  }

  /** Deletes the oldest few of the records before an offset, and says whether there may be more. */
  trimSome(topic: Topic, beforeOffset: number): boolean {
    return this.#trims.get(topic)?.run(beforeOffset).changes === RECORDS_PER_TRIM;
  }
}

function createTables(database: Database): void {
  database.exec(`CREATE TABLE IF NOT EXISTS cursors (topic TEXT, reader TEXT, next_offset INTEGER NOT NULL,
    feeds_view INTEGER, PRIMARY KEY (topic, reader)) WITHOUT ROWID`);
  for (const topic of topics()) {
    // AUTOINCREMENT remembers the end of a topic that has been emptied.
    database.exec(`CREATE TABLE IF NOT EXISTS log_${topic} (
      offset INTEGER PRIMARY KEY AUTOINCREMENT, weight INTEGER, time_ms INTEGER, key TEXT, value BLOB)`);
    if (TOPICS[topic].compacted)
      database.exec(`CREATE INDEX IF NOT EXISTS keys_${topic} ON log_${topic} (key)`);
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

export function topics(): Topic[] {
  return Object.keys(TOPICS) as Topic[];
}
