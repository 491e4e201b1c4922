import { Dictionary } from '../collections/dictionary.ts';
import { IdNumbers } from '../collections/id-numbers.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { StayBudget } from '../fences/stay-budget.ts';
import type { FenceMark, Stay } from '../geofence/stay.ts';
import type { Attributes } from './attributes.ts';
import { VEHICLE_COLUMNS, Vehicle, type VehicleNotes } from './vehicle.ts';

// A row's numbers lie side by side, so that a position touches one stretch of memory. The last two are not saved.
const OWNER_NUMBER = VEHICLE_COLUMNS.length;
const DUE_AT = OWNER_NUMBER + 1;
const STRIDE = DUE_AT + 1;
const [UNSAVED, MOVED, LISTED] = [1, 2, 4];
/**
 * The numbers lie in pages of slots, so that a large fleet grows without copying them. Only the first page starts small.
 * A page is so large that the C allocator maps it apart: among smaller blocks, it would pin those that have been freed.
 */
const PAGE_BITS = 17;
const PAGE_SLOTS = 1 << PAGE_BITS;
const FIRST_CAPACITY = 64;
const NEVER = Number.POSITIVE_INFINITY;
const UNSEEN = new Vehicle();

/**
 * The vehicles of one partition. Each keeps a numbered slot until it is removed. An object for each of a million would
 * take three times the memory. The geofence worker alone writes it, and in one process live search reads it too.
 */
export class VehicleTable {
  readonly #slots = new IdNumbers();
  /** By slot; '' where that is free. */
  readonly ids: readonly string[] = this.#slots.ids;
  /** How many of its vehicles have something to show. */
  listedCount = 0;
  /** Called when a vehicle comes to be listed, and when it ceases to be. */
  onListingChange: ((vehicleId: string) => void) | undefined;
  readonly budget = new StayBudget();
  readonly #owners = new Dictionary<string>();
  readonly #attributes: (Attributes | undefined)[] = [];
  readonly #stays: (Stay<FenceMark>[] | undefined)[] = [];
  readonly #notes = new Map<number, VehicleNotes>();
  readonly #pages = [new Float64Array(FIRST_CAPACITY * STRIDE)];
  #flags = new Uint8Array(FIRST_CAPACITY);
  #unsavedSlots: number[] = [];
  readonly #movedSlots: number[] = [];
  readonly #vehicle = new Vehicle();

  /** No slot is this high. */
  get capacity(): number {
    return this.#flags.length;
  }

  slotOf(vehicleId: string): number | undefined {
    return this.#slots.find(vehicleId);
  }

  /** Gives the vehicle an empty row if it has none. */
  slotFor(vehicleId: string): number {
    let slot = this.#slots.find(vehicleId);
    if (slot !== undefined) return slot;
    slot = this.#slots.add(vehicleId);
    if (slot === this.capacity) this.#grow();
    this.restore(slot, UNSEEN);
    return slot;
  }

  remove(vehicleId: string): void {
    const slot = this.#slots.find(vehicleId);
    if (slot === undefined) return;
    this.restore(slot, UNSEEN);
    this.#flags[slot] &= ~UNSAVED;
    this.#slots.remove(vehicleId);
  }

