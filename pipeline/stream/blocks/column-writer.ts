import type { Block, BlockDraft, Columns, Row } from '../../../schemas/records/columns.ts';
import type { RecordType } from '../../../schemas/records/record.ts';
import { Dictionary } from '../../collections/dictionary.ts';
import { BlockCodec } from './codec.ts';

const FIRST_CAPACITY = 8;
const ROWS_PER_BLOCK = 512;
const SPARE_LIMITS = { count: 8, mostLength: 256 * 1024 };

/** Arrays to use again. Allocating large arrays brings on full garbage collections, which are costly. */
const spares: Float64Array[] = [];

/** Gathers rows into a block. All its columns lie in one array, which grows as needed. */
export class BlockWriter<OwnRow extends Row = Row, Own extends Columns = Columns> {
  rowCount = 0;
  readonly #codec: BlockCodec<Own>;
  readonly #vehicleIds: string[] = [];
  readonly #lists: Record<string, Dictionary<unknown>> = {};
  #capacity: number;
  #columns: Float64Array[];
  #draft: BlockDraft;

  constructor(record: RecordType<OwnRow>, expectedRows = FIRST_CAPACITY) {
    this.#codec = BlockCodec.of(record);
    for (const { list } of this.#codec.lists) this.#lists[list] = new Dictionary();
    this.#capacity = Math.max(1, expectedRows);
    this.#columns = takeColumns(this.#codec.names.length, this.#capacity);
    this.#draft = { columns: this.#codec.name(this.#columns), lists: this.#lists };
  }

  add(row: OwnRow): void {
    if (this.rowCount === this.#capacity) this.#grow();
    this.#vehicleIds.push(row.vehicleId);
    row.write(this.#draft, this.rowCount++);
  }

  finish(): Block<Own> {
    const { rowCount } = this;
    const columns =
      rowCount === this.#capacity
        ? this.#columns
        : this.#columns.map(({ buffer, byteOffset }) => new Float64Array(buffer, byteOffset, rowCount));
    return this.#codec.assemble(this.#vehicleIds, columns, (list) => this.#lists[list].values);
  }

  #grow(): void {
    const full = this.#columns;
    this.#capacity *= 4;
    this.#columns = takeColumns(full.length, this.#capacity);
    for (const [index, column] of full.entries()) this.#columns[index].set(column);
    this.#draft = { columns: this.#codec.name(this.#columns), lists: this.#lists };
  }
}

export function packRows<OwnRow extends Row>(
  record: RecordType<OwnRow>,
  rows: readonly OwnRow[],
): Uint8Array {
  const writer = new BlockWriter(record, rows.length);
  for (const row of rows) writer.add(row);
  return BlockCodec.of(record).pack(writer.finish());
}

/** Any number of rows, in blocks that are small enough for the log. */
export function packBlocks<OwnRow extends Row>(
  record: RecordType<OwnRow>,
  rows: readonly OwnRow[],
): Uint8Array[] {
  return Array.from({ length: Math.ceil(rows.length / ROWS_PER_BLOCK) }, (_, block) =>
    packRows(record, rows.slice(block * ROWS_PER_BLOCK, (block + 1) * ROWS_PER_BLOCK)),
  );
}

export function readRows<OwnRow extends Row>(
  record: RecordType<OwnRow>,
  packed: readonly Uint8Array[],
): OwnRow[] {
  return packed
    .map((bytes) => BlockCodec.of(record).unpack(bytes))
    .flatMap((block) =>
      Array.from({ length: block.rowCount }, (_, row) => new record.Row().read(block, row)),
    );
}

/** Gives back all of a writer's columns, given any one of them. Nothing may read them afterwards. */
export function recycleColumns({ buffer }: Float64Array): void {
  const values = new Float64Array(buffer);
  if (values.length > SPARE_LIMITS.mostLength) return;
  if (spares.push(values) > SPARE_LIMITS.count) spares.shift();
}

function takeColumns(count: number, capacity: number): Float64Array[] {
  const place = spares.findLastIndex((spare) => spare.length >= count * capacity);
  const { buffer } = place < 0 ? new Float64Array(count * capacity) : spares.splice(place, 1)[0];
  const columns: Float64Array[] = [];
  for (let index = 0; index < count; index++)
    columns.push(new Float64Array(buffer, index * capacity * Float64Array.BYTES_PER_ELEMENT, capacity));
  return columns;
}
