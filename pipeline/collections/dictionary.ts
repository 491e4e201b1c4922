/** Numbers each distinct value once, so that a column can hold the number. */
export class Dictionary<Value> {
  readonly values: Value[] = [];
  readonly #numbers = new Map<Value, number>();
  #latest = -1;

  numberOf(value: Value): number {
    if (this.#latest >= 0 && this.values[this.#latest] === value) return this.#latest;
    let number = this.#numbers.get(value);
    if (number === undefined) {
      number = this.values.push(value) - 1;
      this.#numbers.set(value, number);
    }
    this.#latest = number;
    return number;
  }
}
