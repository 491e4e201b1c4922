import type { StoredPosition } from '../position.ts';
import {
  type Block,
  type BlockDraft,
  type Columns,
  DEGREES,
  FLAG,
  HUNDREDTHS,
  NUMBER,
  PROFILE,
  REMOVED,
  REVISION,
  type Row,
  textColumn,
  WHOLE,
} from './columns.ts';
import { PLACE, PROFILE_FIELDS, UNINDEXED, VEHICLE_ID } from './fields.ts';
import { derivedId } from './ids.ts';
import { NO_PROFILE } from './profile.ts';
import type { RecordType } from './record.ts';

/**
 * A `heartbeat` shows that the tracker works, and postpones `silent`. A `fault` does not: it is a fix that is marked
 * invalid, or a last will, and a jammed tracker must still be reported.
 */
const SIGNS_OF_LIFE = [undefined, 'heartbeat', 'fault'] as const;
export type SignOfLife = NonNullable<(typeof SIGNS_OF_LIFE)[number]>;

/** The sources that can be cut off while the rest of us is up. A block holds a place in this list: add to the end only. */
const CONNECTED_SOURCES = [undefined, 'mqtt', 'gtfs-realtime'] as const;
export type ConnectedSource = NonNullable<(typeof CONNECTED_SOURCES)[number]>;

/** For a record of the telemetry topic whose key is not its vehicle's id. The vehicle's next may go to any partition. */
export const ANY_PARTITION = -1;

/** A way in that can hold positions back: such a source, or the number of a partition of the telemetry topic. */
export type PositionSource = ConnectedSource | number;

/** Partitions are numbered downwards from -1, which stands for any. */
export function sourceNumberOf(source: PositionSource | undefined): number {
  if (source === undefined) return 0;
  return typeof source === 'number' ? -2 - source : CONNECTED_SOURCES.indexOf(source);
}

export function sourceNumbered(number: number): PositionSource | undefined {
  if (number < 0) return (-2 - number) | 0;
  return number > 0 ? CONNECTED_SOURCES[number] : undefined;
}

/** As many of an id's digits as a number holds exactly. */
const PLACE_HASH_DIGITS = 10;

export const POSITION_COLUMNS = {
  timeMs: NUMBER,
  latitude: DEGREES,
  longitude: DEGREES,
  speedKmh: HUNDREDTHS,
  heading: HUNDREDTHS,
  accuracyMeters: HUNDREDTHS,
  receivedAtMs: { ...NUMBER, stored: 'late' },
  late: FLAG,
  tie: WHOLE,
  attributesNumber: textColumn('attributes'),
  profileNumber: PROFILE,
  signOfLife: { ...WHOLE, stored: false },
  deviceTimeMs: NUMBER,
  stray: FLAG,
  revision: REVISION,
  removed: REMOVED,
  source: { ...WHOLE, stored: false },
} satisfies Columns;

export type PositionBlock = Block<typeof POSITION_COLUMNS>;

export class PositionRow implements Row {
  vehicleId = '';
  /** A whole number. */
  timeMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  /** These three are NaN when unknown, and otherwise rounded to hundredths. */
  speedKmh = Number.NaN;
  heading = Number.NaN;
  accuracyMeters = Number.NaN;
  receivedAtMs = Number.NaN;
  /** A JSON object as text, or '' for none. Most stages pass it on unparsed. */
  attributes = '';
  /** Set on a message that has no usable fix. Its latitude and longitude are then NaN. */
  signOfLife: SignOfLife | undefined = undefined;
  source: PositionSource | undefined = undefined;
  // The geofence worker sets the rest.
  late = false;
  /** How many of the vehicle's positions with the same time arrived before it. */
  tie = 0;
  profile = NO_PROFILE;
  /** The time that the tracker gave, if `timeMs` has been mended; otherwise NaN. */
  deviceTimeMs = Number.NaN;
  /** It jumped off its vehicle's track, and the vehicle came straight back. */
  stray = false;
  /** What is learned of a position after it was stored is sent as the same position with a higher revision. */
  revision = 1;
  /** Set on a revision that deletes it, because it is stored again with a mended time. */
  removed = false;

