import { type Block, type Columns, listOf } from '../../../schemas/records/columns.ts';
import { checkFormat, RECORD_FORMAT, type RecordType } from '../../../schemas/records/record.ts';
import { FORMAT_1_COLUMNS } from './format-1.ts';
import { constantColumn, kindOf, pack, unpack } from './packing.ts';

/** A packed block's JSON. Each of the block's lists is a further property. */
interface Header {
  /** These three are absent in format 1. */
  format?: number;
  record?: string;
  /** The columns' names, with spaces between. */
  columns?: string;
  /** 0 stands for the id before it, as a busy worker passes each vehicle's rows on together. */
  vehicleIds: (string | 0)[];
  [list: string]: unknown;
}

/** Packs the blocks of one record for the log, and unpacks them whichever columns they were written with. */
export class BlockCodec<Own extends Columns = Columns> {
  static readonly #codecs = new WeakMap<RecordType, BlockCodec>();

  static of<Own extends Columns = Columns>(record: RecordType): BlockCodec<Own> {
    if (!BlockCodec.#codecs.has(record)) BlockCodec.#codecs.set(record, new BlockCodec(record));
    return BlockCodec.#codecs.get(record) as BlockCodec<Own>;
  }

  readonly names: string[];
  readonly lists: { list: string; blank: unknown }[];
  readonly #record: RecordType;
  readonly #joinedNames: string;
  readonly #unfilled: object;

  private constructor(record: RecordType) {
    this.#record = record;
    this.names = Object.keys(record.columns);
    this.#joinedNames = this.names.join(' ');
    this.lists = Object.values(record.columns).flatMap(({ list, blank }) => (list ? { list, blank } : []));
    this.#unfilled = Object.fromEntries(this.names.map((name) => [name, new Float64Array(0)]));
  }

  pack(block: Block): Uint8Array {
    const { name } = this.#record;
    const vehicleIds = toRuns(block.vehicleIds);
    const header: Header = { format: RECORD_FORMAT, record: name, columns: this.#joinedNames, vehicleIds };
    for (const { list } of this.lists) header[list] = listOf(block, list);
    const columns = this.names.map((column) => block.columns[column]);
    return pack(name === 'positions' || name === 'alerts' ? name : 'rows', header, block.rowCount, columns);
  }

  /** The block shares memory with `packed` and with other blocks, so never write to it. */
  unpack(packed: Uint8Array): Block<Own> {
    const { header, rowCount, columns } = unpack<Header>(packed);
    const { name, columns: declared } = this.#record;
    checkFormat(header.format ?? 1, `A block of ${name}`);
    const written = header.columns ?? FORMAT_1_COLUMNS[name];
    const names = written === this.#joinedNames ? undefined : written.split(' ');
    return this.assemble(
      fromRuns(header.vehicleIds),
      names
        ? this.names.map(
            (own) => columns[names.indexOf(own)] ?? constantColumn(declared[own].unknown, rowCount),
          )
        : columns,
      (list) => header[list],
    );
  }

  /** Makes a block of columns that are in the declared order. */
  assemble(vehicleIds: string[], columns: Float64Array[], entriesOf: (list: string) => unknown): Block<Own> {
    const block: Record<string, unknown> = {
      rowCount: vehicleIds.length,
      vehicleIds,
      columns: this.name(columns),
    };
    for (const { list, blank } of this.lists) block[list] = entriesOf(list) ?? [blank];
    return block as Block<Own>;
  }

  name(columns: Float64Array[]): Record<keyof Own, Float64Array> {
    // An object that gains many properties one by one becomes a slow hash table. A copy has them all at once.
    const named: Record<string, Float64Array> = { ...this.#unfilled };
    for (let index = 0; index < columns.length; index++) named[this.names[index]] = columns[index];
    return named as Record<keyof Own, Float64Array>;
  }
}

/** The name of the record whose rows a message holds, if it holds any. */
export function recordNameOf(packed: Uint8Array): string | undefined {
  const kind = kindOf(packed);
  if (kind === 'rows') return unpack<Header>(packed).header.record;
  return kind === 'positions' || kind === 'alerts' ? kind : undefined;
}

function toRuns(ids: readonly string[]): Header['vehicleIds'] {
  return ids.map((id, row) => (row > 0 && id === ids[row - 1] ? 0 : id));
}

function fromRuns(runs: Header['vehicleIds']): string[] {
  for (let row = 1; row < runs.length; row++) if (runs[row] === 0) runs[row] = runs[row - 1];
  return runs as string[];
}
