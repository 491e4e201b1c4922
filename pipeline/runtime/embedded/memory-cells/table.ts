import { IdNumbers } from '../../../collections/id-numbers.ts';
import type { PositionBlock } from '../../../stream/blocks/position-block.ts';
import { type Entries, EntriesWriter, startAt } from '../../../stream/entries.ts';
import { type LastPosition, supersedes } from '../../../vehicles/last-position.ts';
import { AttributeMerger, type Gathered } from './attributes.ts';

// A row is four doubles and four integers side by side, so that a position touches one stretch of memory.
// It is saved as it lies, followed by the attributes' JSON.
const ROW_BYTES = 48;
const DOUBLES = ROW_BYTES / 8;
const INTEGERS = ROW_BYTES / 4;
const [LATITUDE, LONGITUDE, TIME, RECEIVED_AT] = [0, 1, 2, 3];
const [SPEED, HEADING, ACCURACY, TIE] = [8, 9, 10, 11];
const UNKNOWN = -1;
const MAX_HUNDREDTHS = 2 ** 31 - 1;

const [UNSAVED, MOVED] = [1, 2];
const FIRST_CAPACITY = 1024;
const CHUNK_VEHICLES = 4096;

/** Each vehicle's last position, in a numbered slot that it keeps until it is removed. */
export class VehicleTable {
  readonly slots = new IdNumbers();
  /** '' for a free slot. */
  readonly ids = this.slots.ids;
  readonly gathered: (Gathered | undefined)[] = [];
  warmedSum = 0;
  doubles = new Float64Array(FIRST_CAPACITY * DOUBLES);
  #integers = new Int32Array(this.doubles.buffer);
  #flags = new Uint8Array(FIRST_CAPACITY);
  readonly #moved: number[] = [];
  #unsavedRemovals: string[] = [];
  readonly #merger = new AttributeMerger();
  readonly #onArrival: (vehicleId: string) => void;

  constructor(onArrival: (vehicleId: string) => void) {
    this.#onArrival = onArrival;
  }

  latitude(slot: number): number {
    return this.doubles[slot * DOUBLES + LATITUDE];
  }

  longitude(slot: number): number {
    return this.doubles[slot * DOUBLES + LONGITUDE];
  }

  timeMs(slot: number): number {
    return this.doubles[slot * DOUBLES + TIME];
  }

  receivedAtMs(slot: number): number {
    return this.doubles[slot * DOUBLES + RECEIVED_AT];
  }

  /**
   * Brings slots into the processor's cache. In a loop this short their misses overlap, where a search would
   * wait for each in turn. The sum is kept only so that the compiler cannot drop the reads.
   */
  warmRows(slots: readonly number[]): void {
    const integers = this.#integers;
    let sum = 0;
    for (const slot of slots)
      sum ^= integers[slot * INTEGERS] ^ integers[slot * INTEGERS + TIE] ^ this.ids[slot].length;
    this.warmedSum = sum;
  }

  warmAttributes(slots: readonly number[]): void {
    let sum = 0;
    for (const slot of slots) sum += Number(this.gathered[slot] === undefined);
    this.warmedSum = sum;
  }

