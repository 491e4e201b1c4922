import type { Counts } from '../../../ports/history.ts';
import type { HistoryStorage } from './storage.ts';

/** Owners are stored as JSON strings, so this is nobody's name. */
const EVERYBODY = '*';
const ADD = `INSERT INTO counts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
  positions = positions + excluded.positions, late = late + excluded.late,
  alerts = alerts + excluded.alerts, rejected = rejected + excluded.rejected`;

/** Changes to the stored counts that are not saved yet. */
export class Tally {
  readonly #storage: HistoryStorage;
  readonly #byOwner = new Map<string, Counts>();

  constructor(storage: HistoryStorage) {
    this.#storage = storage;
  }

  /** For the caller to change. */
  of(owner: string): Counts {
    let counts = this.#byOwner.get(owner);
    if (!counts) {
      counts = sum([]);
      this.#byOwner.set(owner, counts);
    }
    return counts;
  }

  /** The stored counts with these changes. */
  total(owner: string | undefined): Counts {
    const sql = 'SELECT positions, late, alerts, rejected FROM counts WHERE owner = ?';
    const stored = this.#storage.all<Counts>(sql, owner === undefined ? EVERYBODY : JSON.stringify(owner));
    const changes = owner === undefined ? this.#byOwner.values() : [this.#byOwner.get(owner) ?? sum([])];
    return sum([...stored, ...changes]);
  }

  save(): void {
    if (this.#byOwner.size === 0) return;
    const add = (key: string, { positions, late, alerts, rejected }: Counts): unknown =>
      this.#storage.run(ADD, key, positions, late, alerts, rejected);
    for (const [owner, counts] of this.#byOwner) add(JSON.stringify(owner), counts);
    add(EVERYBODY, sum(this.#byOwner.values()));
    this.#storage.afterCommit(() => this.#byOwner.clear());
  }
}

function sum(parts: Iterable<Counts>): Counts {
  const total = { positions: 0, late: 0, alerts: 0, rejected: 0 };
  for (const part of parts) {
    total.positions += part.positions;
    total.late += part.late;
    total.alerts += part.alerts;
    total.rejected += part.rejected;
  }
  return total;
}
