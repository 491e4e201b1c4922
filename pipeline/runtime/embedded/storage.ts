import type { Topic } from '../../../schemas/topics.ts';
import type { Row, RowRange } from '../../ports/store.ts';
import {
  type Database,
  inTransaction,
  LOG_PAGE_BYTES,
  makeWayForCommits,
  openDatabase,
  releaseFreePages,
  releaseSomePages,
} from './database.ts';
import { upgradeFormat1 } from './format-1.ts';
import type { JoinedRecords } from './joined-records.ts';
import { type JournalChunk, JournalTable } from './journal-table.ts';
import { LogCleaner } from './log-cleaner.ts';
import { LogTables, type TopicBounds, type TopicOffsets, topics } from './log-tables.ts';
import { RowTable } from './row-table.ts';
import type { Write } from './storage-writes.ts';

/** The file that holds the log and the store, so that one transaction can change both. It lives in a thread. */
export class Storage {
  readonly #database: Database;
  readonly #log: LogTables;
  readonly #cleaner: LogCleaner;
  readonly #rows: RowTable;
  readonly #journal: JournalTable;
  /** Set while a scrub is unfinished: the offsets before which erased data may lie. */
  #unscrubbed: TopicOffsets | undefined;
  #hasCleaned = false;

  constructor(file: string) {
    this.#database = openDatabase(file, LOG_PAGE_BYTES);
    [this.#log, this.#rows, this.#journal] = inTransaction(this.#database, () => [
      new LogTables(this.#database),
      new RowTable(this.#database),
      new JournalTable(this.#database),
    ]);
    this.#cleaner = new LogCleaner(this.#database, this.#log);
  }

  /** Call this first, on a file that an earlier release may have written. */
  upgrade(): Promise<void> {
    return upgradeFormat1(this.#database, this.#rows, this.#journal);
  }

  /** Tells for each write whether it took effect. */
  write(writes: Write[]): boolean[] {
    const outcomes = inTransaction(this.#database, () => writes.map((write) => this.#apply(write)));
    for (const { journal } of writes) if (journal) this.#journal.cleanIfDue(journal.name);
    return outcomes;
  }

  bounds(): TopicBounds[] {
    return topics().map((topic) => this.#log.bounds(topic));
  }

  cursor(group: string, topic: Topic): number | undefined {
    return this.#log.cursor(group, topic);
  }

  weightBetween(topic: Topic, fromOffset: number, toOffset: number): number {
    return this.#log.weightBetween(topic, fromOffset, toOffset);
  }

  readLog(topic: Topic, fromOffset: number, toOffset: number): JoinedRecords {
    return this.#log.read(topic, fromOffset, toOffset);
  }

  readJournal(name: string, afterId: number): Promise<JournalChunk[]> {
    return this.#journal.read(name, afterId);
  }

  getRows(table: string, keys: readonly string[]): (string | undefined)[] {
    return keys.map((key) => this.#rows.get(table, key));
  }

  scanRows(table: string, range: RowRange): Row[] {
    return this.#rows.scan(table, range);
  }

  /**
   * Deletes the records that nobody needs any more, and compacts no topic past its limit. With `scrubBefore`, it
   * also removes every trace of what was erased before those offsets. Tells whether nothing is left to do.
   */
  async clean(compactionLimits: TopicOffsets, scrubBefore?: TopicOffsets): Promise<boolean> {
    // A scrub empties the erasures last, so one that is still there shows that a restart cut its scrub short.
    if (!this.#hasCleaned) this.#unscrubbed = this.#cleaner.endsIfErasureKept();
    this.#hasCleaned = true;
    this.#unscrubbed = scrubBefore ?? this.#unscrubbed;
    // Asked first, so that a true answer means that this very trim removes those records.
    const wasRead = this.#unscrubbed && this.#cleaner.isReadUpTo(this.#unscrubbed);
    await this.#cleaner.trim(compactionLimits);
    const isLastScrub = this.#unscrubbed && wasRead && this.#cleaner.isCompactedUpTo(this.#unscrubbed);
    if (scrubBefore || isLastScrub) await this.#scrub();
    if (isLastScrub) this.#unscrubbed = undefined;
    return !this.#unscrubbed && this.#cleaner.isCompactedUpTo(compactionLimits);
  }

  async #scrub(): Promise<void> {
    // The first pass removes deleted values, and the second the keys that marked them.
    await this.#journal.cleanAll();
    await this.#journal.cleanAll();
    this.#cleaner.blankErased();
    while (releaseSomePages(this.#database)) await makeWayForCommits();
    releaseFreePages(this.#database);
  }

  async close(): Promise<void> {
    await this.#journal.settle();
    try {
      releaseFreePages(this.#database);
    } finally {
      this.#database.close();
    }
  }

  #apply({ records, rows, journal, cursors }: Write): boolean {
    if (rows && !this.#rows.apply(rows)) return false;
    for (const record of records ?? []) this.#log.insert(record);
    if (journal) this.#journal.append(journal.name, journal.packedKeys, journal.bytes);
    for (const cursor of cursors ?? []) this.#log.saveCursor(cursor);
    return true;
  }
}
