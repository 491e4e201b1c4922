import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { type Entries, EntriesWriter, startAt, valueAt } from '../stream/entries.ts';
import { Geofencer } from './geofencer.ts';
import { currentVersionOf } from './recheck.ts';
import type { FenceMark, Stay } from './stay.ts';
import { VehicleReader, writeVehicle } from './vehicle-codec.ts';

// A vehicle's key is its id, which cannot start as these do.
const PROGRESS_KEY = `${KEY_SEPARATOR}progress`;
const MARK_PREFIX = `${KEY_SEPARATOR}fence:`;
const OWNER_PREFIX = `${KEY_SEPARATOR}owner:`;
const FIRST_VEHICLE_BYTES = 160;
const LEAST_SAMPLE = 1000;

/** A geofencer, and the entries that bring it back after a restart. */
export class SavedGeofencer {
  readonly geofencer: Geofencer;
  readonly #catalogue: Catalogue;
  /** The fence versions that saved stays name. They let a visit close though its fence went while we were down. */
  readonly #marks = new Map<number, FenceMark>();
  readonly #restoredOwners: string[] = [];
  #usualVehicleBytes = FIRST_VEHICLE_BYTES;
  #savedOwnerCount = 0;
  #savedProgress = '';
  #deletedKeys: string[] = [];
  #isResumed = false;

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
    this.geofencer = new Geofencer(catalogue);
  }

  restore(entries: Entries): void {
    const { fleet } = this.geofencer;
    const { keys, ends, bytes } = entries;
    const reader = new VehicleReader(bytes, (version) => this.#markOf(version));
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index];
      const start = startAt(ends, index);
      if (key.startsWith(KEY_SEPARATOR)) this.#restoreNote(key, valueAt(entries, index).toString());
      else if (start === ends[index]) fleet.remove(key);
      else {
        reader.read(start, ends[index]);
        fleet.restore(
          fleet.slotOf(key) ?? fleet.add(key),
          reader.vehicle,
          reader.ownerNumber,
          Number.POSITIVE_INFINITY,
        );
      }
    }
  }

  /** Readies the geofencer for a batch. */
  catchUp(nowMs: number): void {
    const { geofencer } = this;
    geofencer.alerts.nowMs = nowMs;
    if (this.#isResumed && geofencer.checkedVersion === this.#catalogue.version) return;
    const edits = this.#isResumed ? this.#catalogue.editsSince(geofencer.checkedVersion) : undefined;
    if (this.#isResumed) geofencer.applyEdits();
    else this.#resume();
    this.#dropOldMarks(edits?.flatMap((edit) => edit.before?.version ?? []) ?? [...this.#marks.keys()]);
  }

  erase(vehicleId: string): void {
    this.geofencer.fleet.remove(vehicleId);
    this.#deletedKeys.push(vehicleId);
  }

  /** All that has changed since the last call. */
  takeEntries(): Entries {
    const { fleet } = this.geofencer;
    const slots = fleet.takeChangedSlots();
    const out = new EntriesWriter(Math.ceil((1.1 * slots.length + 8) * this.#usualVehicleBytes));
    for (const key of this.#deletedKeys) out.end(key);
    this.#deletedKeys = [];
    for (const slot of slots) {
      const vehicle = fleet.load(slot);
      if (vehicle.stays)
        for (const stay of vehicle.stays) if (stay.savedWith !== stay.fence) this.#saveMark(out, stay);
      writeVehicle(out, vehicle, fleet.ownerNumberAt(slot));
    }
    for (; this.#savedOwnerCount < fleet.owners.values.length; this.#savedOwnerCount++) {
      out.text(JSON.stringify(fleet.owners.values[this.#savedOwnerCount]));
      out.end(OWNER_PREFIX + this.#savedOwnerCount);
    }
    const progress = JSON.stringify([this.geofencer.checkedVersion, this.geofencer.uptime.record]);
    if (progress !== this.#savedProgress) {
      this.#savedProgress = progress;
      out.text(progress);
      out.end(PROGRESS_KEY);
    }
    const entries = out.finish();
    // Spare room is copied to the storage thread too.
    if (slots.length >= LEAST_SAMPLE) this.#usualVehicleBytes = entries.bytes.length / slots.length;
    return entries;
  }

  #restoreNote(key: string, text: string): void {
    if (key === PROGRESS_KEY) {
      const [checkedVersion, uptime] = JSON.parse(text);
      this.geofencer.checkedVersion = checkedVersion;
      Object.assign(this.geofencer.uptime.record, uptime);
    } else if (key.startsWith(OWNER_PREFIX)) {
      this.#restoredOwners[Number(key.slice(OWNER_PREFIX.length))] = JSON.parse(text);
    } else {
      const version = Number(key.slice(MARK_PREFIX.length));
      const space = text.indexOf(' ');
      if (text === '') this.#marks.delete(version);
      else Object.assign(this.#markOf(version), { rule: text.slice(0, space), label: text.slice(space + 1) });
    }
  }

  /** Entries come in any order, so a mark may be named before it is filled in. */
  #markOf(version: number): FenceMark {
    const mark = this.#marks.get(version) ?? { version, rule: 'watch', label: '' };
    this.#marks.set(version, mark);
    return mark;
  }

  #resume(): void {
    this.#isResumed = true;
    for (const owner of this.#restoredOwners) this.geofencer.fleet.owners.numberOf(owner);
    this.#savedOwnerCount = this.#restoredOwners.length;
    // Only entries that later ones replaced can have named these.
    for (const [version, mark] of this.#marks) if (mark.label === '') this.#marks.delete(version);
    this.geofencer.resume();
  }

  #saveMark(out: EntriesWriter, stay: Stay<FenceMark>): void {
    const { fence } = stay;
    stay.savedWith = fence;
    if (this.#marks.has(fence.version)) return;
    this.#marks.set(fence.version, fence);
    out.text(`${fence.rule} ${fence.label}`);
    out.end(MARK_PREFIX + fence.version);
  }

  #dropOldMarks(versions: number[]): void {
    for (const version of versions) {
      const mark = this.#marks.get(version);
      if (!mark || currentVersionOf(mark, this.#catalogue)?.version === version) continue;
      this.#marks.delete(version);
      this.#deletedKeys.push(MARK_PREFIX + version);
    }
  }
}
