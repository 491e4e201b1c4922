import { type Block, listOf, type Row } from '../../../../schemas/records/columns.ts';
import type { Profile } from '../../../../schemas/records/profile.ts';
import { hashText } from '../../../collections/text-hash.ts';
import { BlockCodec } from '../../../stream/blocks/codec.ts';
import { LATITUDE, LONGITUDE, OWNER, type RowSource, TAGS, TableRow, TIME, VEHICLE } from './rows.ts';
import type { Subjects } from './subjects.ts';
import { ABSENT, FIRST_COLUMNS, type TableLayout } from './table-layout.ts';

const FENCE_HASH_MASK = 2 ** 24 - 1;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Turns the rows of a record's blocks into rows of its table, and back. */
export class RowConverter {
  readonly #layout: TableLayout;
  readonly #subjects: Subjects;
  readonly #lists: string[];
  /** The numbers that are kept only in rows with a flag. */
  readonly #flagged: { column: number; flag: number }[];
  readonly #tableRow: TableRow;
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
    this.#row = new record.Row();
    const columns = codec.names.map((name) =>
      numbers.includes(name)
        ? this.#tableRow.values.subarray(numbers.indexOf(name))
        : Float64Array.of(record.columns[name].unknown),
    );
    this.#block = codec.assemble([''], columns, () => undefined);
  }

  /** Passes on each of a block's rows, with its number in the block. */
  eachRow(block: Block, take: (row: TableRow, number: number) => void): void {
    const { numbers, texts: textNames, fenceHash, fenceText } = this.#layout;
    const { vehicles } = this.#subjects;
    const flagged = this.#flagged;
    const { vehicleIds, columns } = block;
    const { timeMs, latitude, longitude, profileNumber } = columns;
    const profiles = listOf<Profile>(block, 'profiles').map((profile) =>
      this.#subjects.numberProfile(profile),
    );
    const copied = numbers.slice(FIRST_COLUMNS.length).flatMap((name) => columns[name] ?? []);
    const textColumns = textNames.map((name) => columns[name]);
    const lists = this.#lists.map((list) => listOf(block, list));
    const fenceHashes = fenceText === ABSENT ? undefined : lists[fenceText].map(hashFenceLabel);
    const { values, texts } = this.#tableRow;
    for (let row = 0; row < block.rowCount; row++) {
      const profile = profiles[profileNumber[row]];
      values[TIME] = timeMs[row];
      values[VEHICLE] = vehicles.numberOf(vehicleIds[row]);
      values[LATITUDE] = latitude[row];
      values[LONGITUDE] = longitude[row];
      values[OWNER] = profile.owner;
      values[TAGS] = profile.tags;
      for (let index = 0; index < copied.length; index++) values[TAGS + 1 + index] = copied[index][row];
      for (let index = 0; index < flagged.length; index++)
        if (values[flagged[index].flag] !== 1) values[flagged[index].column] = Number.NaN;
      for (let index = 0; index < texts.length; index++) texts[index] = lists[index][textColumns[index][row]];
      if (fenceHashes) values[fenceHash] = fenceHashes[textColumns[fenceText][row]];
      take(this.#tableRow, row);
    }
  }

  /** The record's own row, which the next call refills. */
  read(source: RowSource, number: number): Row {
    const { texts } = this.#tableRow.read(source, number);
    const block = this.#block;
    block.vehicleIds[0] = this.#subjects.vehicleOf(source, number);
    listOf<Profile>(block, 'profiles')[0] = this.#subjects.profileOf(source, number);
    for (let index = 0; index < texts.length; index++) listOf(block, this.#lists[index])[0] = texts[index];
    return this.#row.read(block, 0);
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
