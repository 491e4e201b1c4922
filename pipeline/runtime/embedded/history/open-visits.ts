import { rowNumbers } from '../../../collections/row-numbers.ts';
import { Block, BlockPacker } from './block.ts';
import { Chains, NONE } from './chains.ts';
import { identityHash, isSameRow, TYPE, VISITS } from './layouts.ts';
import { OWNER, Row, type RowSource, Rows, TIME, VEHICLE } from './rows.ts';
import type { Search } from './search.ts';
import { BLOCK_ROWS } from './segment-writer.ts';
import type { HistoryStorage } from './storage.ts';

/** One more column than a visit has: the slot that a row of the journal belongs in. */
const SLOT = VISITS.scales.length;
const SCALES = [...VISITS.scales, 1];
/** A million open visits make chains of four. */
const IDENTITY_MASK = 2 ** 18 - 1;
/** The journal is written afresh once it has this many more rows than twice the open visits. */
const SPARE_JOURNAL_ROWS = 10_000;
const EMPTY = new Row(SLOT);
EMPTY.values.fill(Number.NaN);

/** The visits under way, in reusable slots in memory. Each save adds the slots that changed to a journal. */
export class OpenVisits {
  readonly #storage: HistoryStorage;
  readonly #slots = new Rows(SLOT + 1);
  readonly #free: number[] = [];
  readonly #byVehicle = new Chains();
  readonly #byIdentity = new Chains();
  /** Each slot's owner and type (enter or breach: two bits), which a search can run through far quicker than whole rows. */
  readonly #groups: number[] = [];
  readonly #isChanged: boolean[] = [];
  #changed: number[] = [];
  #journalRows = 0;
  #mustRewrite = false;

  constructor(storage: HistoryStorage) {
    this.#storage = storage;
    const row = new Row(SLOT + 1);
    for (const { bytes } of storage.iterate<{ bytes: Uint8Array }>(
      'SELECT bytes FROM open_visits ORDER BY id',
    )) {
      const block = new Block(bytes);
      for (let number = 0; number < block.rowCount; number++)
        this.#slots.set(block.value(number, SLOT), row.read(block, number));
      this.#journalRows += block.rowCount;
    }
    for (let slot = 0; slot < this.#slots.rowCount; slot++) {
      this.#groups.push(NONE);
      this.#isChanged.push(false);
      if (Number.isNaN(this.#slots.value(slot, TIME))) this.#free.push(slot);
      else this.#link(slot, row.read(this.#slots, slot));
    }
  }

  holds(visit: Row): boolean {
    return this.#find(visit) !== NONE;
  }

  open(visit: Row): void {
    this.#link(this.#fill(this.#free.pop() ?? this.#slots.rowCount, visit), visit);
  }

  /** Says whether the visit was open. */
  close(visit: Row): boolean {
    const slot = this.#find(visit);
    if (slot !== NONE) this.#release(slot, visit);
    return slot !== NONE;
  }

  /** The next save also clears the journal of what the vehicle left in it. */
  erase(vehicle: number, isErased: (source: RowSource, row: number) => boolean): void {
    for (const slot of this.#byVehicle.all(vehicle)) {
      if (!isErased(this.#slots, slot)) continue;
      this.#release(slot, new Row(SLOT).read(this.#slots, slot));
      this.forgetJournal();
    }
  }

  forgetJournal(): void {
    this.#mustRewrite = true;
  }

  search(search: Search): void {
    const choiceOf = (wanted: number): number[] | undefined =>
      search.filter.choices.find(({ column }) => column === wanted)?.values;
    const vehicles = choiceOf(VEHICLE);
    if (vehicles) {
      for (const slot of vehicles.flatMap((vehicle) => this.#byVehicle.all(vehicle)))
        search.offer(this.#slots, slot);
      return;
    }
    const owner = choiceOf(OWNER)?.[0];
    const typeBits = choiceOf(TYPE)?.reduce((bits, type) => bits | (1 << type), 0) ?? ~0;
    const groups = this.#groups;
    for (let slot = 0; slot < groups.length; slot++) {
      const group = groups[slot];
      if (group === NONE || (typeBits & (1 << (group & 3))) === 0) continue;
      if (owner === undefined || group >> 2 === owner) search.offer(this.#slots, slot);
    }
  }

  save(): void {
    const { rowCount } = this.#slots;
    const isRewrite = this.#mustRewrite || this.#journalRows > 2 * rowCount + SPARE_JOURNAL_ROWS;
    const slots = isRewrite ? rowNumbers(rowCount) : Uint32Array.from(this.#changed);
    const packer = new BlockPacker(SCALES);
    if (isRewrite) this.#storage.run('DELETE FROM open_visits');
    for (let start = 0; start < slots.length; start += BLOCK_ROWS) {
      const bytes = packer.pack(this.#slots, slots.subarray(start, start + BLOCK_ROWS));
      this.#storage.run('INSERT INTO open_visits (bytes) VALUES (?)', bytes);
    }
    this.#storage.afterCommit(() => {
      this.#journalRows = slots.length + (isRewrite ? 0 : this.#journalRows);
      for (const slot of this.#changed) this.#isChanged[slot] = false;
      this.#changed = [];
      this.#mustRewrite = false;
    });
  }

  #find(visit: Row): number {
    let slot = this.#byIdentity.first(identityKey(visit));
    while (slot !== NONE && !isSameRow(VISITS, visit, this.#slots, slot)) slot = this.#byIdentity.next(slot);
    return slot;
  }

  #fill(slot: number, row: Row): number {
    this.#slots.set(slot, row);
    this.#slots.values[slot * this.#slots.width + SLOT] = slot;
    if (!this.#isChanged[slot]) this.#changed.push(slot);
    this.#isChanged[slot] = true;
    return slot;
  }

  #link(slot: number, visit: Row): void {
    this.#byVehicle.add(visit.values[VEHICLE] | 0, slot);
    this.#byIdentity.add(identityKey(visit), slot);
    this.#groups[slot] = (visit.values[OWNER] << 2) | visit.values[TYPE];
  }

  #release(slot: number, visit: Row): void {
    this.#byVehicle.remove(visit.values[VEHICLE] | 0, slot);
    this.#byIdentity.remove(identityKey(visit), slot);
    this.#groups[slot] = NONE;
    this.#free.push(this.#fill(slot, EMPTY));
  }
}

function identityKey(visit: Row): number {
  return identityHash(VISITS, visit.values) & IDENTITY_MASK;
}
