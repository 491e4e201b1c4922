import { withRoom } from '../../../geo/with-room.ts';

export const NONE = -1;

/** A linked list of slots for each small whole key, kept in flat arrays. Adding and removing take constant time. */
export class Chains {
  // Each holds a slot plus one, so that the zeros of a new array stand for no slot.
  #first: Int32Array = new Int32Array(0);
  #next: Int32Array = new Int32Array(0);
  #previous: Int32Array = new Int32Array(0);

  first(key: number): number {
    return key < this.#first.length ? this.#first[key] - 1 : NONE;
  }

  next(slot: number): number {
    return this.#next[slot] - 1;
  }

  all(key: number): number[] {
    const slots: number[] = [];
    for (let slot = this.first(key); slot !== NONE; slot = this.next(slot)) slots.push(slot);
    return slots;
  }

  add(key: number, slot: number): void {
    this.#first = withRoom(this.#first, key + 1);
    this.#next = withRoom(this.#next, slot + 1);
    this.#previous = withRoom(this.#previous, slot + 1);
    const first = this.#first[key];
    this.#next[slot] = first;
    this.#previous[slot] = 0;
    if (first !== 0) this.#previous[first - 1] = slot + 1;
    this.#first[key] = slot + 1;
  }

  remove(key: number, slot: number): void {
    const next = this.#next[slot];
    const previous = this.#previous[slot];
    if (previous === 0) this.#first[key] = next;
    else this.#next[previous - 1] = next;
    if (next !== 0) this.#previous[next - 1] = previous;
  }
}
