import type { Rejection } from '../../../../schemas/rejection.ts';
import { NO_OWNER } from '../../../../schemas/scalars.ts';
import type { Query, Shortlist } from '../../../ports/history.ts';
import type { Erasure } from '../../../stream/signals.ts';
import type { HistoryStorage, Parameter } from './storage.ts';
import type { Tally } from './tally.ts';

// Owners and vehicles are stored as JSON, which keeps any string apart from every other. All but the search
// run within the caller's transaction.

export function addRejections(storage: HistoryStorage, tally: Tally, rejections: readonly Rejection[]): void {
  for (const rejection of rejections) {
    const { id, receivedAt, owner = NO_OWNER, vehicleId } = rejection;
    const vehicle = vehicleId === undefined ? null : JSON.stringify(vehicleId);
    const values = [id, Date.parse(receivedAt), JSON.stringify(owner), vehicle, JSON.stringify(rejection)];
    tally.of(owner).rejected += storage.run(
      'INSERT OR IGNORE INTO rejections VALUES (?, ?, ?, ?, ?)',
      ...values,
    ).changes;
  }
}

export function searchRejections(storage: HistoryStorage, query: Query): Shortlist<Rejection> {
  const { where, values } = conditionsOf(query);
  const direction = query.descending ? 'DESC' : 'ASC';
  const sql = `SELECT id, received_ms, body FROM rejections WHERE ${where}
    ORDER BY received_ms ${direction}, id ${direction} LIMIT ?`;
  const rows = storage.all<{ id: string; received_ms: number; body: string }>(sql, ...values, query.limit);
  const matches = rows.map((row) => ({ item: JSON.parse(row.body), key: [row.received_ms, row.id] }));
  return { matches, plan: { store: 'sqlite' } };
}

export function removeRejections(
  storage: HistoryStorage,
  tally: Tally,
  which: Erasure | { toMs: number },
): void {
  const { where, values } = conditionsOf(which);
  const sql = `SELECT owner, count(*) AS count FROM rejections WHERE ${where} GROUP BY +owner`;
  for (const { owner, count } of storage.all<{ owner: string; count: number }>(sql, ...values)) {
    tally.of(JSON.parse(owner)).rejected -= count;
  }
  storage.run(`DELETE FROM rejections WHERE ${where}`, ...values);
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
  if (query.vehicleId !== undefined) add('vehicle = ?', JSON.stringify(query.vehicleId));
  if (query.fromMs !== undefined) add('received_ms >= ?', query.fromMs);
  if (query.toMs !== undefined) add('received_ms < ?', query.toMs);
  if (query.after) add(`(received_ms, id) ${query.descending ? '<' : '>'} (?, ?)`, ...query.after);
  return { where: conditions.join(' AND '), values };
}
