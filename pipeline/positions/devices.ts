import { Refusal } from '../../schemas/refusal.ts';
import { isBlank, isObject, type JsonObject, toNumber } from '../text/values.ts';

/**
 * A message of the OsmAnd protocol (query or form fields), or Traccar Client's JSON, as a position that is not
 * yet checked. Undefined if it carries no fix, as a heartbeat does not.
 */
export function fromOsmAnd(message: JsonObject): JsonObject | undefined {
  if (isObject(message.location)) return fromTraccarJson(message, message.location);
  const pair = typeof message.location === 'string' ? message.location.split(',') : [];
  const [latitude, longitude] = [message.lat ?? pair[0], message.lon ?? pair[1]];
  if ((isBlank(latitude) && isBlank(longitude)) || toBoolean(message.valid) === false) return undefined;
  const { timestamp, speedMps } = message;
  return {
    vehicleId: message.id ?? message.deviceid,
    latitude,
    longitude,
    // An offset's plus sign that was not escaped arrives as a space.
    timestamp:
      typeof timestamp === 'string' ? timestamp.replace(/(?<=T[\d:.]{5,18}) (?=\d)/, '+') : timestamp,
    // The protocol's `speed` is knots. The OsmAnd app itself has m/s, which its URL template can name.
    ...(speedMps === undefined ? { speedKnots: message.speed } : { speedMps }),
    heading: message.bearing ?? message.heading,
    accuracy: message.accuracy,
    attributes: {
      altitude: finite(message.altitude),
      battery: finite(message.batt),
      charging: toBoolean(message.charge),
      alarm: message.alarm,
    },
  };
}

/** An OwnTracks message as a position that is not yet checked. Undefined for its other kinds of message. */
export function fromOwnTracks(message: JsonObject, vehicleId: string | undefined): JsonObject | undefined {
  if (message._type === 'encrypted') {
    throw new Refusal('invalid', "Encrypted messages cannot be read: leave the app's encryption key empty.");
  }
  if (message._type !== 'location') return undefined;
  return {
    vehicleId:
      vehicleId ??
      (typeof message.topic === 'string' ? message.topic.replace(/^owntracks\//, '') : undefined),
    latitude: message.lat,
    longitude: message.lon,
    timestamp: message.tst,
    speed: message.vel,
    heading: message.cog,
    accuracy: message.acc,
    attributes: { altitude: finite(message.alt), battery: finite(message.batt) },
  };
}

function fromTraccarJson(message: JsonObject, location: JsonObject): JsonObject {
  const [coords, battery, extras] = [location.coords, location.battery, location.extras].map((part) =>
    isObject(part) ? part : {},
  );
  const level = toNumber(battery.level);
  return {
    vehicleId: message.device_id,
    latitude: coords.latitude,
    longitude: coords.longitude,
    timestamp: location.timestamp,
    speedMps: coords.speed,
    heading: coords.heading,
    accuracy: coords.accuracy,
    attributes: {
      altitude: finite(coords.altitude),
      battery: level >= 0 ? Math.round(level * 100) : undefined,
      charging: toBoolean(battery.is_charging),
      alarm: extras.alarm,
    },
  };
}

function finite(value: unknown): number | undefined {
  const number = toNumber(value);
  return Number.isFinite(number) ? number : undefined;
}

function toBoolean(value: unknown): boolean | undefined {
  if (value === true || value === 'true' || value === '1') return true;
  return value === false || value === 'false' || value === '0' ? false : undefined;
}
