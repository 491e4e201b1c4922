import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';

export type Database = DatabaseSyncInstance;
export type Statement = ReturnType<Database['prepare']>;

/** Most of the log's commits are small, and each writes every page that it touches. */
export const LOG_PAGE_BYTES = 4096;
const WRITE_AHEAD_BYTES = 4 * 1024 * 1024;
const PAGES_PER_RELEASE = 1024;
const HOUSEKEEPING_INTERVAL_MS = 4;

/**
 * Opens or creates a file whose commits are on disk when they return. On macOS a plain sync stops at the drive's
 * cache, which a power cut empties, so SQLite is asked for a full one. Other systems ignore that request.
 */
export function openDatabase(file: string, pageBytes = 16_384): Database {
  const database = new DatabaseSync(file);
  database.exec(`
    PRAGMA busy_timeout = 5000;
    PRAGMA fullfsync = ON;
    PRAGMA checkpoint_fullfsync = ON;
    PRAGMA page_size = ${pageBytes};
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = FAST;
    PRAGMA wal_autocheckpoint = ${WRITE_AHEAD_BYTES / pageBytes};
    PRAGMA journal_size_limit = ${2 * WRITE_AHEAD_BYTES};
  `);
  return database;
}

export function inTransaction<Result>(database: Database, work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    // SQLite rolls back by itself on some errors, such as a full disk.
    if (database.isTransaction) database.exec('ROLLBACK');
    throw error;
  }
}

/** Housekeeping pauses between its steps, because no commit, and so no alert, can go through during one. */
export function makeWayForCommits(): Promise<void> {
  return sleep(HOUSEKEEPING_INTERVAL_MS);
}

/** Gives some freed pages back to the file system, and says whether more are left. */
export function releaseSomePages(database: Database): boolean {
  database.exec(`PRAGMA incremental_vacuum(${PAGES_PER_RELEASE})`);
  return database.prepare('PRAGMA freelist_count').get().freelist_count > 0;
}

/** Gives all freed pages, and what was once written on them, back to the file system. */
export function releaseFreePages(database: Database): void {
  database.exec('PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);');
}
