import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { Refusal } from '../../../schemas/refusal.ts';
import { checkFormat, dataFiles } from './data-folder.ts';
import { type Database, LOG_PAGE_BYTES, openDatabase } from './database.ts';

const MAX_ATTEMPTS = 20;

/** Copies a data folder, which may be in use, as it is at one moment. The copy is a data folder itself. */
export function backUpDataFolder(directory: string, destination: string): void {
  const source = dataFiles(directory);
  if (!existsSync(source.log))
    throw new Refusal('not-found', `${directory} is not a data folder. Name it with --data.`);
  checkFormat(directory);
  if (existsSync(destination) && readdirSync(destination).length > 0) {
    throw new Refusal('conflict', `${destination} is not empty. Name a new folder.`);
  }
  // Half a backup must never pass for a whole one.
  const unfinished = `${resolve(destination)}.unfinished-${process.pid}`;
  mkdirSync(unfinished, { recursive: true, mode: 0o700 });
  const copy = dataFiles(unfinished);
  const [log, history] = [attach(copy.log, source.log, LOG_PAGE_BYTES), attach(copy.history, source.history)];
  try {
    beginTogether(source.log, log, history);
    copyTables(log);
    copyTables(history);
    writeFileSync(copy.format, readFileSync(source.format), { flush: true });
  } catch (error) {
    rmSync(unfinished, { recursive: true, force: true });
    throw error;
  } finally {
    log.close();
    history.close();
  }
  rmSync(destination, { recursive: true, force: true });
  renameSync(unfinished, destination);
}

function attach(copyFile: string, sourceFile: string, pageBytes?: number): Database {
  const database = openDatabase(copyFile, pageBytes);
  database.exec('PRAGMA journal_mode = DELETE');
  database.prepare('ATTACH ? AS source').run(sourceFile);
  return database;
}

/**
 * Takes a snapshot of each file. The history's may be older than the log's, because the log refills it. But it must
 * hold all that the cursors of the views have passed. So it is taken first, and both are taken again if a checkpoint
 * moved those cursors in between.
 */
function beginTogether(logFile: string, log: Database, history: Database): void {
  // A cursor that does not say whether it feeds a view is taken to feed one.
  const cursorsIn = (database: Database, schema: string): string => {
    const cursors = database.prepare(`SELECT * FROM ${schema}.cursors`).all();
    return JSON.stringify(cursors.filter((cursor) => cursor.feeds_view !== 0));
  };
  const live = new DatabaseSync(logFile, { readOnly: true, timeout: 5000 });
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const before = cursorsIn(live, 'main');
      history.exec('BEGIN; SELECT count(*) FROM source.sqlite_schema');
      log.exec('BEGIN');
      if (cursorsIn(log, 'source') === before) return;
      history.exec('ROLLBACK');
      log.exec('ROLLBACK');
    }
    throw new Refusal('busy', 'The data folder kept changing too quickly. Try again.');
  } finally {
    live.close();
  }
}

/** `VACUUM INTO` would be shorter, but takes a snapshot of its own. */
function copyTables(database: Database): void {
  const parts = database.prepare('SELECT type, name, sql FROM source.sqlite_schema WHERE sql NOT NULL').all();
  const own = parts.filter(({ name }) => !name.startsWith('sqlite_'));
  for (const { sql } of own) database.exec(sql);
  for (const { type, name } of own) {
    if (type === 'table') database.exec(`INSERT INTO main."${name}" SELECT * FROM source."${name}"`);
  }
  if (parts.some(({ name }) => name === 'sqlite_sequence')) {
    database.exec(
      'DELETE FROM main.sqlite_sequence; INSERT INTO main.sqlite_sequence SELECT * FROM source.sqlite_sequence',
    );
  }
  database.exec('COMMIT');
}
