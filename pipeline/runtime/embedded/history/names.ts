import { HashIndex } from '../../../blocks/hash-index.ts';
import { hashText } from '../../../blocks/text-hash.ts';
import type { HistoryStorage } from './storage.ts';

const PAGE_NAMES = 256;
export const UNKNOWN = -1;

/** Numbers texts for good, so that rows can hold the number. All are in memory, and saved in pages. */
export class Names {
  readonly #storage: HistoryStorage;
  readonly #kind: string;
  /** Null where one was erased. */
  readonly #names: (string | null)[] = [];
  readonly #index = new HashIndex();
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
        if (name !== null) this.#index.add(hashText(name), this.#names.length);
        this.#names.push(name);
      }
    }
  }

  get count(): number {
    return this.#names.length;
  }

  nameOf(number: number): string {
    return this.#names[number] as string;
  }

  find(name: string): number {
    let number = this.#index.first(hashText(name));
    while (number !== UNKNOWN && this.#names[number] !== name) number = this.#index.next();
    return number;
  }

  /** Gives a new name the next number. */
  numberOf(name: string): number {
    if (this.#names[this.#latest] === name) return this.#latest;
    let number = this.find(name);
    if (number === UNKNOWN) {
      number = this.#names.push(name) - 1;
      this.#index.add(hashText(name), number);
      this.#changedPages.add(Math.floor(number / PAGE_NAMES));
    }
    this.#latest = number;
    return number;
  }

  /** Only for a number that no row holds any more. */
  erase(number: number): void {
    this.#names[number] = null;
    this.#changedPages.add(Math.floor(number / PAGE_NAMES));
  }

  save(): void {
    for (const page of this.#changedPages) {
      const names = JSON.stringify(this.#names.slice(page * PAGE_NAMES, (page + 1) * PAGE_NAMES));
      this.#storage.run('INSERT OR REPLACE INTO names VALUES (?, ?, ?)', this.#kind, page, names);
    }
    this.#storage.afterCommit(() => this.#changedPages.clear());
  }
}
