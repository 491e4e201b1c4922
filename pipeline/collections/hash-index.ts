const FIRST_SLOTS = 64;
const MAX_LOAD = 0.7;

/**
 * A hash table from 32-bit hashes to numbers, with linear probing. It takes a third of a Map's memory, and gives
 * the garbage collector nothing to trace. Hashes can collide, so callers must check what they find.
 */
export class HashIndex {
  /** Each slot is a hash followed by its number plus one. A slot is free if that second value is 0. */
  #pairs = new Int32Array(2 * FIRST_SLOTS);
  #count = 0;
  #hash = 0;
  #at = 0;

  /** The first number with this hash, or -1. `next` gives the others. */
  first(hash: number): number {
    this.#hash = hash;
    this.#at = (hash << 1) - 2;
    return this.next();
  }

  next(): number {
    const pairs = this.#pairs;
    const mask = pairs.length - 1;
    let at = this.#at;
    do at = (at + 2) & mask;
    while (pairs[at + 1] !== 0 && pairs[at] !== this.#hash);
    this.#at = at;
    return pairs[at + 1] - 1;
  }

  add(hash: number, number: number): void {
    if (++this.#count > (this.#pairs.length / 2) * MAX_LOAD) {
      const old = this.#pairs;
      this.#pairs = new Int32Array(2 * old.length);
      for (let at = 0; at < old.length; at += 2) if (old[at + 1] !== 0) this.#put(old[at], old[at + 1]);
    }
    this.#put(hash, number + 1);
  }

  /**
   * Removes the number that `first` or `next` has just returned. Later pairs that were placed past its slot move
   * back, because a lookup stops at the first free slot and would miss them.
   */
  removeFound(): void {
    const pairs = this.#pairs;
    const mask = pairs.length - 1;
    let gap = this.#at;
    for (let at = (gap + 2) & mask; pairs[at + 1] !== 0; at = (at + 2) & mask) {
      if (((at - (pairs[at] << 1)) & mask) < ((at - gap) & mask)) continue;
      pairs.copyWithin(gap, at, at + 2);
      gap = at;
    }
    pairs[gap + 1] = 0;
    this.#count--;
  }

  clear(): void {
    this.#pairs.fill(0);
    this.#count = 0;
  }

  #put(hash: number, stored: number): void {
    const pairs = this.#pairs;
    const mask = pairs.length - 1;
    let at = (hash << 1) & mask;
    while (pairs[at + 1] !== 0) at = (at + 2) & mask;
    pairs[at] = hash;
    pairs[at + 1] = stored;
  }
}
