import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { LogRecord } from '../ports/log.ts';
import { kindOf } from '../stream/blocks/packing.ts';
import { PositionRow, unpackPositions } from '../stream/blocks/position-block.ts';
import { type Entries, EntriesReader, EntriesWriter, valueAt } from '../stream/entries.ts';
import { unpackErasure } from '../stream/signals.ts';
import { AttributeMerger, type Attributes } from '../vehicles/attributes.ts';
import { Vehicle } from '../vehicles/vehicle.ts';
import { isVehicleKey, writeVehicle } from '../vehicles/vehicle-row.ts';
import { MARK_PREFIX, PROGRESS_KEY, type Progress } from './saved-geofencer.ts';
import { writeStays } from './saved-stays.ts';
import { type FenceMark, Stay } from './stay.ts';

const OWNER_PREFIX = `${KEY_SEPARATOR}owner:`;
const [IS_OPEN, INITIAL, HAS_DWELT, IS_SILENT, HAS_EXTRAS, HAS_PENDING, FLAGS_RANGE] = [
  1, 2, 4, 8, 16, 32, 64,
];
const RECENT_RANGE = 4096;
const ROWS_PER_CHUNK = 4096;

/**
 * Turns one partition's vehicles of storage format 1 into today's rows. That format kept a vehicle in two places. The
 * geofence worker saved its position and its visits. A `locate` stage, which read `tracks` and so could be behind, saved
 * its heading and attributes. Give this the state of both, and then the records that `locate` had yet to read.
 */
export class Format1Vehicles {
  readonly #state = new Map<string, Buffer>();
  readonly #located = new Map<string, { heading: number; attributes: Attributes | undefined }>();
  readonly #merger = new AttributeMerger();

  addState(entries: Entries): void {
    for (const [index, key] of entries.keys.entries()) {
      const value = valueAt(entries, index);
      // A copy, so that the chunks whose values have all been replaced can be freed.
      if (value.length > 0) this.#state.set(key, Buffer.from(value));
      else this.#state.delete(key);
    }
  }

  vehicleIds(): string[] {
    return [...this.#state.keys()].filter(isVehicleKey);
  }

  /** `attributes` is a JSON object, or '' for none. */
  setLocated(vehicleId: string, heading: number, attributes: string): void {
    this.#located.set(vehicleId, { heading, attributes: this.#merger.merge(undefined, attributes) });
  }

  addTracks(records: readonly Pick<LogRecord, 'value'>[]): void {
    const position = new PositionRow();
    for (const { value } of records) {
      if (value && kindOf(value) === 'erasure') this.#located.delete(unpackErasure(value).vehicleId);
      const block = value && kindOf(value) === 'positions' ? unpackPositions(value) : undefined;
      for (let row = 0; block && row < block.rowCount; row++) {
        const { vehicleId, heading, attributes, late } = position.read(block, row);
        const held = this.#located.get(vehicleId)?.attributes;
        if (!late)
          this.#located.set(vehicleId, { heading, attributes: this.#merger.merge(held, attributes) });
      }
    }
  }

  /** The state in today's format. Its progress comes last, and so shows that all of it has been saved. */
  *entries(): Generator<Entries> {
    let out = new EntriesWriter();
    let count = 0;
    for (const [key, value] of this.#state) {
      if (isVehicleKey(key)) {
        const vehicle = this.#read(key, value);
        writeVehicle(out, vehicle);
        writeStays(out, vehicle);
      } else if (key.startsWith(MARK_PREFIX)) out.bytes(value);
      else continue;
      out.end(key);
      if (++count % ROWS_PER_CHUNK > 0) continue;
      yield out.finish();
      out = new EntriesWriter();
    }
    const progress = this.#state.get(PROGRESS_KEY);
    if (!progress) return;
    const [catalogueVersion, uptime] = JSON.parse(progress.toString());
    out.text(JSON.stringify({ catalogueVersion, uptime, appliesAllEdits: true } satisfies Progress));
    out.end(PROGRESS_KEY);
    yield out.finish();
  }

  #read(id: string, value: Buffer): Vehicle<FenceMark> {
    const input = new EntriesReader(value);
    const [
      timeMs,
      latitude,
      longitude,
      speedKmh,
      accuracyMeters,
      receivedAtMs,
      watermarkMs,
      alertCount,
      mixed,
    ] = numbers(input, 9);
    const owner = this.#state.get(OWNER_PREFIX + Math.floor(mixed / RECENT_RANGE));
    const vehicle = Object.assign(new Vehicle<FenceMark>(), this.#located.get(id), {
      ...{ id, timeMs, latitude, longitude, speedKmh, accuracyMeters, receivedAtMs, watermarkMs, alertCount },
      owner: owner ? JSON.parse(owner.toString()) : NO_OWNER,
      reportedAtMs: Math.min(timeMs, receivedAtMs),
    });
    for (let left = mixed % RECENT_RANGE; left > 0; left -= 3) {
      const triple = numbers(input, 3);
      const { recent = [], formerSwitches = [] } = vehicle.notes ?? {};
      // A former switch was kept among the recent positions, with no latitude and its fence's hash as the longitude.
      if (Number.isNaN(triple[1]))
        vehicle.setNote('formerSwitches', [...formerSwitches, [triple[2], triple[0]]]);
      else vehicle.setNote('recent', [...recent, ...triple]);
    }
    while (input.at < value.length) {
      vehicle.stays ??= [];
      vehicle.stays.push(readStay(input));
    }
    return vehicle;
  }
}

function readStay(input: EntriesReader): Stay<FenceMark> {
  const versionAndFlags = input.number();
  const flags = versionAndFlags % FLAGS_RANGE;
  const stay = new Stay<FenceMark>({
    kind: 'drawn',
    version: Math.floor(versionAndFlags / FLAGS_RANGE),
    rule: 'watch',
    label: '',
  });
  const states: Record<string, unknown> = {};
  stay.isOpen = (flags & IS_OPEN) !== 0;
  stay.initial = (flags & INITIAL) !== 0;
  if (flags & HAS_DWELT) states.dwell = { hasDwelt: true };
  if (flags & IS_SILENT) states.silence = { isSilent: true };
  if (stay.isOpen) [stay.startMs, stay.latitude, stay.longitude] = numbers(input, 3);
  if (flags & HAS_EXTRAS) {
    const [cause, lastOverLimitMs, switchedAtMs] = numbers(input, 3);
    Object.assign(stay, { cause, switchedAtMs });
    if (lastOverLimitMs > 0) states.speeding = { lastOverLimitMs };
  }
  if (flags & HAS_PENDING) {
    const [timeMs, latitude, longitude, speedKmh, accuracyMeters, initial, cause] = numbers(input, 7);
    stay.pending = { timeMs, latitude, longitude, speedKmh, accuracyMeters, initial: initial === 1, cause };
  }
  if (Object.keys(states).length > 0) stay.states = states;
  return stay;
}

function numbers(input: EntriesReader, count: number): number[] {
  return Array.from({ length: count }, () => input.number());
}
