import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { OSMAND, OWNTRACKS, TRACCAR_CLIENT } from '../text/layouts/positions.ts';
import { withoutSecrets } from '../text/secrets.ts';
import { isBlank, isObject, type JsonObject, toNumber, typedCell } from '../text/values.ts';
import { readValidity } from './field-values.ts';
import type { PositionReader } from './position-reader.ts';
import { checkCount } from './sources/http.ts';

const UNKNOWN_SHAPE =
  'the message is in no shape that this route reads: it is neither a fix nor a heartbeat of the OsmAnd protocol, ' +
  'of Traccar Client or of a Traccar server';

/** A message with no place must have one of these to pass for a heartbeat. */
const STATUS_NAMES = ['id', 'deviceid', 'timestamp', 'batt', 'charge', 'alarm', 'valid'];
const PLACE_NAME = /^(coord|geo|gp(s|rmc)$|lat|lng|loc|lon|nmea|point|pos|[xy]$)|(itude|lat|lng|lon)$/;
/** A pair of degrees, or an NMEA sentence. */
const PLACE_TEXT = /^-?\d+\.\d+[,; ] ?-?\d+\.\d+|^\$G[A-Z]{4},/;
/** A body in another format, such as CSV, NMEA or multipart, gives such names when it is read as a form. */
const NOT_A_NAME = /[\p{Cc},;<"]|\d\.\d/u;

/**
 * Reads what is sent to the routes for OsmAnd and Traccar. `fields` are those of the query and of a form, and `json`
 * is the body if that is JSON.
 */
export function readTraccar(fields: JsonObject, json: unknown, reader: PositionReader): void {
  const id = fields.id ?? fields.deviceid;
  if (json === undefined) readOsmAnd(fields, reader);
  else if (!Array.isArray(json)) readJson(isMessage(json) ? { ...fields, ...json } : json, reader);
  else for (const item of itemsOf(json, reader)) readJson(isMessage(item) ? { id, ...item } : item, reader);
}

/** `vehicleId` is the one that the request names outside its body, if it names any. */
export function readOwnTracks(json: unknown, vehicleId: string | undefined, reader: PositionReader): void {
  for (const message of itemsOf(json, reader)) {
    if (!isMessage(message)) reader.add(message);
    else if (message._type === 'encrypted') {
      reader.reject("an encrypted message cannot be read: leave the app's encryption key empty", message);
    } else {
      const topic = typeof message.topic === 'string' ? vehicleOfTopic(message.topic) : undefined;
      reader.add({ ...message, vehicleId: vehicleId ?? topic ?? null }, { layout: OWNTRACKS });
    }
  }
}

function readJson(message: unknown, reader: PositionReader): void {
  if (!isMessage(message)) reader.add(message);
  else if (typeof message.location === 'object' && message.location !== null) readLocations(message, reader);
  else if ((isObject(message.position) && isObject(message.device)) || 'latitude' in message) {
    reader.add(message);
  } else readOsmAnd(message, reader);
}

/** Traccar Client's JSON. A phone that was out of reach sends its locations as a list. */
function readLocations(message: JsonObject, reader: PositionReader): void {
  const { device_id: deviceId, id, deviceid, ...rest } = message;
  const vehicleId = deviceId ?? id ?? deviceid ?? null;
  for (const location of itemsOf(message.location, reader)) {
    const isKnown = isObject(location) && (isObject(location.coords) || isStatus(location));
    if (!isKnown) reader.reject(UNKNOWN_SHAPE, { device_id: vehicleId, location });
    else {
      const signOfLife = location.coords ? undefined : 'heartbeat';
      const extras = withoutSecrets(location.extras);
      const record = { ...rest, vehicleId, location: { ...location, extras }, signOfLife };
      reader.add(record, { layout: TRACCAR_CLIENT });
    }
  }
}

function readOsmAnd(message: JsonObject, reader: PositionReader): void {
  const { id, deviceid, location, timestamp, altitude, batt, charge, ...rest } = message;
  const hasPlace = [location, rest.lat, rest.lon, rest.latitude].some((value) => !isBlank(value));
  if (!hasPlace && (!isStatus(message) || Object.values(rest).some(mayHoldFixes))) {
    reader.reject(UNKNOWN_SHAPE, message);
    return;
  }
  const record: JsonObject = Object.fromEntries(
    Object.entries(rest).map(([name, value]) => [name, typeof value === 'string' ? typedCell(value) : value]),
  );
  record.vehicleId = id ?? deviceid ?? rest.vehicleId ?? null;
  if (!hasPlace) record.signOfLife ??= 'heartbeat';
  if (typeof location === 'string' && isBlank(rest.lat)) [record.lat, record.lon] = location.split(',');
  else if (location !== undefined) record.location = location;
  // An offset's plus sign that was not escaped arrives as a space.
  if (typeof timestamp === 'string') record.timestamp = timestamp.replace(/(?<=T[\d:.]{5,18}) (?=\d)/, '+');
  else if (timestamp !== undefined) record.timestamp = timestamp;
  // The protocol's `speed` is knots. The OsmAnd app and GPSLogger have m/s, which their URLs can name.
  if ('speedMps' in record) delete record.speed;
  if (!isBlank(altitude)) record.altitude = numberOrSame(altitude);
  if (!isBlank(batt)) record.battery = numberOrSame(batt);
  if (!isBlank(charge)) record.charging = readValidity(charge);
  reader.add(record, { layout: OSMAND });
}

/** A message that may hold its place under a name that we do not know is no heartbeat: it must be seen to be refused. */
function isStatus(message: JsonObject): boolean {
  const mayBePlace = ([name, value]: [string, unknown]): boolean =>
    NOT_A_NAME.test(name) ||
    (!isBlank(value) &&
      (PLACE_NAME.test(plainName(name)) || (typeof value === 'string' && PLACE_TEXT.test(value))));
  return (
    STATUS_NAMES.some((name) => message[name] !== undefined) && !Object.entries(message).some(mayBePlace)
  );
}

function mayHoldFixes(value: unknown): boolean {
  return [value].flat().some((item) => typeof item === 'object' && item !== null);
}

/** The items of a list, or the one value. An empty list is rejected, so that it leaves a trace. */
function itemsOf(value: unknown, reader: PositionReader): unknown[] {
  if (!Array.isArray(value)) return [value];
  if (value.length === 0) reader.reject('the list holds no position', value);
  checkCount(reader.count + value.length);
  return value;
}

/** Events and the like are published below the device's own topic, `owntracks/USER/DEVICE`. */
export function vehicleOfTopic(topic: string): string {
  return topic
    .replace(/^owntracks\//, '')
    .replace(/\/(beacon|cmd|dump|event|info|request|status|steps?|waypoints?)$/, '');
}

function numberOrSame(value: unknown): unknown {
  return Number.isFinite(toNumber(value)) ? toNumber(value) : value;
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof Unreadable);
}
