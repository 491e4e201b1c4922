import type { Page } from '../../schemas/query.ts';
import type { SortKey } from '../ports/history.ts';
import { toPage } from './paging.ts';

/** Picks one page from items that come in no order, and holds only a few pages' worth at a time. */
export class PagePicker<Item, Key extends SortKey> {
  readonly #limit: number;
  readonly #after: Key | undefined;
  readonly #compare: (a: Key, b: Key) => number;
  #best: { item: Item; key: Key }[] = [];
  #worstKept: Key | undefined;

  constructor(limit: number, after: Key | undefined, compare: (a: Key, b: Key) => number) {
    this.#limit = limit;
    this.#after = after;
    this.#compare = compare;
  }

  offer(item: Item, key: Key): void {
    if (this.#worstKept && this.#compare(key, this.#worstKept) > 0) return;
    if (this.#after && this.#compare(key, this.#after) <= 0) return;
    if (this.#best.push({ item, key }) > 4 * this.#limit) this.#trim();
  }

  page(): Page<Item> {
    this.#trim();
    return toPage(this.#best, this.#limit);
  }

  #trim(): void {
    const sorted = this.#best.sort((a, b) => this.#compare(a.key, b.key));
    // An item that is edited during a search can be met twice.
    this.#best = sorted
      .filter(({ key }, place) => !sorted[place + 1] || this.#compare(key, sorted[place + 1].key) !== 0)
      .slice(0, this.#limit + 1);
    this.#worstKept = this.#best[this.#limit]?.key;
  }
}
