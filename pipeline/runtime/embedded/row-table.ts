import type { Row, RowChange, RowRange } from '../../ports/store.ts';
import type { Database, Statement } from './database.ts';

/** Keeps all of the store's small tables in one SQLite table, where `name` says which table a row belongs to. */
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
    // No UTF-8 text holds this byte, so it sorts after every character.
    const end = "CAST(x'ff' AS TEXT)";
    const scan = `SELECT key, value FROM rows WHERE name = ?1
      AND key >= max(?2, coalesce(?3, '')) AND key < min(?2 || ${end}, coalesce(?4, ${end}))
      AND key IS NOT ?3 ORDER BY key`;
    this.#ascending = database.prepare(`${scan} LIMIT ?5`);
    this.#descending = database.prepare(`${scan} DESC LIMIT ?5`);
  }

  get(table: string, key: string): string | undefined {
    return this.#get.get(table, key)?.value;
  }

  scan(table: string, { prefix, after, descending, limit }: RowRange): Row[] {
    return descending
      ? this.#descending.all(table, prefix, null, after ?? null, limit)
      : this.#ascending.all(table, prefix, after ?? null, null, limit);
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