  /** Always gives the same object, refilled. The caller sets its profile. */
  load(slot: number): Vehicle<LiveFence> {
    const vehicle = this.#vehicle;
    vehicle.id = this.ids[slot];
    vehicle.readColumns(this.#pages[slot >> PAGE_BITS], placeInPage(slot));
    vehicle.owner = this.ownerAt(slot);
    vehicle.attributes = this.#attributes[slot];
    vehicle.notes = this.#notes.size > 0 ? this.#notes.get(slot) : undefined;
    vehicle.stays = this.#stays[slot] as Stay[] | undefined;
    return vehicle;
  }

  /** Changes a row. `dueAtMs` is when the vehicle's next timer may fire. */
  store(slot: number, vehicle: Vehicle<FenceMark>, dueAtMs: number): void {
    this.restore(slot, vehicle, dueAtMs);
    if (!(this.#flags[slot] & UNSAVED)) this.#unsavedSlots.push(slot);
    this.#flags[slot] |= UNSAVED;
  }

  /** Like `store`, for a row that is already saved. */
  restore(slot: number, vehicle: Vehicle<FenceMark>, dueAtMs = NEVER): void {
    const page = this.#pages[slot >> PAGE_BITS];
    const at = placeInPage(slot);
    vehicle.writeColumns(page, at);
    page[at + OWNER_NUMBER] = this.#owners.numberOf(vehicle.owner);
    page[at + DUE_AT] = dueAtMs;
    this.#attributes[slot] = vehicle.attributes;
    this.#stays[slot] = vehicle.stays;
    this.budget.note(slot, vehicle.owner, vehicle.stays?.length ?? 0);
    if (vehicle.notes) this.#notes.set(slot, vehicle.notes);
    else if (this.#notes.size > 0) this.#notes.delete(slot);

    const { isListed } = vehicle;
    const flags = this.#flags[slot];
    this.#flags[slot] = (flags & UNSAVED) | MOVED | (isListed ? LISTED : 0);
    if (!(flags & MOVED)) this.#movedSlots.push(slot);
    if (isListed === Boolean(flags & LISTED)) return;
    this.listedCount += isListed ? 1 : -1;
    this.onListingChange?.(this.ids[slot]);
  }

  /** Reads one column without loading the row. Among a million vehicles, each read misses the processor's cache. */
  numberAt(slot: number, column: number): number {
    return this.#pages[slot >> PAGE_BITS][placeInPage(slot) + column];
  }

  ownerAt(slot: number): string {
    return this.#owners.values[this.numberAt(slot, OWNER_NUMBER)];
  }

  attributesAt(slot: number): Attributes | undefined {
    return this.#attributes[slot];
  }

  staysAt(slot: number): readonly Stay<FenceMark>[] | undefined {
    return this.#stays[slot];
  }

  isListed(slot: number): boolean {
    return (this.#flags[slot] & LISTED) !== 0;
  }

  slotsWhere(test: (slot: number) => boolean): number[] {
    const slots: number[] = [];
    for (let slot = 0; slot < this.ids.length; slot++)
      if (test(slot) && this.ids[slot] !== '') slots.push(slot);
    return slots;
  }

  slotsDueBy(timeMs: number): number[] {
    return this.slotsWhere((slot) => this.numberAt(slot, DUE_AT) <= timeMs);
  }

  /** The slots that `store` has changed since the last call. */
  takeUnsavedSlots(): number[] {
    const slots = this.#unsavedSlots.filter((slot) => {
      const isUnsaved = (this.#flags[slot] & UNSAVED) !== 0;
      this.#flags[slot] &= ~UNSAVED;
      return isUnsaved;
    });
    this.#unsavedSlots = [];
    return slots;
  }

  /** How many slots an index of places has yet to take with `takeMovedSlot`. */
  get movedCount(): number {
    return this.#movedSlots.length;
  }

  takeMovedSlot(): number {
    const slot = this.#movedSlots.pop() as number;
    this.#flags[slot] &= ~MOVED;
    return slot;
  }

  #grow(): void {
    const { capacity } = this;
    const page = new Float64Array(Math.min(2 * capacity, PAGE_SLOTS) * STRIDE);
    if (capacity < PAGE_SLOTS) page.set(this.#pages[0]);
    this.#pages[capacity >> PAGE_BITS] = page;
    const flags = new Uint8Array(capacity + Math.min(capacity, PAGE_SLOTS));
    flags.set(this.#flags);
    this.#flags = flags;
  }
}

function placeInPage(slot: number): number {
  return (slot & (PAGE_SLOTS - 1)) * STRIDE;
}
