import { Fence, tetherId } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readPhoneNumber } from '../notify/read-destination.ts';
import { unknownField } from '../text/check-schema.ts';
import { type ConvertPlace, NO_FIX, placeFault, toDegrees } from '../text/coordinates.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { idFault, isBlank, isObject, type JsonObject, show, toNumber } from '../text/values.ts';

export interface Placing {
  lastPosition?(vehicleId: string): { latitude: number; longitude: number } | undefined;
  convertPlace?: ConvertPlace;
}

const TETHER_FIELDS = ['vehicleId', 'latitude', 'longitude', 'distance', 'phoneNumber'];
const SET_BY_A_TETHER = ['geometry', 'everywhere', 'around', 'vehicles', 'tags', 'radiusMeters'];

export function isTether(value: JsonObject): boolean {
  if (value.geometry !== undefined) return false;
  return (
    value.vehicleId !== undefined || Object.keys(value).some((name) => tetherField(name) === 'vehicleId')
  );
}

/** The fence that a tether stands for, not yet checked. Fence fields beside its own are carried over. */
export function expandTether(value: JsonObject, { lastPosition, convertPlace }: Placing): JsonObject {
  const { own, fence } = splitTether(value);
  const badId = idFault(own.vehicleId);
  if (badId) throw new Refusal('invalid', `vehicleId ${badId}`, 'vehicleId');
  const vehicleId = String(own.vehicleId);
  const distance = toNumber(own.distance);
  if (!(distance > 0 && distance <= LIMITS.radiusMeters)) {
    const wanted = `must be a number of metres, above 0 and at most ${LIMITS.radiusMeters}`;
    throw new Refusal('invalid', `distance ${wanted}, but is ${show(own.distance)}`, 'distance');
  }
  if (convertPlace) [own.longitude, own.latitude] = convertPlace(own.longitude, own.latitude);
  const center = isUnplaced(own) ? lastPosition?.(vehicleId) : own;
  if (!center) {
    const message = `vehicle ${show(vehicleId)} has no position yet: give the tether a latitude and a longitude`;
    throw new Refusal('invalid', message, 'latitude');
  }
  const fault = placeFault(center.latitude, center.longitude);
  if (fault) throw new Refusal('invalid', fault, fault.split(' ')[0]);

  const coordinates = [toDegrees(center.longitude, 'longitude'), toDegrees(center.latitude, 'latitude')];
  if (coordinates[0] === 0 && coordinates[1] === 0) throw new Refusal('invalid', NO_FIX, 'latitude');
  fence.id ??= tetherId(vehicleId);
  fence.rule ??= 'keep-in';
  fence.geometry = { type: 'Point', coordinates };
  fence.radiusMeters = distance;
  fence.vehicles = [vehicleId];
  if (!isBlank(own.phoneNumber)) {
    const sms = readPhoneNumber(own.phoneNumber, 'phoneNumber');
    fence.notify = [{ sms }].concat((fence.notify ?? []) as []);
  }
  return fence;
}

/** The vehicle whose last position this tether needs for its centre, if it needs one. */
export function unplacedTetherVehicle(value: unknown): string | undefined {
  if (!isObject(value) || !isTether(value)) return undefined;
  const own: JsonObject = {};
  for (const name in value) own[tetherField(name) ?? 'other'] = value[name];
  return isUnplaced(own) && !idFault(own.vehicleId) ? String(own.vehicleId) : undefined;
}

/** Which of a tether's own fields a name stands for. */
export function tetherField(name: string): string | undefined {
  if (TETHER_FIELDS.includes(name)) return name;
  const plain = plainName(name);
  if (/^(distance|radius)(m|meters|metres)?$/.test(plain)) return 'distance';
  if (plain === 'phonenumber' || plain === 'phone') return 'phoneNumber';
  const { field } = spellingOf(name);
  return field <= FIELD.longitude && plain !== 'id' ? TETHER_FIELDS[field] : undefined;
}

function splitTether(value: JsonObject): { own: JsonObject; fence: JsonObject } {
  const own: JsonObject = {};
  const fence: JsonObject = {};
  for (const name in value) {
    const field = tetherField(name);
    if (field) own[field] = value[name];
    else if (Object.hasOwn(Fence.properties, name) && !SET_BY_A_TETHER.includes(name))
      fence[name] = value[name];
    else throw unknownField(name, 'a tether', TETHER_FIELDS);
  }
  return { own, fence };
}

function isUnplaced(own: JsonObject): boolean {
  return isBlank(own.latitude) && isBlank(own.longitude);
}
