import type { SignOfLife } from '../../stream/blocks/position-block.ts';
import type { SpeedUnit } from '../field-names.ts';
import type { DateOrder } from '../spelled-time.ts';

/**
 * How a known program writes positions, where that differs from what the usual names mean. Its fields are given as
 * paths. `a.b` is a path through JSON objects, and also matches a flat name such as `a_b`, `a.b` or `A B`.
 */
export interface PositionLayout {
  name: string;
  /** A record or a table that has all of these is in this layout. */
  marks: string[];
  /** Set if the marks are too usual to go by in JSON, which may come over HTTP, where no note says how it was read. */
  isOnlyForTables?: boolean;
  /** Where each of our fields is found. The rest go by their usual names. */
  fields?: Record<string, string>;
  /** The unit of a speed that states none. */
  speedUnit?: SpeedUnit;
  dateOrder?: DateOrder;
  /** For each of our fields, the number that means "not available". */
  unavailable?: Record<string, number>;
  /** Attributes that lie in nested objects. `percentOf` reads a share from 0 to 1. */
  attributes?: Record<string, string | { percentOf: string }>;
  /** Our names for its attributes. */
  renames?: Record<string, string>;
  /** Fields that say nothing of the vehicle, and so do not become attributes. */
  ignores?: string[];
  /** The field that gives a message's kind, the kind that is a position, and the kinds that are signs of life. */
  kinds?: { field: string; position: string; signsOfLife: Record<SignOfLife, string[]> };
}

/** In Traccar `battery` is volts. Here it is a percentage, as it is from every app. */
const TRACCAR_NAMES = { batteryLevel: 'battery', battery: 'batteryVolts', charge: 'charging' };

const TRACCAR_EXPORT = { name: "Traccar's export", speedUnit: 'knots', renames: TRACCAR_NAMES } as const;

/** It has no marks, as its names are the usual ones. The routes for devices apply it. */
export const OSMAND: PositionLayout = { name: 'the OsmAnd protocol', marks: [], speedUnit: 'knots' };

export const TRACCAR_CLIENT: PositionLayout = {
  name: "Traccar Client's JSON",
  marks: ['device_id', 'location.coords.latitude'],
  fields: {
    latitude: 'location.coords.latitude',
    longitude: 'location.coords.longitude',
    timestamp: 'location.timestamp',
    speedMps: 'location.coords.speed',
    heading: 'location.coords.heading',
    accuracy: 'location.coords.accuracy',
    attributes: 'location.extras',
  },
  attributes: {
    altitude: 'location.coords.altitude',
    battery: { percentOf: 'location.battery.level' },
    charging: 'location.battery.is_charging',
    alarm: 'location.alarm',
    odometer: 'location.odometer',
    motion: 'location.is_moving',
    mock: 'location.mock',
  },
};

export const OWNTRACKS: PositionLayout = {
  name: 'OwnTracks',
  marks: ['tst', 'lat', 'lon'],
  fields: { timestamp: 'tst', speedKmh: 'vel', accuracy: 'acc' },
  renames: { alt: 'altitude', batt: 'battery' },
  ignores: ['_type', '_id', '_http', 'topic', 'tid', 'created_at', 'SSID', 'BSSID'],
  // The place and time in a waypoint are those of a region, and the time in a last will is that of connecting.
  kinds: {
    field: '_type',
    position: 'location',
    signsOfLife: {
      heartbeat:
        'beacon card cmd configuration dump request status steps transition waypoint waypoints'.split(' '),
      fault: ['lwt'],
    },
  },
};

/** The first whose marks are all there applies. */
export const POSITION_LAYOUTS: readonly PositionLayout[] = [
  {
    name: "Traccar's forwarded positions",
    marks: ['device.uniqueId', 'position.fixTime'],
    fields: {
      vehicleId: 'device.uniqueId',
      latitude: 'position.latitude',
      longitude: 'position.longitude',
      timestamp: 'position.fixTime',
      valid: 'position.valid',
      speed: 'position.speed',
      heading: 'position.course',
      accuracy: 'position.accuracy',
      attributes: 'position.attributes',
    },
    speedUnit: 'knots',
    attributes: { altitude: 'position.altitude' },
    renames: TRACCAR_NAMES,
  },
  // People delete columns from an export, so either set of names will do.
  { ...TRACCAR_EXPORT, marks: ['fixTime', 'protocol', 'deviceId', 'serverTime'] },
  { ...TRACCAR_EXPORT, marks: ['fixTime', 'course', 'deviceTime', 'valid'] },
  TRACCAR_CLIENT,
  OWNTRACKS,
  {
    name: 'AIS',
    marks: ['MMSI', 'SOG'],
    // Its `Heading` is where the bow points. `COG` is where the ship goes.
    fields: { speed: 'SOG', heading: 'COG' },
    speedUnit: 'knots',
    unavailable: { latitude: 91, longitude: 181, speed: 102.3, heading: 360 },
  },
  { name: 'GPSLogger', marks: ['time', 'lat', 'lon', 'satellites', 'provider'], speedUnit: 'mps' },
  {
    name: 'GPSLogger',
    marks: ['time', 'lat', 'lon', 'elevation', 'accuracy', 'bearing'],
    isOnlyForTables: true,
    speedUnit: 'mps',
  },
  { name: "GPSLogger's GeoJSON", marks: ['time_long', 'provider'], speedUnit: 'mps' },
  {
    name: 'Overland',
    marks: ['horizontal_accuracy', 'vertical_accuracy', 'battery_state'],
    speedUnit: 'mps',
  },
  {
    name: 'GTFS-realtime',
    marks: ['vehicle.position.latitude'],
    fields: {
      vehicleId: 'vehicle.vehicle.id',
      latitude: 'vehicle.position.latitude',
      longitude: 'vehicle.position.longitude',
      timestamp: 'vehicle.timestamp',
      speed: 'vehicle.position.speed',
      heading: 'vehicle.position.bearing',
    },
    speedUnit: 'mps',
  },
  {
    name: 'GTFS-realtime',
    marks: ['position_latitude', 'trip_id'],
    fields: { speed: 'position_speed', heading: 'position_bearing' },
    speedUnit: 'mps',
  },
  { name: 'GTFS-realtime', marks: ['trip_id', 'current_status'], isOnlyForTables: true, speedUnit: 'mps' },
  { name: 'GTFS-realtime', marks: ['trip_id', 'current_stop_sequence'], speedUnit: 'mps' },
  {
    name: 'a Columbus logger',
    marks: ['TAG', 'LATITUDE N/S', 'LONGITUDE E/W'],
    fields: { latitude: 'LATITUDE N/S', longitude: 'LONGITUDE E/W' },
    dateOrder: 'ymd',
  },
];
