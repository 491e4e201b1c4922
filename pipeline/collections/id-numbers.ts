import { HashIndex } from './hash-index.ts';
import { hashText } from './text-hash.ts';

/** The seed is random, so that nobody can slow the table down by choosing ids that collide. */
const SEED = (Math.random() * 2 ** 32) | 0;

/**
 * Gives each id a number, counting up from 0 and reusing the numbers of removed ids. It avoids a Map because, with
 * a million ids, a Map's lookup follows a chain of keys and misses the processor's cache at each one.
 */
export class IdNumbers {
  /** The id that has each number, or '' if the number is not in use. */
  readonly ids: string[] = [];
  readonly #index = new HashIndex();
  readonly #free: number[] = [];

  get size(): number {
    return this.ids.length - this.#free.length;
  }

  find(id: string): number | undefined {
    let number = this.#index.first(hashOf(id));
    while (number >= 0 && this.ids[number] !== id) number = this.#index.next();
    return number < 0 ? undefined : number;
  }

  /** The id must not have a number yet. */
  add(id: string): number {
    const number = this.#free.pop() ?? this.ids.length;
    this.ids[number] = id;
    this.#index.add(hashOf(id), number);
    return number;
  }

  /** Returns the number that it had, if any. */
  remove(id: string): number | undefined {
    const number = this.find(id);
    if (number === undefined) return undefined;
    this.retire(number);
    this.#free.push(number);
    return number;
  }

  /** Forgets the id that has this number, and does not give the number out again. */
  retire(number: number): void {
    for (let found = this.#index.first(hashOf(this.ids[number])); found !== number; )
      found = this.#index.next();
    this.#index.removeFound();
    this.ids[number] = '';
  }
}

function hashOf(id: string): number {
  return hashText(id, 0, id.length, SEED);
}