  read(block: PositionBlock, row: number): this {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.timeMs = columns.timeMs[row];
    this.latitude = columns.latitude[row];
    this.longitude = columns.longitude[row];
    this.speedKmh = columns.speedKmh[row];
    this.heading = columns.heading[row];
    this.accuracyMeters = columns.accuracyMeters[row];
    this.receivedAtMs = columns.receivedAtMs[row];
    this.late = columns.late[row] === 1;
    this.tie = columns.tie[row];
    this.attributes = block.attributes[columns.attributesNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.signOfLife = SIGNS_OF_LIFE[columns.signOfLife[row]];
    this.deviceTimeMs = columns.deviceTimeMs[row];
    this.stray = columns.stray[row] === 1;
    this.revision = columns.revision[row];
    this.removed = columns.removed[row] === 1;
    this.source = sourceNumbered(columns.source[row]);
    return this;
  }

  write({ columns, lists }: BlockDraft<typeof POSITION_COLUMNS>, row: number): void {
    columns.timeMs[row] = this.timeMs;
    columns.latitude[row] = this.latitude;
    columns.longitude[row] = this.longitude;
    columns.speedKmh[row] = this.speedKmh;
    columns.heading[row] = this.heading;
    columns.accuracyMeters[row] = this.accuracyMeters;
    columns.receivedAtMs[row] = this.receivedAtMs;
    columns.late[row] = this.late ? 1 : 0;
    columns.tie[row] = this.tie;
    columns.attributesNumber[row] = lists.attributes.numberOf(this.attributes);
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
    columns.signOfLife[row] = this.signOfLife === undefined ? 0 : SIGNS_OF_LIFE.indexOf(this.signOfLife);
    columns.deviceTimeMs[row] = this.deviceTimeMs;
    columns.stray[row] = this.stray ? 1 : 0;
    columns.revision[row] = this.revision;
    columns.removed[row] = this.removed ? 1 : 0;
    columns.source[row] = sourceNumberOf(this.source);
  }
}

export const POSITIONS: RecordType<PositionRow, StoredPosition> = {
  name: 'positions',
  columns: POSITION_COLUMNS,
  Row: PositionRow,
  identity: ['latitude', 'longitude'],
  id: (row) => derivedId(row.timeMs, row.vehicleId, row.latitude, row.longitude),
  fields: {
    vehicleId: VEHICLE_ID,
    place: PLACE,
    geohash: { type: 'geohash', value: (row) => row, isIndexOnly: true },
    timestamp: { type: 'date', value: (row) => row.timeMs },
    speed: { type: 'float', value: (row) => row.speedKmh },
    heading: { type: 'float', value: (row) => row.heading, mapping: UNINDEXED },
    accuracy: { type: 'float', value: (row) => row.accuracyMeters, mapping: UNINDEXED },
    attributes: { type: 'userData', value: (row) => row.attributes || undefined },
    ...PROFILE_FIELDS,
    late: { type: 'boolean', value: (row) => row.late || undefined },
    receivedAt: { type: 'date', value: (row) => (row.late ? row.receivedAtMs : undefined) },
    stray: { type: 'boolean', value: (row) => row.stray || undefined },
    deviceTime: { type: 'date', value: (row) => row.deviceTimeMs },
  },
  timeField: 'timestamp',
  order: 'tie',
  orderFields: {
    tie: { type: 'long', value: (row) => row.tie, mapping: { ...UNINDEXED, type: 'integer' } },
    // Late positions can share a time and a tie, and Elasticsearch cannot sort by a document's id.
    placeHash: {
      type: 'long',
      value: (_, id) => Number.parseInt(id.slice(-PLACE_HASH_DIGITS), 32),
      mapping: UNINDEXED,
    },
  },
  tieBreak: (row) => `${row.latitude},${row.longitude}`,
  erasedOn: 'tracks',
  counts: [{ total: 'positions' }, { total: 'late', flag: 'late' }],
};
