import type { Database } from './database.ts';

/**
 * Creates the log's tables, and moves into them what a format 1 file holds. There a compacted topic had one row for
 * each key, and a cursor did not say whether it feeds a view. Call it inside a transaction.
 */
export function upgradeFormat1Log(database: Database, createTables: () => void): void {
  const oldTables: string[] = database
    .prepare("SELECT name FROM sqlite_schema WHERE name GLOB 'log_*' AND sql LIKE '%key TEXT UNIQUE%'")
    .all()
    .map(({ name }) => name);
  for (const name of oldTables) database.exec(`ALTER TABLE ${name} RENAME TO old_${name}`);
  createTables();
  // Moving the row of `sqlite_sequence` keeps the topic's end, which may lie past its last record.
  for (const name of oldTables) {
    database.exec(`
      UPDATE sqlite_sequence SET name = '${name}' WHERE name = 'old_${name}';
      INSERT INTO ${name} SELECT * FROM old_${name};
    `);
  }
  for (const name of oldTables) database.exec(`DROP TABLE old_${name}`);
  if (oldTables.length > 0) database.exec('ALTER TABLE cursors ADD COLUMN feeds_view INTEGER');
}
