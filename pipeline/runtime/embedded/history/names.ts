import { IdNumbers } from '../../../collections/id-numbers.ts';
import type { HistoryStorage } from './storage.ts';

const PAGE_NAMES = 256;
export const UNKNOWN = -1;

/** Gives each name a lasting number, which rows hold in its place. All names stay in memory, and are saved in pages. */
export class Names {
  readonly #storage: HistoryStorage;
  readonly #kind: string;
  readonly #numbers = new IdNumbers();
  readonly #names = this.#numbers.ids;
  readonly #changedPages = new Set<number>();
  #latest = 0;

  constructor(storage: HistoryStorage, kind: string) {
    this.#storage = storage;
    this.#kind = kind;
    for (const page of storage.iterate<{ names: string }>(
      'SELECT names FROM names WHERE kind = ? ORDER BY page',
      kind,
    )) {
      for (const name of JSON.parse(page.names) as (string | null)[]) {
        const number = this.#numbers.add(name ?? '');
        if (name === null) this.#numbers.retire(number);
      }
    }
  }

  get count(): number {
    return this.#names.length;
  }

  nameOf(number: number): string {
    return this.#names[number];
  }

  find(name: string): number {
    return this.#numbers.find(name) ?? UNKNOWN;
  }

  /** Gives a new name the next number. */
  numberOf(name: string): number {
    if (this.#names[this.#latest] === name) return this.#latest;
    let number = this.find(name);
    if (number === UNKNOWN) {
      number = this.#numbers.add(name);
      this.#changedPages.add(Math.floor(number / PAGE_NAMES));
    }
    this.#latest = number;
    return number;
  }

  /** Only for a number that no row holds any more. */
  erase(number: number): void {
    this.#numbers.retire(number);
    this.#changedPages.add(Math.floor(number / PAGE_NAMES));
  }

  save(): void {
    for (const page of this.#changedPages) {
      const first = page * PAGE_NAMES;
      // An erased name is saved as null. The empty name, which stands for no owner, looks the same in memory.
      const saved = (name: string, place: number): string | null =>
        name !== '' || this.find('') === first + place ? name : null;
      const names = JSON.stringify(this.#names.slice(first, first + PAGE_NAMES).map(saved));
      this.#storage.run('INSERT OR REPLACE INTO names VALUES (?, ?, ?)', this.#kind, page, names);
    }
    this.#storage.afterCommit(() => this.#changedPages.clear());
  }
}
