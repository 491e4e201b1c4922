import FlatQueue from 'flatqueue';

/** A row's possible columns, cheapest first. They are found only as far as the search needs them. */
export interface Choices {
  readonly columns: readonly number[];
  readonly costs: readonly number[];
  /** Adds some more, or returns false if there are none. */
  extend(): boolean;
}

export const NONE = -1;

/**
 * The cheapest assignment of rows to columns, by shortest augmenting paths (the Hungarian method, as Jonker
 * and Volgenant arrange it). After each row is added, the rows so far are matched as well as they can be.
 *
 * A dense solver would need every distance, ten million for 1,000 orders among 10,000 couriers. Here a
 * column's price is never negative. So once one of a row's choices costs more than the best path, the rest of its
 * choices need not be found.
 */
export class Assignment {
  readonly columnOfRow: Int32Array;
  readonly costOfRow: Float64Array;
  /**
   * From now on a row keeps its column unless another is cheaper by this share of its cost. That ends long
   * searches among near ties, and the total exceeds the best by at most this share of itself.
   */
  tolerance = 0;
  /** A row's cost, less the tolerance that it was matched under. */
  readonly #heldCosts: Float64Array;
  readonly #rowOfColumn: Int32Array;
  readonly #prices: Float64Array;
  readonly #choices: readonly Choices[];
  readonly #unmatchedCost: number;

  // The search from one row: the cheapest way found to each taken column, and to the path's end.
  readonly #labels: Float64Array;
  readonly #viaRow: Int32Array;
  readonly #viaCost: Float64Array;
  readonly #isSettled: Uint8Array;
  readonly #reached: number[] = [];
  readonly #open = new FlatQueue<number>();
  readonly #end = { label: 0, row: NONE, column: NONE, cost: 0 };

  constructor(choices: readonly Choices[], columnCount: number, maxCost: number) {
    this.#choices = choices;
    // Dearer than any whole matching, so that one more match beats any saving.
    this.#unmatchedCost = (maxCost + 1) * (choices.length + 1);
    this.columnOfRow = new Int32Array(choices.length).fill(NONE);
    this.costOfRow = new Float64Array(choices.length);
    this.#heldCosts = new Float64Array(choices.length);
    this.#rowOfColumn = new Int32Array(columnCount).fill(NONE);
    this.#prices = new Float64Array(columnCount);
    this.#labels = new Float64Array(columnCount).fill(Infinity);
    this.#viaRow = new Int32Array(columnCount);
    this.#viaCost = new Float64Array(columnCount);
    this.#isSettled = new Uint8Array(columnCount);
  }

  /** Yields how many choices it has looked at since the last yield, so that the caller can pause. */
  *add(root: number): Generator<number> {
    const end = this.#end;
    end.label = Infinity;
    yield this.#scan(root, 0);
    while ((this.#open.peekValue() ?? Infinity) < end.label) {
      const column = this.#open.pop() as number;
      if (this.#isSettled[column]) continue;
      this.#isSettled[column] = 1;
      const row = this.#rowOfColumn[column];
      yield this.#scan(row, this.#labels[column] - this.#heldCosts[row] - this.#prices[column]);
    }
    this.#shiftAlongPath();
    for (const column of this.#reached) {
      if (this.#isSettled[column]) this.#prices[column] += end.label - this.#labels[column];
      this.#isSettled[column] = 0;
      this.#labels[column] = Infinity;
    }
    this.#reached.length = 0;
    this.#open.clear();
  }

  /** Tries moving a row to each of its choices, and leaving it unmatched. `base` is the cost of the path to the row. */
  #scan(row: number, base: number): number {
    const end = this.#end;
    const labels = this.#labels;
    const prices = this.#prices;
    const choices = this.#choices[row];
    const { columns, costs } = choices;
    this.#offerEnd(base + this.#unmatchedCost, row, NONE, 0);
    for (let index = 0; ; index++) {
      while (index === columns.length) if (!choices.extend()) return index + 1;
      const cost = costs[index];
      if (base + cost >= end.label) return index + 1;
      const column = columns[index];
      const label = base + cost + prices[column];
      if (label >= labels[column] || label >= end.label || this.#isSettled[column]) continue;
      if (this.#rowOfColumn[column] === NONE) {
        this.#offerEnd(label, row, column, cost);
        continue;
      }
      if (labels[column] === Infinity) this.#reached.push(column);
      labels[column] = label;
      this.#viaRow[column] = row;
      this.#viaCost[column] = cost;
      this.#open.push(column, label);
    }
  }

  #offerEnd(label: number, row: number, column: number, cost: number): void {
    const end = this.#end;
    if (label >= end.label) return;
    end.label = label;
    end.row = row;
    end.column = column;
    end.cost = cost;
  }

  #shiftAlongPath(): void {
    for (let { row, column, cost } = this.#end; ; ) {
      const vacated = this.columnOfRow[row];
      this.columnOfRow[row] = column;
      this.costOfRow[row] = cost;
      this.#heldCosts[row] = cost * (1 - this.tolerance);
      if (column !== NONE) {
        this.#rowOfColumn[column] = row;
        this.#prices[column] += cost * this.tolerance;
      }
      if (vacated === NONE) return;
      row = this.#viaRow[vacated];
      column = vacated;
      cost = this.#viaCost[vacated];
    }
  }
}
