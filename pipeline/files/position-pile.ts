import { NO_PROFILE } from '../../schemas/records/profile.ts';
import { Dictionary } from '../collections/dictionary.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { mendRecordedClocks } from '../stream/blocks/recorded-clock.ts';
import { rowsByTime } from '../stream/blocks/time-order.ts';
import { isUniform } from '../stream/blocks/uniform.ts';

interface Piece {
  firstRow: number;
  /** One number stands for all the rows of a piece that has the same in each. */
  values: Float64Array | number;
}

/** A whole file's positions, gathered a block at a time. Each id is held once, however many rows name it. */
export class PositionPile {
  rowCount = 0;
  readonly #vehicleIds = new Dictionary<string>();
  readonly #attributes = new Dictionary<string>();
  /** By the name of their column. */
  readonly #pieces = new Map<string, Piece[]>();

  /** It uses the block up. */
  add({ rowCount, columns, vehicleIds, attributes }: PositionBlock): void {
    if (rowCount === 0) return;
    const vehicle = new Float64Array(rowCount);
    for (let row = 0; row < rowCount; row++) vehicle[row] = this.#vehicleIds.numberOf(vehicleIds[row]);
    const numbers = attributes.map((text) => this.#attributes.numberOf(text));
    const attributesNumber = columns.attributesNumber.map((number) => numbers[number]);
    for (const [name, column] of Object.entries({ ...columns, attributesNumber, vehicle })) {
      const pieces = this.#pieces.get(name) ?? [];
      pieces.push({ firstRow: this.rowCount, values: isUniform(column) ? column[0] : column.slice() });
      this.#pieces.set(name, pieces);
    }
    this.rowCount += rowCount;
    recycleColumns(columns.timeMs);
  }

  /** Empties the pile. It goes column by column, so that memory never holds two copies of everything. */
  inTimeOrder(): PositionBlock {
    const { rowCount } = this;
    const scratch = new Float64Array(rowCount);
    const whole = (name: string, into = new Float64Array(rowCount)): Float64Array =>
      join(this.#pieces.get(name) ?? [], into);
    const mended = mendRecordedClocks({
      timeMs: whole('timeMs', scratch),
      receivedAtMs: Date.now(),
      vehicles: () => whole('vehicle'),
      places: () => ({ latitude: whole('latitude'), longitude: whole('longitude') }),
    });
    if (mended.size > 0) {
      const deviceTimeMs = whole('deviceTimeMs');
      for (const [row, timeMs] of mended) [deviceTimeMs[row], scratch[row]] = [scratch[row], timeMs];
      this.#pieces.set('timeMs', [{ firstRow: 0, values: scratch.slice() }]);
      this.#pieces.set('deviceTimeMs', [{ firstRow: 0, values: deviceTimeMs }]);
    }
    const rows = rowsByTime(scratch);
    // Most files have no speed, heading or accuracy, and those then share one column.
    let unknown: Float64Array | undefined;
    const sorted: Record<string, Float64Array> = {};
    for (const [name, pieces] of this.#pieces) {
      this.#pieces.delete(name);
      if (pieces.every(({ values }) => Number.isNaN(values))) {
        unknown ??= new Float64Array(rowCount).fill(Number.NaN);
        sorted[name] = unknown;
        continue;
      }
      const column = new Float64Array(rowCount);
      sorted[name] = column;
      if (pieces.every(({ values }) => values === 0)) continue;
      join(pieces, rows ? scratch : column);
      if (rows) for (let row = 0; row < rowCount; row++) column[row] = scratch[rows[row]];
    }
    const { vehicle, ...columns } = sorted;
    const vehicleIds = new Array<string>(rowCount);
    for (let row = 0; row < rowCount; row++) vehicleIds[row] = this.#vehicleIds.values[vehicle[row]];
    return {
      rowCount,
      vehicleIds,
      attributes: this.#attributes.values,
      profiles: [NO_PROFILE],
      columns: columns as PositionBlock['columns'],
    };
  }
}

function join(pieces: Piece[], column: Float64Array): Float64Array {
  for (const [index, { firstRow, values }] of pieces.entries()) {
    if (typeof values === 'number') column.fill(values, firstRow, pieces[index + 1]?.firstRow);
    else column.set(values, firstRow);
  }
  return column;
}
