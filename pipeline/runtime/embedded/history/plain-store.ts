import type { Block } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Query, Shortlist } from '../../../ports/history.ts';
import { checkSortKey } from '../../../search/sort-key.ts';
import { viewOf } from '../../../stream/blocks/view.ts';
import type { Erasure } from '../../../stream/signals.ts';
import type { RecordStore } from './history-file.ts';
import type { HistoryStorage, Parameter } from './storage.ts';
import { Tally, TOTALS } from './tally.ts';

/**
 * Keeps a record that has no place, such as a rejected input, as JSON in an SQL table with the record's name.
 * Each change is saved at once. Owners and vehicles are stored as JSON too, which keeps any two strings apart.
 */
export class PlainStore implements RecordStore {
  readonly #record: RecordType;
  readonly #storage: HistoryStorage;

  constructor(record: RecordType, storage: HistoryStorage) {
    const { name } = record;
    this.#record = record;
    this.#storage = storage;
    storage.run(`CREATE TABLE IF NOT EXISTS ${name} (
      id TEXT NOT NULL UNIQUE, received_ms INTEGER NOT NULL, owner TEXT NOT NULL, vehicle TEXT, body TEXT NOT NULL)`);
    const index = `CREATE INDEX IF NOT EXISTS ${name}_by`;
    storage.run(`${index}_time ON ${name} (received_ms, id)`);
    storage.run(`${index}_owner ON ${name} (owner, received_ms, id) WHERE owner <> '""'`);
    storage.run(`${index}_vehicle ON ${name} (vehicle, received_ms, id) WHERE vehicle IS NOT NULL`);
  }

  write(block: Block): void {
    const record = this.#record;
    const show = viewOf(record);
    const row = new record.Row();
    const sql = `INSERT OR IGNORE INTO ${record.name} VALUES (?, ?, ?, ?, ?)`;
    this.#change((count) => {
      for (let number = 0; number < block.rowCount; number++) {
        const { timeMs, vehicleId, profile } = row.read(block, number);
        const vehicle = vehicleId === '' ? null : JSON.stringify(vehicleId);
        const values = [
          record.id(row),
          timeMs,
          JSON.stringify(profile.owner),
          vehicle,
          JSON.stringify(show(row)),
        ];
        count(profile.owner, this.#storage.run(sql, ...values).changes);
      }
    });
  }

  search(query: Query): Shortlist<unknown> {
    checkSortKey(query.after, ['number', 'string']);
    const { where, values } = conditionsOf(query);
    const direction = query.descending ? 'DESC' : 'ASC';
    const sql = `SELECT id, received_ms, body FROM ${this.#record.name} WHERE ${where}
      ORDER BY received_ms ${direction}, id ${direction} LIMIT ?`;
    const rows = this.#storage.all<{ id: string; received_ms: number; body: string }>(
      sql,
      ...values,
      query.limit,
    );
    const matches = rows.map((row) => ({ item: JSON.parse(row.body), key: [row.received_ms, row.id] }));
    return { matches, plan: { store: 'sqlite' } };
  }

  erase(erasure: Erasure): void {
    this.#remove(erasure);
  }

  dropSomeBefore(timeMs: number): boolean {
    this.#remove({ toMs: timeMs });
    return false;
  }

  #remove(which: Partial<Query>): void {
    const { where, values } = conditionsOf(which);
    const rows = `FROM ${this.#record.name} WHERE ${where}`;
    const sql = `SELECT owner, count(*) AS size ${rows} GROUP BY +owner`;
    this.#change((count) => {
      for (const { owner, size } of this.#storage.all<{ owner: string; size: number }>(sql, ...values))
        count(JSON.parse(owner), -size);
      this.#storage.run(`DELETE ${rows}`, ...values);
    });
  }

  /** Runs a transaction that also saves the changes to the counts. */
  #change(work: (count: (owner: string, change: number) => void) => void): void {
    const tally = new Tally(this.#storage);
    this.#storage.transaction(() => {
      work((owner, change) => {
        for (const { total } of this.#record.counts ?? []) tally.of(owner)[TOTALS.indexOf(total)] += change;
      });
      tally.save();
    });
  }
}

function conditionsOf(query: Partial<Query>): { where: string; values: Parameter[] } {
  const conditions = ['1'];
  const values: Parameter[] = [];
  const add = (condition: string, ...parameters: Parameter[]): void => {
    conditions.push(condition);
    values.push(...parameters);
  };
  if (query.owner !== undefined) add('owner = ?', JSON.stringify(query.owner));
  // SQLite uses a partial index only when the query repeats its condition.
  if (query.owner && query.vehicleId === undefined) add(`owner <> '""'`);
  if (query.vehicleId !== undefined) {
    const vehicles = [query.vehicleId].flat().map((id) => JSON.stringify(id));
    add(`vehicle IN (${vehicles.map(() => '?').join()})`, ...vehicles);
  }
  if (query.fromMs !== undefined) add('received_ms >= ?', query.fromMs);
  if (query.toMs !== undefined) add('received_ms < ?', query.toMs);
  if (query.after) add(`(received_ms, id) ${query.descending ? '<' : '>'} (?, ?)`, ...query.after);
  return { where: conditions.join(' AND '), values };
}
