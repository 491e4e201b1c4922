import { Dictionary } from '../collections/dictionary.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { NO_PROFILE } from '../stream/blocks/profile.ts';
import { rowsByTime } from '../stream/blocks/time-order.ts';
import { isUniform } from '../stream/blocks/uniform.ts';

type Column = keyof PositionBlock['columns'];

/** The columns that differ from row to row in a file. The rest are made at the end. */
const KEPT = ['timeMs', 'latitude', 'longitude', 'speedKmh', 'heading', 'accuracyMeters'] as const;

interface Piece {
  firstRow: number;
  values: Float64Array;
}

/** A whole file's positions, gathered a block at a time. Each id is held once, however many rows name it. */
export class PositionPile {
  rowCount = 0;
  readonly #vehicleIds = new Dictionary<string>();
  readonly #attributes = new Dictionary<string>();
  readonly #pieces = new Map<Column | 'vehicle', Piece[]>();
  #receivedAtMs = Number.NaN;

  /** It uses the block up. */
  add(block: PositionBlock, keepsAttributes: boolean): void {
    if (block.rowCount === 0) return;
    const { columns, vehicleIds } = block;
    this.#receivedAtMs = columns.receivedAtMs[0];
    for (const name of KEPT) if (!isUnknown(columns[name])) this.#keep(name, columns[name].slice());
    const vehicles = new Float64Array(block.rowCount);
    for (let row = 0; row < block.rowCount; row++) vehicles[row] = this.#vehicleIds.numberOf(vehicleIds[row]);
    this.#keep('vehicle', vehicles);
    if (keepsAttributes) {
      const numbers = block.attributes.map((text) => this.#attributes.numberOf(text));
      this.#keep(
        'attributesNumber',
        columns.attributesNumber.map((number) => numbers[number]),
      );
    }
    this.rowCount += block.rowCount;
    recycleColumns(columns.timeMs);
  }

  /** Empties the pile. It goes column by column, so that memory never holds two copies of everything. */
  inTimeOrder(): PositionBlock {
    const { rowCount } = this;
    const scratch = new Float64Array(rowCount);
    const rows = rowsByTime(this.#join('timeMs', scratch));
    // Most files have no speed, heading or accuracy, and those then share one column.
    let unknown: Float64Array | undefined;
    const sorted = (name: Column | 'vehicle'): Float64Array => {
      if (!this.#pieces.has(name) && KEPT.some((kept) => kept === name)) {
        unknown ??= new Float64Array(rowCount).fill(Number.NaN);
        return unknown;
      }
      const column = new Float64Array(rowCount);
      if (!this.#pieces.has(name)) return column;
      this.#join(name, rows ? scratch : column);
      if (rows) for (let row = 0; row < rowCount; row++) column[row] = scratch[rows[row]];
      this.#pieces.delete(name);
      return column;
    };
    const numbers = sorted('vehicle');
    const vehicleIds = new Array<string>(rowCount);
    for (let row = 0; row < rowCount; row++) vehicleIds[row] = this.#vehicleIds.values[numbers[row]];
    const names = [...KEPT, 'attributesNumber', 'late', 'tie', 'profileNumber', 'signOfLife'] as const;
    const columns = Object.fromEntries(names.map((name) => [name, sorted(name)])) as PositionBlock['columns'];
    columns.receivedAtMs = scratch.fill(this.#receivedAtMs);
    const attributes = this.#attributes.values.length > 0 ? this.#attributes.values : [''];
    return { rowCount, vehicleIds, attributes, profiles: [NO_PROFILE], columns };
  }

  #keep(name: Column | 'vehicle', values: Float64Array): void {
    const piece = { firstRow: this.rowCount, values };
    const pieces = this.#pieces.get(name);
    if (pieces) pieces.push(piece);
    else this.#pieces.set(name, [piece]);
  }

  #join(name: Column | 'vehicle', column: Float64Array): Float64Array {
    column.fill(Number.NaN);
    for (const { firstRow, values } of this.#pieces.get(name) ?? []) column.set(values, firstRow);
    return column;
  }
}

function isUnknown(column: Float64Array): boolean {
  return Number.isNaN(column[0]) && isUniform(column);
}
