import { Pacer } from '../concurrency/pacer.ts';

const MAX_RUN_LENGTH = 512;

/** A changing set of ids that can be read in order from any point. It sorts only when it is read. */
export class SortedIds {
  /** The ids in order, cut into short runs so that an insert moves few of them. No run is empty. */
  readonly #runs: string[][] = [];
  readonly #exists: (id: string) => boolean;
  readonly #unfiled: string[];
  readonly #touched = new Set<string>();

  constructor(ids: Iterable<string>, exists: (id: string) => boolean) {
    this.#unfiled = [...ids];
    this.#exists = exists;
  }

  /** Notes that the id may have been added or removed. The next read asks `exists` which it was. */
  touch(id: string): void {
    this.#touched.add(id);
  }

  async after(afterId: string | undefined, limit: number): Promise<string[]> {
    await this.#catchUp();
    const ids: string[] = [];
    const from = afterId ?? '';
    for (let index = this.#runOf(from); index < this.#runs.length && ids.length < limit; index++) {
      const run = this.#runs[index];
      const start = ids.length === 0 ? countUpTo(run, from) : 0;
      ids.push(...run.slice(start, start + limit - ids.length));
    }
    return ids;
  }

  async #catchUp(): Promise<void> {
    for (const id of this.#touched) this.#unfiled.push(id);
    this.#touched.clear();
    const pacer = new Pacer();
    while (this.#unfiled.length > 0) {
      this.#file(this.#unfiled.pop() as string);
      if (pacer.isDue()) await pacer.pause();
    }
  }

  #file(id: string): void {
    const index = this.#runOf(id);
    const run = this.#runs[index] ?? [];
    const place = countUpTo(run, id);
    const isFiled = place > 0 && run[place - 1] === id;
    if (isFiled === this.#exists(id)) return;
    if (isFiled) run.splice(place - 1, 1);
    else run.splice(place, 0, id);
    if (run.length === 0) this.#runs.splice(index, 1);
    else if (run.length <= MAX_RUN_LENGTH) this.#runs[index] = run;
    else this.#runs.splice(index, 1, run.slice(0, run.length >> 1), run.slice(run.length >> 1));
  }

  #runOf(id: string): number {
    const runs = this.#runs;
    return Math.max(0, countWhile(runs.length, (index) => compareIds(runs[index][0], id) <= 0) - 1);
  }
}

/** Compares by UTF-8 bytes, as Redis and SQLite do. JavaScript's `<` would put emoji before U+E000 to U+FFFF. */
export function compareIds(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return (a.codePointAt(index) as number) - (b.codePointAt(index) as number);
    }
  }
  return a.length - b.length;
}

function countUpTo(run: readonly string[], id: string): number {
  return countWhile(run.length, (index) => compareIds(run[index], id) <= 0);
}

function countWhile(length: number, holds: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}
