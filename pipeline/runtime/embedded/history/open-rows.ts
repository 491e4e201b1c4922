import { checkFormat } from '../../../../schemas/records/record.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import { Chains, NONE } from './chains.ts';
import { FORMAT_1_OPEN_VISITS } from './format-1.ts';
import { type FoundRow, OWNER, type RowSource, Rows, type TableRow, TIME, VEHICLE } from './rows.ts';
import type { Scan } from './scan.ts';
import { BLOCK_ROWS } from './segment-writer.ts';
import type { HistoryStorage } from './storage.ts';
import { BlockPacker, StoredBlock, type WrittenColumns } from './stored-block.ts';
import { ABSENT, type TableLayout } from './table-layout.ts';

/** With a million open rows, four share each chain. */
const IDENTITY_MASK = 2 ** 18 - 1;
/** The journal is written afresh once it has this many more rows than twice the slots. */
const SPARE_JOURNAL_ROWS = 10_000;
const TYPE_BITS = 5;

/**
 * The spans that are still open, such as visits under way. They lie in reusable slots in memory.
 * Each save adds the slots that changed to a journal, and reading the journal in order restores them.
 */
export class OpenRows {
  readonly #storage: HistoryStorage;
  readonly #layout: TableLayout;
  /** The layout's columns, and then the slot's own number. */
  readonly #written: WrittenColumns;
  readonly #slots: Rows;
  readonly #empty: TableRow;
  readonly #free: number[] = [];
  readonly #byVehicle = new Chains();
  readonly #byIdentity = new Chains();
  /** Each slot's owner and type in one number. A search runs through these far quicker than through whole rows. */
  readonly #groups: number[] = [];
  readonly #isChanged: boolean[] = [];
  #changed: number[] = [];
  #journalRows = 0;
  #mustRewrite = false;

