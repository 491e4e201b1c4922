import { listOf } from '../../../schemas/records/columns.ts';
import { type POSITION_COLUMNS, POSITIONS, type PositionBlock } from '../../../schemas/records/position.ts';
import { BlockCodec } from './codec.ts';
import { constantColumn } from './packing.ts';
import { isUniform } from './uniform.ts';

/** The place of a row that is left out. */
export const LEFT_OUT = -1;

const codec = BlockCodec.of<typeof POSITION_COLUMNS>(POSITIONS);

/**
 * Copies the rows of many blocks into one, in another order. It goes a column at a time, which is several times quicker
 * than reading scattered rows.
 */
export class RowSorter {
  readonly #arrays = new Map<string, Float64Array>();

  /**
   * `places` has the new place of each row of each block in turn, and `vehicleIds` is by those places. The result is
   * good until the next call.
   */
  sort(blocks: readonly PositionBlock[], places: Int32Array, vehicleIds: string[]): PositionBlock {
    const columns = codec.names.map((name) => this.#column(name, blocks, places, vehicleIds.length));
    return codec.assemble(vehicleIds, columns, (list) =>
      ([] as unknown[]).concat(...blocks.map((block) => listOf(block, list))),
    );
  }

  #column(
    name: string,
    blocks: readonly PositionBlock[],
    places: Int32Array,
    rowCount: number,
  ): Float64Array {
    const { list } = POSITIONS.columns[name];
    const parts = blocks.map(({ columns }) => columns[name as keyof typeof POSITION_COLUMNS]);
    const value = parts[0]?.[0];
    if (!list && parts.every((part) => Object.is(part[0], value) && isUniform(part)))
      return constantColumn(value, rowCount);
    let sorted = this.#arrays.get(name);
    if (!sorted || sorted.length < rowCount) {
      sorted = new Float64Array(Math.ceil(1.5 * rowCount));
      this.#arrays.set(name, sorted);
    }
    let [start, listStart] = [0, 0];
    for (const [number, part] of parts.entries()) {
      scatter(part, listStart, places, start, sorted);
      start += part.length;
      if (list) listStart += listOf(blocks[number], list).length;
    }
    return sorted.subarray(0, rowCount);
  }
}

function scatter(
  values: Float64Array,
  added: number,
  places: Int32Array,
  start: number,
  sorted: Float64Array,
): void {
  for (let row = 0; row < values.length; row++) {
    const place = places[start + row];
    if (place !== LEFT_OUT) sorted[place] = values[row] + added;
  }
}