  lastPosition(slot: number): LastPosition {
    const at = slot * INTEGERS;
    return {
      vehicleId: this.ids[slot],
      latitude: this.latitude(slot),
      longitude: this.longitude(slot),
      timeMs: this.timeMs(slot),
      receivedAtMs: this.receivedAtMs(slot),
      speedKmh: fromHundredths(this.#integers[at + SPEED]),
      heading: fromHundredths(this.#integers[at + HEADING]),
      accuracyMeters: fromHundredths(this.#integers[at + ACCURACY]),
      attributes: this.gathered[slot]?.values,
    };
  }

  place({ rowCount, vehicleIds, attributes, columns }: PositionBlock): void {
    const { timeMs, receivedAtMs, tie, late, latitude, longitude, attributesNumber } = columns;
    let slot = UNKNOWN;
    let slotId = '';
    for (let row = 0; row < rowCount; row++) {
      if (late[row] === 1) continue;
      const known: number | undefined = vehicleIds[row] === slotId ? slot : this.slots.find(vehicleIds[row]);
      slotId = vehicleIds[row];
      slot = known ?? this.#add(slotId);
      const { doubles } = this;
      const integers = this.#integers;
      const double = slot * DOUBLES;
      const integer = slot * INTEGERS;
      const heldTimeMs = doubles[double + TIME];
      const heldReceivedAtMs = doubles[double + RECEIVED_AT];
      if (
        known !== undefined &&
        !supersedes(
          timeMs[row],
          receivedAtMs[row],
          tie[row],
          heldTimeMs,
          heldReceivedAtMs,
          integers[integer + TIE],
        )
      ) {
        continue;
      }
      doubles[double + LATITUDE] = latitude[row];
      doubles[double + LONGITUDE] = longitude[row];
      doubles[double + TIME] = timeMs[row];
      doubles[double + RECEIVED_AT] = receivedAtMs[row];
      integers[integer + SPEED] = toHundredths(columns.speedKmh[row]);
      integers[integer + HEADING] = toHundredths(columns.heading[row]);
      integers[integer + ACCURACY] = toHundredths(columns.accuracyMeters[row]);
      integers[integer + TIE] = tie[row];
      this.#mark(slot, UNSAVED | MOVED);
      const change = attributes[attributesNumber[row]];
      if (change !== '' && change !== this.gathered[slot]?.lastChange) {
        this.gathered[slot] = this.#merger.merge(this.gathered[slot], change);
      }
    }
  }

  remove(vehicleId: string): void {
    if (this.#release(vehicleId)) this.#unsavedRemovals.push(vehicleId);
  }

  /** How many slots have been filled, moved or freed and not yet taken. */
  get movedCount(): number {
    return this.#moved.length;
  }

  takeMoved(): number {
    const slot = this.#moved.pop() as number;
    this.#flags[slot] &= ~MOVED;
    return slot;
  }

  restore({ keys, ends, bytes }: Entries): void {
    const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    for (const [index, vehicleId] of keys.entries()) {
      const start = startAt(ends, index);
      if (start === ends[index]) {
        this.#release(vehicleId);
        continue;
      }
      const slot = this.slots.find(vehicleId) ?? this.#add(vehicleId);
      for (let at = 0; at < INTEGERS; at++)
        this.#integers[slot * INTEGERS + at] = view.getInt32(start + 4 * at, true);
      const textStart = start + ROW_BYTES;
      this.gathered[slot] =
        textStart === ends[index]
          ? undefined
          : this.#merger.merge(undefined, source.toString('utf8', textStart, ends[index]));
      this.#mark(slot, MOVED);
    }
  }

  /** Each chunk is read when it is asked for: what changes after that is in the next call's. */
  *takeChanges(): Iterable<Entries> {
    const removals = this.#unsavedRemovals.filter((vehicleId) => this.slots.find(vehicleId) === undefined);
    this.#unsavedRemovals = [];
    if (removals.length > 0) yield { keys: removals, ends: removals.map(() => 0), bytes: new Uint8Array() };
    for (let slot = 0; slot < this.ids.length; ) {
      const chunk: number[] = [];
      for (; slot < this.ids.length && chunk.length < CHUNK_VEHICLES; slot++) {
        if (this.#flags[slot] & UNSAVED) chunk.push(slot);
      }
      if (chunk.length > 0) yield this.#save(chunk);
    }
  }

  #save(slots: readonly number[]): Entries {
    const writer = new EntriesWriter(slots.length * ROW_BYTES);
    for (const slot of slots) {
      this.#flags[slot] &= ~UNSAVED;
      writer.integers(this.#integers, slot * INTEGERS, INTEGERS);
      const gathered = this.gathered[slot];
      if (gathered?.values) writer.text(gathered.text);
      writer.end(this.ids[slot]);
    }
    return writer.finish();
  }

  #mark(slot: number, flags: number): void {
    if (!(this.#flags[slot] & MOVED)) this.#moved.push(slot);
    this.#flags[slot] |= flags;
  }

  #add(vehicleId: string): number {
    const slot = this.slots.add(vehicleId);
    if (slot === this.#flags.length) this.#grow();
    this.gathered[slot] = undefined;
    this.#onArrival(vehicleId);
    return slot;
  }

  #release(vehicleId: string): boolean {
    const slot = this.slots.remove(vehicleId);
    if (slot === undefined) return false;
    this.gathered[slot] = undefined;
    this.#mark(slot, MOVED);
    this.#flags[slot] &= ~UNSAVED;
    return true;
  }

  #grow(): void {
    const doubles = new Float64Array(2 * this.doubles.length);
    doubles.set(this.doubles);
    this.doubles = doubles;
    this.#integers = new Int32Array(doubles.buffer);
    const flags = new Uint8Array(2 * this.#flags.length);
    flags.set(this.#flags);
    this.#flags = flags;
  }
}

function toHundredths(value: number): number {
  return value >= 0 ? Math.min(MAX_HUNDREDTHS, value * 100 + 0.5) | 0 : UNKNOWN;
}

function fromHundredths(hundredths: number): number {
  return hundredths === UNKNOWN ? Number.NaN : hundredths / 100;
}
