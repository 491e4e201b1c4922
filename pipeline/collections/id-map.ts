import { IdNumbers } from './id-numbers.ts';

/** Like a Map, but quicker when there are a million ids. It does not keep insertion order. */
export class IdMap<Value> {
  readonly #numbers = new IdNumbers();
  readonly #values: (Value | undefined)[] = [];

  get size(): number {
    return this.#numbers.size;
  }

  get(id: string): Value | undefined {
    const number = this.#numbers.find(id);
    return number === undefined ? undefined : this.#values[number];
  }

  *values(): Generator<Value> {
    for (const value of this.#values) if (value !== undefined) yield value;
  }

  set(id: string, value: Value): void {
    this.#values[this.#numbers.find(id) ?? this.#numbers.add(id)] = value;
  }

  delete(id: string): void {
    const number = this.#numbers.remove(id);
    if (number !== undefined) this.#values[number] = undefined;
  }
}
