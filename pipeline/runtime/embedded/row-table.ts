import type { Row, RowChange, RowRange } from '../../ports/store.ts';
import type { Database, Statement } from './database.ts';

/** Sorts after every other character. */
const LAST_CHARACTER = '\u{10ffff}';

/** The store's small tables, all in one. */
export class RowTable {
  readonly #get: Statement;
  readonly #put: Statement;
  readonly #delete: Statement;
  readonly #ascending: Statement;
  readonly #descending: Statement;

  constructor(database: Database) {
    database.exec(`CREATE TABLE IF NOT EXISTS rows (
      name TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (name, key)) WITHOUT ROWID`);
    this.#get = database.prepare('SELECT value FROM rows WHERE name = ? AND key = ?');
    this.#put = database.prepare('INSERT OR REPLACE INTO rows VALUES (?, ?, ?)');
    this.#delete = database.prepare('DELETE FROM rows WHERE name = ? AND key = ?');
    const scan = `SELECT key, value FROM rows WHERE name = ?1
      AND key >= max(?2, coalesce(?4, '')) AND key <= min(?3, coalesce(?5, ?3))
      AND key IS NOT ?4 AND key IS NOT ?5 ORDER BY key`;
    this.#ascending = database.prepare(`${scan} LIMIT ?6`);
    this.#descending = database.prepare(`${scan} DESC LIMIT ?6`);
  }

  get(table: string, key: string): string | undefined {
    return this.#get.get(table, key)?.value;
  }

  scan(table: string, { prefix, after, descending, limit }: RowRange): Row[] {
    const bounds = [table, prefix, prefix + LAST_CHARACTER];
    return descending
      ? this.#descending.all(...bounds, null, after ?? null, limit)
      : this.#ascending.all(...bounds, after ?? null, null, limit);
  }

  /** Returns false, having changed nothing, if a row is not as expected. */
  apply(changes: readonly RowChange[]): boolean {
    const isAsExpected = ({ table, key, expected }: RowChange): boolean =>
      expected === undefined || expected === (this.get(table, key) ?? null);
    if (!changes.every(isAsExpected)) return false;
    for (const { table, key, value } of changes) {
      if (value === null) this.#delete.run(table, key);
      else this.#put.run(table, key, value);
    }
    return true;
  }
}
