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
import type { JoinedRecords } from './joined-records.ts';
import { type JournalChunk, JournalTable } from './journal-table.ts';
import { LogTables, type TopicBounds, topics } from './log-tables.ts';
import { RowTable } from './row-table.ts';
import type { Write } from './storage-writes.ts';

/** The file that holds the log and the store, so that one transaction can change both. It lives in a thread. */
export class Storage {
  readonly #database: Database;
  readonly #log: LogTables;
  readonly #rows: RowTable;
  readonly #journal: JournalTable;

  constructor(file: string) {
    this.#database = openDatabase(file, LOG_PAGE_BYTES);
    [this.#log, this.#rows, this.#journal] = inTransaction(this.#database, () => [
      new LogTables(this.#database),
      new RowTable(this.#database),
      new JournalTable(this.#database),
    ]);
  }

  /** Tells for each write whether it took effect. */
  write(writes: Write[]): boolean[] {
    const outcomes = inTransaction(this.#database, () => writes.map((write) => this.#apply(write)));
    for (const { journal } of writes) if (journal) this.#journal.cleanIfDue(journal.name);
    return outcomes;
  }

  bounds(): TopicBounds[] {
    return this.#log.bounds();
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
   * Deletes the records that nobody needs any more. Every running reader of the catalogue is past `catalogueOffset`,
   * and only those need to hear of a delete: a worker that resumes checks its visits by itself.
   */
  async trim(catalogueOffset: number, scrubs = false): Promise<void> {
    for (const topic of topics()) {
      const firstNeeded = topic === 'catalogue' ? catalogueOffset : this.#log.firstNeeded(topic, scrubs);
      while (this.#log.trimSome(topic, firstNeeded)) await makeWayForCommits();
    }
  }

  /** Removes every trace of what was deleted or replaced. */
  async scrub(catalogueOffset: number): Promise<void> {
    await this.trim(catalogueOffset, true);
    // The first pass removes deleted values, and the second the keys that marked them.
    await this.#journal.cleanAll();
    await this.#journal.cleanAll();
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