  constructor(storage: HistoryStorage, layout: TableLayout) {
    const { numbers, texts, unknowns, record } = layout;
    this.#storage = storage;
    this.#layout = layout;
    this.#written = { ...layout.written, numbers: [...numbers, '#slot'], indexed: [] };
    this.#slots = new Rows(numbers.length + 1, texts.length);
    this.#empty = this.#slots.newRow();
    this.#empty.values.fill(Number.NaN);
    const row = this.#slots.newRow();
    const sql = 'SELECT columns, bytes FROM open_rows WHERE kind = ? ORDER BY id';
    for (const { columns, bytes } of storage.iterate<{ columns: string | null; bytes: Uint8Array }>(
      sql,
      record.name,
    )) {
      const written: WrittenColumns = columns === null ? FORMAT_1_OPEN_VISITS : JSON.parse(columns);
      checkFormat(written.format, 'The history');
      const block = StoredBlock.open(bytes, written, { ...this.#written, unknowns });
      for (let number = 0; number < block.rowCount; number++)
        this.#slots.set(block.value(number, numbers.length), row.read(block, number));
      this.#journalRows += block.rowCount;
    }
    for (let slot = 0; slot < this.#slots.rowCount; slot++) {
      this.#groups.push(NONE);
      this.#isChanged.push(false);
      if (Number.isNaN(this.#slots.value(slot, TIME))) this.#free.push(slot);
      else this.#link(slot);
    }
  }

  find(row: TableRow): FoundRow | undefined {
    const slots = this.#slots;
    let slot = this.#byIdentity.first(this.#identityKey(row.values, 0));
    while (slot !== NONE && !this.#layout.isSameRecord(row, slots, slot)) slot = this.#byIdentity.next(slot);
    return slot === NONE ? undefined : { source: slots, row: slot, remove: () => this.#release(slot) };
  }

  add(row: TableRow): void {
    this.#link(this.#fill(this.#free.pop() ?? this.#slots.rowCount, row));
  }

  /** Removes those of a vehicle's rows, or of all rows, that `takes` agrees to. */
  erase(vehicle: number | undefined, takes: (source: RowSource, row: number) => boolean): void {
    const slots =
      vehicle === undefined
        ? this.#groups.flatMap((group, slot) => (group === NONE ? [] : slot))
        : this.#byVehicle.all(vehicle);
    for (const slot of slots) if (takes(this.#slots, slot)) this.#release(slot);
    this.forgetJournal();
  }

  /** Has the next save write the journal afresh. Until then it holds copies of rows that are no longer open. */
  forgetJournal(): void {
    this.#mustRewrite = true;
  }

  scan(scan: Scan): void {
    const choiceOf = (wanted: number): number[] | undefined =>
      scan.filter.choices.find(({ column }) => column === wanted)?.values;
    const vehicles = choiceOf(VEHICLE);
    if (vehicles) {
      for (const slot of vehicles.flatMap((vehicle) => this.#byVehicle.all(vehicle)))
        scan.offer(this.#slots, slot);
      return;
    }
    const owner = choiceOf(OWNER)?.[0];
    const typeBits = choiceOf(this.#layout.type)?.reduce((bits, type) => bits | (1 << type), 0) ?? ~0;
    const groups = this.#groups;
    for (let slot = 0; slot < groups.length; slot++) {
      const group = groups[slot];
      if (group === NONE || (typeBits & (1 << (group & (2 ** TYPE_BITS - 1)))) === 0) continue;
      if (owner === undefined || group >> TYPE_BITS === owner) scan.offer(this.#slots, slot);
    }
  }

  save(): void {
    const { rowCount } = this.#slots;
    const isRewrite = this.#mustRewrite || this.#journalRows > 2 * rowCount + SPARE_JOURNAL_ROWS;
    const slots = isRewrite ? rowNumbers(rowCount) : Uint32Array.from(this.#changed);
    const packer = new BlockPacker(this.#layout.scales);
    const { name } = this.#layout.record;
    const columns = JSON.stringify(this.#written);
    if (isRewrite) this.#storage.run('DELETE FROM open_rows WHERE kind = ?', name);
    for (let start = 0; start < slots.length; start += BLOCK_ROWS) {
      const bytes = packer.pack(this.#slots, slots.subarray(start, start + BLOCK_ROWS));
      this.#storage.run(
        'INSERT INTO open_rows (kind, columns, bytes) VALUES (?, ?, ?)',
        name,
        columns,
        bytes,
      );
    }
    this.#storage.afterCommit(() => {
      this.#journalRows = slots.length + (isRewrite ? 0 : this.#journalRows);
      for (const slot of this.#changed) this.#isChanged[slot] = false;
      this.#changed = [];
      this.#mustRewrite = false;
    });
  }

  #fill(slot: number, row: TableRow): number {
    this.#slots.set(slot, row);
    this.#slots.values[(slot + 1) * this.#slots.width - 1] = slot;
    if (!this.#isChanged[slot]) this.#changed.push(slot);
    this.#isChanged[slot] = true;
    return slot;
  }

  #link(slot: number): void {
    const slots = this.#slots;
    const { type } = this.#layout;
    this.#byVehicle.add(slots.value(slot, VEHICLE) | 0, slot);
    this.#byIdentity.add(this.#identityKey(slots.values, slot * slots.width), slot);
    this.#groups[slot] =
      (slots.value(slot, OWNER) << TYPE_BITS) | (type === ABSENT ? 0 : slots.value(slot, type));
  }

  #release(slot: number): void {
    const slots = this.#slots;
    this.#byVehicle.remove(slots.value(slot, VEHICLE) | 0, slot);
    this.#byIdentity.remove(this.#identityKey(slots.values, slot * slots.width), slot);
    this.#groups[slot] = NONE;
    this.#free.push(this.#fill(slot, this.#empty));
  }

  #identityKey(values: Float64Array, start: number): number {
    return this.#layout.identityHash(values, start) & IDENTITY_MASK;
  }
}
