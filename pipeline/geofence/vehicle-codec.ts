import type { EntriesWriter } from '../stream/entries.ts';
import { type Change, type FenceMark, Stay, Vehicle } from './stay.ts';

// A saved vehicle is a run of doubles. Flags say which of the rarer parts follow.
const IS_OPEN = 1;
const INITIAL = 2;
const HAS_DWELT = 4;
const IS_SILENT = 8;
const HAS_EXTRAS = 16;
const HAS_PENDING = 32;
const FLAGS_RANGE = 64;
const RECENT_RANGE = 4096;

export function writeVehicle(out: EntriesWriter, vehicle: Vehicle<FenceMark>, ownerNumber: number): void {
  out.number(vehicle.timeMs);
  out.number(vehicle.latitude);
  out.number(vehicle.longitude);
  out.number(vehicle.speedKmh);
  out.number(vehicle.accuracyMeters);
  out.number(vehicle.receivedAtMs);
  out.number(vehicle.watermarkMs);
  out.number(vehicle.alertCount);
  out.number(ownerNumber * RECENT_RANGE + (vehicle.recent?.length ?? 0));
  if (vehicle.recent) for (const value of vehicle.recent) out.number(value);
  if (vehicle.stays) for (const stay of vehicle.stays) writeStay(out, stay);
  out.end(vehicle.id);
}

/** Reads saved vehicles into one object, since a restart may go through millions. */
export class VehicleReader {
  readonly vehicle = new Vehicle<FenceMark>();
  ownerNumber = 0;
  readonly #view: DataView;
  readonly #markOf: (version: number) => FenceMark;
  #at = 0;

  constructor({ buffer, byteOffset, byteLength }: Uint8Array, markOf: (version: number) => FenceMark) {
    this.#view = new DataView(buffer, byteOffset, byteLength);
    this.#markOf = markOf;
  }

  read(start: number, end: number): void {
    const { vehicle } = this;
    this.#at = start;
    vehicle.timeMs = this.#next();
    vehicle.latitude = this.#next();
    vehicle.longitude = this.#next();
    vehicle.speedKmh = this.#next();
    vehicle.accuracyMeters = this.#next();
    vehicle.receivedAtMs = this.#next();
    vehicle.watermarkMs = this.#next();
    vehicle.alertCount = this.#next();
    const ownerAndRecent = this.#next();
    this.ownerNumber = Math.floor(ownerAndRecent / RECENT_RANGE);
    const length = ownerAndRecent % RECENT_RANGE;
    vehicle.recent = length > 0 ? Array.from({ length }, () => this.#next()) : undefined;
    vehicle.stays = undefined;
    while (this.#at < end) {
      vehicle.stays ??= [];
      vehicle.stays.push(readStay(() => this.#next(), this.#markOf));
    }
  }

  #next(): number {
    this.#at += 8;
    return this.#view.getFloat64(this.#at - 8, true);
  }
}

function writeStay(out: EntriesWriter, stay: Stay<FenceMark>): void {
  const { pending } = stay;
  const hasExtras = stay.cause !== 0 || stay.speedingAtMs !== 0 || stay.switchedAtMs !== 0;
  const flags =
    (stay.isOpen ? IS_OPEN : 0) |
    (stay.initial ? INITIAL : 0) |
    (stay.hasDwelt ? HAS_DWELT : 0) |
    (stay.isSilent ? IS_SILENT : 0) |
    (hasExtras ? HAS_EXTRAS : 0) |
    (pending ? HAS_PENDING : 0);
  out.number(stay.fence.version * FLAGS_RANGE + flags);
  if (stay.isOpen) {
    out.number(stay.startMs);
    out.number(stay.latitude);
    out.number(stay.longitude);
  }
  if (hasExtras) for (const value of [stay.cause, stay.speedingAtMs, stay.switchedAtMs]) out.number(value);
  if (!pending) return;
  const { timeMs, latitude, longitude, speedKmh, accuracyMeters, initial, cause } = pending;
  for (const value of [timeMs, latitude, longitude, speedKmh, accuracyMeters, Number(initial), cause]) {
    out.number(value);
  }
}

function readStay(next: () => number, markOf: (version: number) => FenceMark): Stay<FenceMark> {
  const versionAndFlags = next();
  const flags = versionAndFlags % FLAGS_RANGE;
  const stay = new Stay(markOf(Math.floor(versionAndFlags / FLAGS_RANGE)));
  stay.isOpen = (flags & IS_OPEN) !== 0;
  stay.initial = (flags & INITIAL) !== 0;
  stay.hasDwelt = (flags & HAS_DWELT) !== 0;
  stay.isSilent = (flags & IS_SILENT) !== 0;
  if (stay.isOpen) [stay.startMs, stay.latitude, stay.longitude] = [next(), next(), next()];
  if (flags & HAS_EXTRAS) [stay.cause, stay.speedingAtMs, stay.switchedAtMs] = [next(), next(), next()];
  if (flags & HAS_PENDING) stay.pending = readChange(next);
  return stay;
}

function readChange(next: () => number): Change {
  const [timeMs, latitude, longitude, speedKmh, accuracyMeters, initial, cause] = Array.from(
    { length: 7 },
    next,
  );
  return { timeMs, latitude, longitude, speedKmh, accuracyMeters, initial: initial === 1, cause };
}
