import type { Counts } from '../../../ports/history.ts';
import type { HistoryStorage } from './storage.ts';

/** In the order of the table's columns. */
export const TOTALS: readonly (keyof Counts)[] = ['positions', 'late', 'alerts', 'rejected'];

/** Owners are stored as JSON strings, so this is nobody's name. */
const EVERYBODY = '*';
const ADD = `INSERT INTO counts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
  ${TOTALS.map((total) => `${total} = ${total} + excluded.${total}`).join(', ')}`;

/** Changes to the stored counts that are not saved yet. */
export class Tally {
  readonly #storage: HistoryStorage;
  readonly #byOwner = new Map<string, number[]>();

  constructor(storage: HistoryStorage) {
    this.#storage = storage;
  }

  /** The owner's change to each of `TOTALS`, for the caller to add to. */
  of(owner: string): number[] {
    let changes = this.#byOwner.get(owner);
    if (!changes) {
      changes = TOTALS.map(() => 0);
      this.#byOwner.set(owner, changes);
    }
    return changes;
  }

  /** The stored counts with these changes. */
  total(owner: string | undefined): Counts {
    const key = owner === undefined ? EVERYBODY : JSON.stringify(owner);
    const [stored] = this.#storage.all<Counts>('SELECT * FROM counts WHERE owner = ?', key);
    const changes = owner === undefined ? this.#sum() : this.#byOwner.get(owner);
    const counts = {} as Counts;
    for (const [index, total] of TOTALS.entries())
      counts[total] = (stored?.[total] ?? 0) + (changes?.[index] ?? 0);
    return counts;
  }

  save(): void {
    if (this.#byOwner.size === 0) return;
    for (const [owner, changes] of this.#byOwner) this.#storage.run(ADD, JSON.stringify(owner), ...changes);
    this.#storage.run(ADD, EVERYBODY, ...this.#sum());
    this.#storage.afterCommit(() => this.#byOwner.clear());
  }

  #sum(): number[] {
    return TOTALS.map((_, index) =>
      [...this.#byOwner.values()].reduce((sum, changes) => sum + changes[index], 0),
    );
  }
}
