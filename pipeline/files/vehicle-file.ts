import { Refusal } from '../../schemas/refusal.ts';
import { Registration } from '../../schemas/vehicle.ts';
import { readId } from '../fences/read-fence.ts';
import { tetherField } from '../fences/read-tether.ts';
import { readList } from '../fences/setting-values.ts';
import { checkSchema } from '../text/check-schema.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { isBlank, isObject, show } from '../text/values.ts';
import { idCell } from './cells.ts';
import type { RecordsFile } from './records-file.ts';
import { SetAside } from './set-aside.ts';

export interface VehicleFile {
  /** Each has only the fields that its record gave. */
  vehicles: Partial<Registration>[];
  skipped: SetAside;
  /** The first few columns that hold something and are not read. A vehicle has no place for other data. */
  unread: string[];
}

const MAX_UNREAD_NAMES = 20;
const NAMES = ['name', 'vehiclename', 'devicename'];
const OF_A_FENCE = /geom|wkt|polygon|coordinates|^(radius|distance)|(lat|latitude)$/;

/** Whether the file names vehicles and says nothing of places. */
export function holdsVehicles({ header, records }: RecordsFile): boolean {
  const names = header ?? Object.keys(isObject(records[0]) ? records[0] : {});
  const isOfAPlace = (name: string): boolean =>
    OF_A_FENCE.test(plainName(name)) || spellingOf(name).field === FIELD.latitude;
  if (traccarIdField(names) && !names.some((name) => spellingOf(name).field === FIELD.latitude)) return true;
  return names.some((name) => tetherField(name) === 'vehicleId') && !names.some(isOfAPlace);
}

/** A device of Traccar's has an `id` too, but its positions name it by `uniqueId`. */
function traccarIdField(names: string[]): string | undefined {
  const plain = names.map(plainName);
  return plain.includes('groupid') ? names[plain.indexOf('uniqueid')] : undefined;
}

export function readVehicleFile(file: RecordsFile, skipsInvalid = false): VehicleFile {
  const vehicles: Partial<Registration>[] = [];
  const skipped = new SetAside();
  const unread = new Set<string>();
  const firstById = new Map<unknown, number>();
  for (const [index, record] of file.records.entries()) {
    try {
      const vehicle = readVehicle(fieldsOf(record, file.header), file.header !== undefined, unread);
      const first = firstById.get(vehicle.vehicleId);
      if (first !== undefined) {
        throw new Refusal(
          'invalid',
          `the vehicle ${show(vehicle.vehicleId)} is also in ${file.where(first)}`,
        );
      }
      firstById.set(vehicle.vehicleId, index);
      vehicles.push(vehicle);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      skipped.add(file.where(index), error.message);
    }
  }
  if (skipped.count === 0 || (skipsInvalid && vehicles.length > 0))
    return { vehicles, skipped, unread: [...unread] };
  const headline = `${skipped.count} of its ${file.records.length} vehicles cannot be read, so none was used:`;
  throw skipped.refusal(headline, 'Mend them, or leave them out with --skip-invalid.');
}

function fieldsOf(record: unknown, header?: string[]): [string, unknown][] {
  if (record instanceof Unreadable) throw new Refusal('invalid', record.reason);
  if (header) return header.map((name, column) => [name, (record as string[])[column].trim()]);
  if (isObject(record)) return Object.entries(record);
  throw new Refusal('invalid', `a vehicle must be a JSON object, but this is ${show(record)}`);
}

function readVehicle(
  fields: [string, unknown][],
  isRow: boolean,
  unread: Set<string>,
): Partial<Registration> {
  const isName = ([name]: [string, unknown]): boolean => NAMES.includes(plainName(name));
  const traccarId = traccarIdField(fields.map(([name]) => name));
  const ids = fields.filter(([name]) =>
    traccarId ? name === traccarId : spellingOf(name).field === FIELD.vehicleId,
  );
  // Beside an `id`, a `Vehicle name` is the name.
  ids.sort((a, b) => Number(isName(a)) - Number(isName(b)) || spellingOf(a[0]).rank - spellingOf(b[0]).rank);
  const id = readId(ids[0]?.[1], 'vehicleId');
  const vehicle: Record<string, unknown> = { vehicleId: isRow ? idCell(id) : id };
  for (const [name, value] of fields) {
    const plain = plainName(name);
    if (isBlank(value)) continue;
    if (NAMES.includes(plain)) vehicle.name = value;
    else if (plain === 'owner') vehicle.owner = readId(value, 'owner');
    else if (plain === 'tags' || plain === 'tag') vehicle.tags = readList(name, value);
    else if (name !== ids[0][0] && unread.size < MAX_UNREAD_NAMES) unread.add(name);
  }
  checkSchema(Registration, { tags: [], ...vehicle }, 'a vehicle');
  return vehicle;
}
