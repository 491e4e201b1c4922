import { IdNumbers } from '../../collections/id-numbers.ts';
import {
  type Entries,
  EntriesWriter,
  packEntryKeys,
  startAt,
  unpackEntries,
  valueAt,
} from '../../stream/entries.ts';
import { type Database, inTransaction, makeWayForCommits, type Statement } from './database.ts';

/**
 * The next cleaning waits until this much is written or this much time has passed. Without the time, a quiet
 * journal would grow for hours before it was cleaned.
 */
const CLEANINGS_APART = { bytes: 8 * 1024 * 1024, ms: 60_000 };
/** Counted for each row on top of its contents, so that many small commits also lead to a cleaning. */
const ROW_OVERHEAD_BYTES = 1024;
/** How much one slice of a cleaning reads. That takes about a millisecond. */
const SLICE_BYTES = 128 * 1024;
/** A chunk at least this large is not rewritten if all of its values are still current. */
const WORTH_ITS_ROW_BYTES = 64 * 1024;
const PAGE_BYTES = 8 * 1024 * 1024;
const NO_BYTES = new Uint8Array(0);

export interface JournalChunk {
  id: number;
  packedKeys: Uint8Array;
  bytes: Uint8Array;
}

interface Usage {
  liveBytes: number;
  addedBytes: number;
  cleanedAtMs: number;
  /** The chunks up to this id have been cleaned, so no key appears in more than one of them. */
  cleanThroughId: number;
  cleaning?: Promise<void>;
}

/**
 * Stores the workers' state. Each commit appends one row, called a chunk, with all the keys that it changed. A row
 * for each vehicle would cost several times as much to write.
 *
 * Cleaning (compaction) removes the values that later chunks have replaced. It runs in short slices, between
 * commits.
 */
export class JournalTable {
  readonly #database: Database;
  readonly #usage = new Map<string, Usage>();
  readonly #insert: Statement;
  readonly #delete: Statement;
  readonly #previous: Statement;
  readonly #following: Statement;

