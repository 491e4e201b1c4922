/** Seeded random numbers from Marsaglia's xorshift, which is good enough to simulate traffic. */
export class Random {
  #state = 0x9e3779b9;

  /** The same seeds give the same numbers. Add a seed, such as a vehicle's number, to get a separate sequence. */
  constructor(...seeds: number[]) {
    for (const seed of seeds) {
      for (let round = 0; round < 3; round++) {
        this.#state = Math.imul(this.#state ^ (this.#state >>> 15) ^ seed, 0x2c1b3c6d) + round;
      }
    }
    this.#state ||= 1;
  }

  /** Above 0 and below 1. */
  next(): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  between(least: number, most: number): number {
    return least + (most - least) * this.next();
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.next() * items.length)];
  }

  /** With mean 0 and deviation 1. */
  normal(): number {
    return Math.sqrt(-2 * Math.log(this.next())) * Math.cos(2 * Math.PI * this.next());
  }
}
