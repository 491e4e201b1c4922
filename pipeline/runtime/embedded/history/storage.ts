import { type Database, inTransaction, openDatabase, releaseSomePages, type Statement } from '../database.ts';
import type { StoredBlock } from './stored-block.ts';

const MAX_CACHED_BYTES = 16 * 1024 * 1024;
/** What a cached part takes beside its bytes, roughly. */
const CACHE_ENTRY_BYTES = 2048;

// docs/storage.md describes these.
const TABLES = `
  CREATE TABLE IF NOT EXISTS segments (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, summary TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS parts (id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS names (kind TEXT, page INTEGER, names TEXT NOT NULL, PRIMARY KEY (kind, page));
  CREATE TABLE IF NOT EXISTS open_rows (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, columns TEXT, bytes BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS counts (
    owner TEXT PRIMARY KEY, positions INTEGER, late INTEGER, alerts INTEGER, rejected INTEGER
  ) WITHOUT ROWID;
`;

export type Parameter = string | number | Uint8Array | null;

/** The history's SQLite file. Callers forget what they have saved only in `afterCommit`, so a failed commit loses nothing. */
export class HistoryStorage {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  readonly #cache = new Map<number, { bytes: Uint8Array | undefined; block?: StoredBlock }>();
  #cachedBytes = 0;
  #afterCommit: (() => void)[] = [];

  constructor(file: string) {
    this.#database = openDatabase(file);
    // Merging segments frees the pages with their old rows. Those must be zeroed, as a later erasure would miss them.
    this.#database.exec('PRAGMA secure_delete = ON');
    this.#database.exec(TABLES);
  }

  run(sql: string, ...parameters: Parameter[]): { changes: number; lastId: number } {
    const { changes, lastInsertRowid } = this.#prepare(sql).run(...parameters);
    return { changes: Number(changes), lastId: Number(lastInsertRowid) };
  }

  all<Result>(sql: string, ...parameters: Parameter[]): Result[] {
    return this.#prepare(sql).all(...parameters);
  }

  iterate<Result>(sql: string, ...parameters: Parameter[]): Iterable<Result> {
    return this.#prepare(sql).iterate(...parameters);
  }

  transaction<Result>(work: () => Result): Result {
    this.#afterCommit = [];
    try {
      const result = inTransaction(this.#database, work);
      for (const change of this.#afterCommit.splice(0)) change();
      return result;
    } finally {
      this.#clearCache();
    }
  }

  afterCommit(change: () => void): void {
    this.#afterCommit.push(change);
  }

  writePart(id: number, bytes: Uint8Array): void {
    this.run('INSERT OR REPLACE INTO parts VALUES (?, ?)', id, bytes);
  }

  readPart(id: number): Uint8Array | undefined {
    return this.#cached(id).bytes;
  }

  readBlock(id: number, open: (bytes: Uint8Array) => StoredBlock): StoredBlock {
    const part = this.#cached(id);
    if (!part.bytes) throw new Error(`The history file is damaged: its part ${id} is missing`);
    part.block ??= open(part.bytes);
    return part.block;
  }

  /** The write-ahead log still holds earlier versions of pages, erased rows among them. */
  emptyWriteAheadLog(): void {
    this.all('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  /** Gives some free pages back to the file system, and says whether more are left. */
  shrink(): boolean {
    return releaseSomePages(this.#database);
  }

  close(): void {
    try {
      // SQLite would do this itself, but only once the collector has freed every prepared statement.
      this.emptyWriteAheadLog();
    } finally {
      this.#database.close();
    }
  }

  #cached(id: number): { bytes: Uint8Array | undefined; block?: StoredBlock } {
    let part = this.#cache.get(id);
    if (!part) {
      if (this.#cachedBytes > MAX_CACHED_BYTES) this.#clearCache();
      part = { bytes: this.all<{ bytes: Uint8Array }>('SELECT bytes FROM parts WHERE id = ?', id)[0]?.bytes };
      this.#cache.set(id, part);
      this.#cachedBytes += CACHE_ENTRY_BYTES + (part.bytes?.length ?? 0);
    }
    return part;
  }

  #clearCache(): void {
    this.#cache.clear();
    this.#cachedBytes = 0;
  }

  #prepare(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