  constructor(database: Database) {
    this.#database = database;
    database.exec(`
      CREATE TABLE IF NOT EXISTS journal (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, keys BLOB, bytes BLOB);
      CREATE INDEX IF NOT EXISTS journal_by_name ON journal (name, id)`);
    this.#insert = database.prepare('INSERT INTO journal VALUES (?, ?, ?, ?)');
    this.#delete = database.prepare('DELETE FROM journal WHERE id = ?');
    this.#following = database.prepare(
      'SELECT id, keys AS packedKeys, bytes FROM journal WHERE name = ? AND id > ? ORDER BY id',
    );
    this.#previous =
      database.prepare(`SELECT id, keys AS packedKeys, coalesce(length(bytes), 0) AS size FROM journal
      WHERE name = ? AND id < ? ORDER BY id DESC LIMIT 1`);
    for (const { name, size } of database
      .prepare('SELECT name, total(length(keys) + length(bytes)) AS size FROM journal GROUP BY name')
      .all()) {
      this.#usageOf(name).addedBytes = size;
    }
  }

  append(name: string, packedKeys: Uint8Array, bytes: Uint8Array): void {
    this.#insert.run(null, name, packedKeys, bytes);
    this.#usageOf(name).addedBytes += packedKeys.length + bytes.length + ROW_OVERHEAD_BYTES;
  }

  /**
   * Reads a page of chunks, oldest first. Cleaning moves values into older chunks, where a reader could miss them.
   * So this waits for a cleaning to finish, and the caller must append nothing until it has read every page.
   */
  async read(name: string, afterId: number): Promise<JournalChunk[]> {
    await this.#usageOf(name).cleaning;
    const chunks: JournalChunk[] = [];
    let readBytes = 0;
    for (const chunk of this.#following.iterate(name, afterId)) {
      chunks.push({ ...chunk, bytes: chunk.bytes ?? NO_BYTES });
      readBytes += chunk.packedKeys.length + (chunk.bytes?.length ?? 0) + ROW_OVERHEAD_BYTES;
      if (readBytes >= PAGE_BYTES) break;
    }
    return chunks;
  }

  /** Starts cleaning if the journal has grown to several times what it needs to hold. */
  cleanIfDue(name: string): void {
    const usage = this.#usageOf(name);
    const hasRested =
      usage.addedBytes > CLEANINGS_APART.bytes || Date.now() - usage.cleanedAtMs > CLEANINGS_APART.ms;
    if (hasRested && usage.addedBytes > 3 * usage.liveBytes) this.#startCleaning(name);
  }

  async cleanAll(): Promise<void> {
    await this.settle();
    for (const name of this.#usage.keys()) await this.#startCleaning(name);
  }

  async settle(): Promise<void> {
    for (const usage of this.#usage.values()) await usage.cleaning;
  }

  #startCleaning(name: string): Promise<void> {
    const usage = this.#usageOf(name);
    // A failed cleaning need not be reported. Each slice is a transaction, so nothing is half done, and the next
    // commit will report a full disk.
    usage.cleaning ??= this.#clean(name, usage)
      .catch(() => {
        // The cleaning may have moved a deletion into the clean chunks, and failed before it removed the deleted
        // key's old value. So no chunk counts as clean any more.
        usage.cleanThroughId = 0;
      })
      .finally(() => {
        usage.cleaning = undefined;
      });
    return usage.cleaning;
  }

  /** Goes from the newest chunk to the oldest, and keeps only the newest value of each key. */
  async #clean(name: string, usage: Usage): Promise<void> {
    const seenKeys = new IdNumbers();
    const newestId: number = this.#previous.get(name, Number.MAX_SAFE_INTEGER)?.id ?? 0;
    usage.addedBytes = 0;
    usage.liveBytes = 0;
    usage.cleanedAtMs = Date.now();
    for (let beforeId = newestId + 1; beforeId > 0; ) {
      await makeWayForCommits();
      beforeId = inTransaction(this.#database, () => this.#cleanSlice(name, beforeId, seenKeys, usage));
    }
    usage.cleanThroughId = newestId;
  }

  /**
   * Cleans some chunks before `beforeId`, and merges what is left of them under the id of the oldest. Returns the
   * id of the last chunk that it read, or 0 if there was none.
   */
  #cleanSlice(name: string, beforeId: number, seenKeys: IdNumbers, usage: Usage): number {
    const kept = new EntriesWriter();
    let reachedId = beforeId;
    let mergedId = 0;
    for (let readBytes = 0; readBytes < SLICE_BYTES; ) {
      const chunk = this.#previous.get(name, reachedId);
      if (!chunk) break;
      reachedId = chunk.id;
      const chunkBytes = chunk.size + chunk.packedKeys.length;
      readBytes += chunkBytes + ROW_OVERHEAD_BYTES;
      const entries = unpackEntries(chunk.packedKeys, NO_BYTES);
      // A deletion is kept until a complete cleaning has removed the key's older values.
      const live = liveEntries(entries, seenKeys, chunk.id > usage.cleanThroughId);
      if (live.length === entries.keys.length && chunkBytes >= WORTH_ITS_ROW_BYTES) {
        usage.liveBytes += chunkBytes;
        continue;
      }
      if (live.length > 0 && chunk.size > 0) entries.bytes = this.#bytesOf(chunk.id);
      for (const index of live) {
        kept.bytes(valueAt(entries, index));
        kept.end(entries.keys[index]);
      }
      this.#delete.run(chunk.id);
      mergedId = chunk.id;
    }
    const merged = kept.finish();
    if (merged.keys.length > 0) {
      const packedKeys = packEntryKeys(merged);
      this.#insert.run(mergedId, name, packedKeys, merged.bytes);
      usage.liveBytes += packedKeys.length + merged.bytes.length;
    }
    return reachedId === beforeId ? 0 : reachedId;
  }

  #bytesOf(id: number): Uint8Array {
    return this.#database.prepare('SELECT bytes FROM journal WHERE id = ?').get(id).bytes;
  }

  #usageOf(name: string): Usage {
    const usage = this.#usage.get(name) ?? {
      liveBytes: 0,
      addedBytes: 0,
      cleanedAtMs: Date.now(),
      cleanThroughId: 0,
    };
    this.#usage.set(name, usage);
    return usage;
  }
}

/** The indexes of the entries whose keys are not in `seenKeys`, newest first. Adds those keys to `seenKeys`. */
function liveEntries({ keys, ends }: Entries, seenKeys: IdNumbers, keepsDeletions: boolean): number[] {
  const live: number[] = [];
  for (let index = keys.length - 1; index >= 0; index--) {
    if (seenKeys.find(keys[index]) !== undefined) continue;
    seenKeys.add(keys[index]);
    if (keepsDeletions || ends[index] > startAt(ends, index)) live.push(index);
  }
  return live;
}
