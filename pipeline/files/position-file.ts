import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { PositionReader, type PositionReaderOptions } from '../positions/position-reader.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { LOOKS_SWAPPED } from '../text/coordinates.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { POSITION_LAYOUTS } from '../text/layouts/positions.ts';
import { AMBIGUOUS_DATE, type DateOrder, dateOrderOf } from '../text/spelled-time.ts';
import { type Batch, FILE_LIMITS } from './batch.ts';
import { idCell } from './cells.ts';
import type { InputFile } from './input-file.ts';
import { isLikelyName } from './likely-names.ts';
import { type ColumnOptions, PositionColumns, withUnits } from './position-columns.ts';
import { PositionPile } from './position-pile.ts';
import { readBatches } from './read-batches.ts';
import { ReadingNotes } from './reading-notes.ts';
import { SetAside } from './set-aside.ts';
import { speedsNote } from './speed-check.ts';

export interface PositionFileOptions extends PositionReaderOptions, ColumnOptions {
  keepsAttributes: boolean;
  /** The vehicle of a track file such as GPX, which names none, unless `defaultVehicleId` or the mapping does. */
  fileName: string;
}

export interface PositionFile {
  /** Positions and signs of life, in time order. */
  positions: PositionBlock;
  signsOfLife: number;
  rejected: SetAside;
  /** What the user should know of how the file was read, a sentence or two each. */
  notes: string[];
}

/** More than this share of rows with swapped axes is no accident, and the rest are then misplaced too. */
const SWAPPED_SHARE = 0.25;
const LAYOUT_MARKS = new Set(POSITION_LAYOUTS.flatMap(({ marks }) => marks.map(plainName)));

/** Reads a whole file, so that an ambiguity anywhere in it is met before any of it is used. */
export async function readPositionFile(
  input: InputFile,
  options: PositionFileOptions,
): Promise<PositionFile> {
  const file = new PositionFileReader(options);
  const warnings: string[] = [];
  const warn = (sentence: string): void => void warnings.push(sentence);
  const batches = readBatches(input, { content: 'positions', isKnownName, mapping: options.mapping, warn });
  for await (const batch of batches) file.read(batch);
  return file.finish(warnings);
}

class PositionFileReader {
  readonly #options: PositionFileOptions;
  readonly #pile = new PositionPile();
  readonly #rejected = new SetAside();
  readonly #swapped = new SetAside();
  readonly #notes = new ReadingNotes();
  #signsOfLife = 0;
  #columns: PositionColumns | undefined;
  /** Rows with dates such as 03/04/2026 wait for a later one to show whether day or month comes first. */
  readonly #held: Batch[] = [];
  #heldRows = 0;

  constructor(options: PositionFileOptions) {
    const { onPlan, onUnread, onUnsigned } = this.#notes;
    this.#options = { ...options, onPlan, onUnread, onUnsigned };
  }

  read(batch: Batch): void {
    const options = this.#options;
    if (batch.isTrack) options.defaultVehicleId ??= options.fileName;
    if (batch.header) {
      for (const record of batch.records) if (Array.isArray(record)) trimCells(record);
      this.#columns ??= columnsOf(batch, batch.header, options);
    }
    this.#held.push(batch);
    if (this.#columns && !options.dateOrder) {
      const proven = provenDateOrder(batch.records, this.#columns);
      if (proven && proven !== 'unproven') options.dateOrder = proven;
      else if (proven === 'unproven' || this.#heldRows > 0) {
        this.#heldRows += batch.records.length;
        if (this.#heldRows < FILE_LIMITS.rowsToProveDateOrder) return;
      }
    }
    this.#release();
  }

  #release(): void {
    this.#heldRows = 0;
    for (const batch of this.#held.splice(0)) this.#take(batch);
  }

  #take(batch: Batch): void {
    const options = this.#options;
    const columns = this.#columns;
    // Among positions that have times, one given the present time would make all the others late.
    const isTimed = options.needsTimes || columns?.hasTimes || batch.isTrack;
    const envelope = { timeMs: isTimed ? Number.NaN : undefined };
    const reader = new PositionReader(options, batch.records.length);
    for (const record of batch.records) {
      if (columns && Array.isArray(record)) reader.addRow(columns.plan, record, idCell, envelope);
      else reader.add(record, envelope);
    }
    this.#pile.add(reader.finish());
    this.#signsOfLife += reader.signsOfLife;
    for (const { index, reason } of reader.rejected)
      this.#reject(`${batch.unit} ${batch.numbers[index]}`, reason);
  }

  finish(warnings: string[]): PositionFile {
    this.#release();
    const { rowCount } = this.#pile;
    if (this.#swapped.count > 1 && this.#swapped.count > rowCount * SWAPPED_SHARE) {
      throw this.#swapped.refusal('many of its positions are out of range:');
    }
    if (rowCount === 0) {
      throw this.#rejected.count > 0
        ? this.#noneRead()
        : new Refusal('invalid', 'the file holds no positions');
    }
    const positions = this.#pile.inTimeOrder();
    const notes = [
      ...warnings,
      ...(this.#columns?.notes ?? []),
      ...this.#notes.sentences(this.#options.speedUnit),
      ...speedsNote(positions),
    ];
    return { positions, signsOfLife: this.#signsOfLife, rejected: this.#rejected, notes };
  }

  #reject(where: string, reason: string): void {
    if (reason.includes(AMBIGUOUS_DATE)) {
      const ambiguous = new SetAside();
      ambiguous.add(where, reason);
      throw ambiguous.refusal('its dates are ambiguous:');
    }
    if (reason.includes(LOOKS_SWAPPED)) this.#swapped.add(where, reason);
    this.#rejected.add(where, reason);
    if (this.#rejected.count > LIMITS.positionsPerRequest && this.#pile.rowCount === 0)
      throw this.#noneRead();
  }

  #noneRead(): Refusal {
    const mend = 'If its fields go by other names, say which is which with --mapping.';
    const lacksFields = this.#rejected.examples[0].endsWith('is missing');
    return this.#rejected.refusal('none of its positions can be read:', lacksFields ? mend : '');
  }
}

/** Takes a row of units, if there is one, out of the batch. */
function columnsOf({ records, numbers }: Batch, header: string[], options: ColumnOptions): PositionColumns {
  const named = Array.isArray(records[0]) ? withUnits(header, records[0]) : undefined;
  if (named) for (const list of [records, numbers]) list.shift();
  return new PositionColumns(named ?? header, records.filter(Array.isArray), options);
}

function trimCells(cells: string[]): void {
  for (let column = 0; column < cells.length; column++) cells[column] = cells[column].trim();
}

/** One date such as 31/01/2026 settles the order for all. Undefined if the dates are not of that kind. */
function provenDateOrder(records: unknown[], columns: PositionColumns): DateOrder | 'unproven' | undefined {
  let isUnproven = false;
  for (const record of records) {
    if (!Array.isArray(record)) continue;
    const time = String(columns.timeOf(record) ?? '');
    if (/^\d{4}/.test(time)) return undefined;
    const order = dateOrderOf(time);
    if (order) return order;
    isUnproven ||= /^\d\d?[-/]\d/.test(time);
  }
  return isUnproven ? 'unproven' : undefined;
}

function isKnownName(name: string): boolean {
  return spellingOf(name).field !== FIELD.other || LAYOUT_MARKS.has(plainName(name)) || isLikelyName(name);
}
