import { type Block, listOf, type Row } from '../../../../schemas/records/columns.ts';
import type { Profile } from '../../../../schemas/records/profile.ts';
import { hashText } from '../../../collections/text-hash.ts';
import { BlockCodec } from '../../../stream/blocks/codec.ts';
import { isUniform } from '../../../stream/blocks/uniform.ts';
import { OWNER, type RowSource, TAGS, TableRow, VEHICLE } from './rows.ts';
import type { NumberedProfile, Subjects } from './subjects.ts';
import { ABSENT, type TableLayout } from './table-layout.ts';

const FENCE_HASH_MASK = 2 ** 24 - 1;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** A block of any record, in one shape, so that the loop over its rows is compiled once. */
interface BlockSource {
  vehicleIds: string[];
  profileNumbers: Float64Array;
  profiles: NumberedProfile[];
  varying: { column: number; values: Float64Array }[];
  textColumns: Float64Array[];
  lists: string[][];
  fenceHashes: Int32Array | undefined;
}

/** Turns the rows of a record's blocks into rows of its table, and back. */
export class RowConverter {
  readonly #layout: TableLayout;
  readonly #subjects: Subjects;
  readonly #lists: string[];
  /** The numbers that are kept only in rows with a flag. */
  readonly #flagged: { column: number; flag: number }[];
  readonly #tableRow: TableRow;
  readonly #readRow: TableRow;
  readonly #row: Row;
  /** A block of one row, which `#row` reads. Its columns are the table's numbers, as far as those go. */
  readonly #block: Block;

  constructor(layout: TableLayout, subjects: Subjects) {
    const { record, numbers, texts } = layout;
    const codec = BlockCodec.of(record);
    this.#layout = layout;
    this.#subjects = subjects;
    this.#lists = texts.map((name) => record.columns[name].list as string);
    this.#flagged = numbers.flatMap((name, column) => {
      const flag = record.columns[name]?.stored;
      return flag ? { column, flag: numbers.indexOf(flag) } : [];
    });
    this.#tableRow = new TableRow(numbers.length, texts.length);
    this.#readRow = new TableRow(numbers.length, texts.length);
    this.#row = new record.Row();
    const columns = codec.names.map((name) =>
      numbers.includes(name)
        ? this.#readRow.values.subarray(numbers.indexOf(name))
        : Float64Array.of(record.columns[name].unknown),
    );
    this.#block = codec.assemble([''], columns, () => undefined);
  }

  /** Passes on each of a block's rows, with its number in the block. */
  eachRow(block: Block, take: (row: TableRow, number: number) => void): void {
    const source = this.#sourceOf(block);
    for (let row = 0; row < source.vehicleIds.length; row++) take(this.#fill(source, row), row);
  }

  /** The record's own row, which the next call refills. */
  read(source: RowSource, number: number): Row {
    const { texts } = this.#readRow.read(source, number);
    const block = this.#block;
    block.vehicleIds[0] = this.#subjects.vehicleOf(source, number);
    listOf<Profile>(block, 'profiles')[0] = this.#subjects.profileOf(source, number);
    for (let index = 0; index < texts.length; index++) listOf(block, this.#lists[index])[0] = texts[index];
    return this.#row.read(block, 0);
  }

  #sourceOf(block: Block): BlockSource {
    const { numbers, texts, fenceText } = this.#layout;
    const { vehicleIds, columns } = block;
    const lists = Array.from(this.#lists, (list) => listOf(block, list));
    const copied = numbers.flatMap((name, column) =>
      columns[name] ? { column, values: columns[name] } : [],
    );
    // Most columns hold one value, which the row can keep from one call to the next.
    for (const { column, values } of copied) this.#tableRow.values[column] = values[0];
    const isFlagged = (column: number): boolean => this.#flagged.some((each) => each.column === column);
    return {
      vehicleIds,
      profileNumbers: columns.profileNumber,
      profiles: Array.from(listOf<Profile>(block, 'profiles'), (each) => this.#subjects.numberProfile(each)),
      varying: copied.filter(({ column, values }) => isFlagged(column) || !isUniform(values)),
      textColumns: Array.from(texts, (name) => columns[name]),
      lists,
      fenceHashes: fenceText === ABSENT ? undefined : Int32Array.from(lists[fenceText], hashFenceLabel),
    };
  }

  #fill(source: BlockSource, row: number): TableRow {
    const { varying, lists, textColumns, fenceHashes } = source;
    const { values, texts } = this.#tableRow;
    const profile = source.profiles[source.profileNumbers[row]];
    values[VEHICLE] = this.#subjects.vehicles.numberOf(source.vehicleIds[row]);
    values[OWNER] = profile.owner;
    values[TAGS] = profile.tags;
    for (const { column, values: given } of varying) values[column] = given[row];
    for (const { column, flag } of this.#flagged) if (values[flag] !== 1) values[column] = Number.NaN;
    for (let index = 0; index < texts.length; index++) texts[index] = lists[index][textColumns[index][row]];
    if (fenceHashes) values[this.#layout.fenceHash] = fenceHashes[textColumns[this.#layout.fenceText][row]];
    return this.#tableRow;
  }
}

export function hashFenceId(fenceId: string): number {
  return hashText(JSON.stringify(fenceId)) & FENCE_HASH_MASK;
}

/** The same hash from a label, which starts `["owner","id"`. Parsing the label would cost as much as storing the row. */
function hashFenceLabel(label: string): number {
  const start = endOfString(label, 1) + 1;
  return hashText(label, start, endOfString(label, start)) & FENCE_HASH_MASK;
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json.charCodeAt(at) !== QUOTE) at += json.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at + 1;
}
