import { Dictionary } from '../collections/dictionary.ts';
import { IdNumbers } from '../collections/id-numbers.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { type FenceMark, type Stay, Vehicle } from './stay.ts';

// A vehicle's numbers lie side by side, so that a position touches one stretch of memory.
const TIME = 0;
const LATITUDE = 1;
const LONGITUDE = 2;
const SPEED = 3;
const ACCURACY = 4;
const RECEIVED_AT = 5;
const WATERMARK = 6;
const ALERT_COUNT = 7;
const OWNER_NUMBER = 8;
const DUE_AT = 9;
const STRIDE = 10;

const UNSEEN = new Vehicle();

/** The vehicles of one partition. Objects for a million of them would take three times the memory. */
export class Fleet {
  readonly owners = new Dictionary<string>();
  readonly #slots = new IdNumbers();
  readonly #ids = this.#slots.ids;
  readonly #stays: (Stay<FenceMark>[] | undefined)[] = [];
  readonly #recent = new Map<number, number[]>();
  #numbers = new Float64Array(64 * STRIDE);
  #isChanged = new Uint8Array(64);
  #changedSlots: number[] = [];
  readonly #vehicle = new Vehicle<LiveFence>();

  /** No slot is this high. */
  get capacity(): number {
    return this.#isChanged.length;
  }

  slotOf(vehicleId: string): number | undefined {
    return this.#slots.find(vehicleId);
  }

  idAt(slot: number): string {
    return this.#ids[slot];
  }

  add(vehicleId: string): number {
    const slot = this.#slots.add(vehicleId);
    if (slot === this.#isChanged.length) this.#grow();
    this.#put(slot, UNSEEN, 0, Number.POSITIVE_INFINITY);
    return slot;
  }

  remove(vehicleId: string): void {
    const slot = this.#slots.remove(vehicleId);
    if (slot === undefined) return;
    this.#put(slot, UNSEEN, 0, Number.POSITIVE_INFINITY);
    this.#isChanged[slot] = 0;
  }

  /** Always the same object, refilled, and with its profile left for the caller to set. */
  load(slot: number): Vehicle<LiveFence> {
    const vehicle = this.#vehicle;
    const numbers = this.#numbers;
    const at = slot * STRIDE;
    vehicle.id = this.#ids[slot];
    vehicle.timeMs = numbers[at + TIME];
    vehicle.latitude = numbers[at + LATITUDE];
    vehicle.longitude = numbers[at + LONGITUDE];
    vehicle.speedKmh = numbers[at + SPEED];
    vehicle.accuracyMeters = numbers[at + ACCURACY];
    vehicle.receivedAtMs = numbers[at + RECEIVED_AT];
    vehicle.watermarkMs = numbers[at + WATERMARK];
    vehicle.alertCount = numbers[at + ALERT_COUNT];
    vehicle.recent = this.#recent.size > 0 ? this.#recent.get(slot) : undefined;
    vehicle.stays = this.#stays[slot] as Stay<LiveFence>[] | undefined;
    return vehicle;
  }

  /** `dueAtMs` is when its next timer may fire. */
  save(slot: number, vehicle: Vehicle<FenceMark>, dueAtMs: number): void {
    this.#put(slot, vehicle, this.owners.numberOf(vehicle.profile.owner), dueAtMs);
    if (this.#isChanged[slot] === 0) this.#changedSlots.push(slot);
    this.#isChanged[slot] = 1;
  }

  /** Like `save`, for what is already stored. */
  restore(slot: number, vehicle: Vehicle<FenceMark>, ownerNumber: number, dueAtMs: number): void {
    this.#put(slot, vehicle, ownerNumber, dueAtMs);
  }

  /** Of the owner that the vehicle had when it was last saved. */
  ownerNumberAt(slot: number): number {
    return this.#numbers[slot * STRIDE + OWNER_NUMBER];
  }

  takeChangedSlots(): number[] {
    const changed: number[] = [];
    for (const slot of this.#changedSlots) {
      if (this.#isChanged[slot] === 1) changed.push(slot);
      this.#isChanged[slot] = 0;
    }
    this.#changedSlots = [];
    return changed;
  }

  slotsDueBy(timeMs: number): number[] {
    const due: number[] = [];
    for (let slot = 0; slot < this.#ids.length; slot++) {
      if (this.#numbers[slot * STRIDE + DUE_AT] <= timeMs) due.push(slot);
    }
    return due;
  }

  slotsWhere(
    test: (latitude: number, longitude: number, stays: Stay<FenceMark>[] | undefined) => boolean,
  ): number[] {
    const slots: number[] = [];
    for (let slot = 0; slot < this.#ids.length; slot++) {
      const latitude = this.#numbers[slot * STRIDE + LATITUDE];
      if (Number.isNaN(latitude)) continue;
      if (test(latitude, this.#numbers[slot * STRIDE + LONGITUDE], this.#stays[slot])) slots.push(slot);
    }
    return slots;
  }

  #put(slot: number, vehicle: Vehicle<FenceMark>, ownerNumber: number, dueAtMs: number): void {
    const numbers = this.#numbers;
    const at = slot * STRIDE;
    numbers[at + TIME] = vehicle.timeMs;
    numbers[at + LATITUDE] = vehicle.latitude;
    numbers[at + LONGITUDE] = vehicle.longitude;
    numbers[at + SPEED] = vehicle.speedKmh;
    numbers[at + ACCURACY] = vehicle.accuracyMeters;
    numbers[at + RECEIVED_AT] = vehicle.receivedAtMs;
    numbers[at + WATERMARK] = vehicle.watermarkMs;
    numbers[at + ALERT_COUNT] = vehicle.alertCount;
    numbers[at + OWNER_NUMBER] = ownerNumber;
    numbers[at + DUE_AT] = dueAtMs;
    this.#stays[slot] = vehicle.stays;
    if (vehicle.recent) this.#recent.set(slot, vehicle.recent);
    else if (this.#recent.size > 0) this.#recent.delete(slot);
  }

  #grow(): void {
    const capacity = Math.ceil(this.#isChanged.length * 1.5);
    const numbers = new Float64Array(capacity * STRIDE);
    numbers.set(this.#numbers);
    this.#numbers = numbers;
    const isChanged = new Uint8Array(capacity);
    isChanged.set(this.#isChanged);
    this.#isChanged = isChanged;
  }
}
