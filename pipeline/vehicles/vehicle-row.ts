import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { FenceMark } from '../geofence/stay.ts';
import { EntriesReader, type EntriesWriter } from '../stream/entries.ts';
import { AttributeMerger } from './attributes.ts';
import { type LastPosition, lastPositionOf, type TimedPlace } from './last-position.ts';
import { VEHICLE_COLUMNS, Vehicle } from './vehicle.ts';

// A saved row has two parts. The first, which is this file's, holds the number of columns, the columns, the owner, the
// attributes, and the fix that it has jumped from, if any. The second is the rules' state, which only the geofence worker reads.

const columns = new Float64Array(VEHICLE_COLUMNS.length);
const merger = new AttributeMerger();
const shown = new Vehicle();

/** A vehicle's row is saved under its id. The worker's other entries start with a character that no id has. */
export function isVehicleKey(key: string): boolean {
  return !key.startsWith(KEY_SEPARATOR);
}

export function writeVehicle(out: EntriesWriter, vehicle: Vehicle<FenceMark>): void {
  vehicle.writeColumns(columns, 0);
  // Columns that are left out read as NaN, which the last ones mostly are.
  let count = columns.length;
  while (Number.isNaN(columns[count - 1])) count--;
  out.count(count);
  for (let column = 0; column < count; column++) out.number(columns[column]);
  out.sizedText(vehicle.owner);
  out.sizedText(vehicle.attributes?.values ? vehicle.attributes.text : '');
  const { jumpedFrom } = vehicle;
  out.count(jumpedFrom ? 1 : 0);
  if (!jumpedFrom) return;
  out.number(jumpedFrom.latitude);
  out.number(jumpedFrom.longitude);
  out.number(jumpedFrom.timeMs);
}

/** Gives the fix that it has jumped from. The vehicle gets that only with the second part, which has the whole jump. */
export function readVehicle(input: EntriesReader, vehicle: Vehicle<FenceMark>): TimedPlace | undefined {
  readColumns(input, vehicle);
  vehicle.owner = input.sizedText();
  vehicle.attributes = merger.merge(undefined, input.sizedText());
  if (input.count() === 0) return undefined;
  return { latitude: input.number(), longitude: input.number(), timeMs: input.number() };
}

/** What a saved row shows of its vehicle; undefined if there is nothing to show. */
export function readLastPosition(
  vehicleId: string,
  row: Uint8Array,
  withHidden = false,
): LastPosition | undefined {
  shown.id = vehicleId;
  const jumpedFrom = readVehicle(new EntriesReader(row), shown);
  return lastPositionOf(shown, withHidden, jumpedFrom);
}

/** What an index of places needs to know of a saved row. The answer is good until the next call. */
export function readPlace(
  row: Uint8Array,
): Pick<Vehicle, 'latitude' | 'longitude' | 'isPlaced' | 'isListed'> {
  readColumns(new EntriesReader(row), shown);
  // Its attributes matter only if it has no place, and parsing them is most of the cost.
  if (!shown.isPlaced) readVehicle(new EntriesReader(row), shown);
  return shown;
}

function readColumns(input: EntriesReader, vehicle: Vehicle<FenceMark>): void {
  const count = input.count();
  for (let column = 0; column < count; column++) columns[column] = input.number();
  vehicle.readColumns(columns.fill(Number.NaN, count), 0);
}
