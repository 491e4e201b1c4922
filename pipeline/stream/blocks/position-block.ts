import { Dictionary } from '../../collections/dictionary.ts';
import { ColumnWriter, nameColumns } from './column-writer.ts';
import { pack, unpack } from './packing.ts';
import { NO_PROFILE, type Profile } from './profile.ts';
import { fromRuns, toRuns } from './runs.ts';

// The order is part of the stored format, and `PositionBlockWriter.add` follows it.
const COLUMNS = [
  'timeMs',
  'latitude',
  'longitude',
  'speedKmh',
  'heading',
  'accuracyMeters',
  'receivedAtMs',
  'late',
  'tie',
  'attributesNumber',
  'profileNumber',
  'signOfLife',
] as const;

/**
 * A `heartbeat` shows that the tracker works, and postpones `silent`. A `fault` does not: it is a fix that is marked
 * invalid, or a last will, and a jammed tracker must still be reported.
 */
const SIGNS_OF_LIFE = [undefined, 'heartbeat', 'fault'] as const;
export type SignOfLife = NonNullable<(typeof SIGNS_OF_LIFE)[number]>;

interface Header {
  vehicleIds: string[];
  /** JSON objects as text, or '' for none. Most stages pass them on unparsed. */
  attributes: string[];
  profiles: Profile[];
}

/** Positions in columns, as they travel between workers. `PositionRow` says what each column holds. */
export interface PositionBlock extends Header {
  rowCount: number;
  columns: Record<(typeof COLUMNS)[number], Float64Array>;
}

/** One position. Hot loops refill one of these, so nothing may keep a reference to it. */
export class PositionRow {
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
  attributes = '';
  /** Set on a message that has no usable fix. Its latitude and longitude are then NaN. */
  signOfLife: SignOfLife | undefined = undefined;
  // The geofence worker sets the rest.
  late = false;
  /** How many of the vehicle's positions with the same time arrived before it. */
  tie = 0;
  profile = NO_PROFILE;

  read(block: PositionBlock, row: number, vehicleId = block.vehicleIds[row]): this {
    const { columns } = block;
    this.vehicleId = vehicleId;
    this.timeMs = columns.timeMs[row];
    this.latitude = columns.latitude[row];
    this.longitude = columns.longitude[row];
    this.speedKmh = columns.speedKmh[row];
    this.heading = columns.heading[row];
    this.accuracyMeters = columns.accuracyMeters[row];
    this.receivedAtMs = columns.receivedAtMs[row];
    this.late = columns.late[row] === 1;
    this.tie = columns.tie[row];
    this.signOfLife = SIGNS_OF_LIFE[columns.signOfLife[row]];
    this.attributes = block.attributes[columns.attributesNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    return this;
  }
}

export class PositionBlockWriter {
  readonly #table: ColumnWriter;
  readonly #vehicleIds: string[] = [];
  readonly #attributes = new Dictionary<string>();
  readonly #profiles = new Dictionary<Profile>();

  constructor(expectedRows?: number) {
    this.#table = new ColumnWriter(COLUMNS.length, expectedRows);
  }

  get rowCount(): number {
    return this.#table.rowCount;
  }

  add(position: PositionRow): void {
    const row = this.#table.addRow();
    const { values, capacity } = this.#table;
    this.#vehicleIds.push(position.vehicleId);
    values[row] = position.timeMs;
    values[row + capacity] = position.latitude;
    values[row + 2 * capacity] = position.longitude;
    values[row + 3 * capacity] = position.speedKmh;
    values[row + 4 * capacity] = position.heading;
    values[row + 5 * capacity] = position.accuracyMeters;
    values[row + 6 * capacity] = position.receivedAtMs;
    values[row + 7 * capacity] = position.late ? 1 : 0;
    values[row + 8 * capacity] = position.tie;
    values[row + 9 * capacity] = this.#attributes.numberOf(position.attributes);
    values[row + 10 * capacity] = this.#profiles.numberOf(position.profile);
    values[row + 11 * capacity] = SIGNS_OF_LIFE.indexOf(position.signOfLife);
  }

  finish(): PositionBlock {
    return {
      rowCount: this.rowCount,
      vehicleIds: this.#vehicleIds,
      attributes: this.#attributes.values,
      profiles: this.#profiles.values,
      columns: nameColumns(COLUMNS, this.#table.columns()),
    };
  }
}

export function packPositions(block: PositionBlock): Uint8Array {
  const { vehicleIds, attributes, profiles } = block;
  const columns = COLUMNS.map((name) => block.columns[name]);
  return pack('positions', { vehicleIds: toRuns(vehicleIds), attributes, profiles }, block.rowCount, columns);
}

export function unpackPositions(packed: Uint8Array): PositionBlock {
  const { header, rowCount, columns } = unpack<Header>(packed);
  const { vehicleIds, attributes, profiles } = header;
  return {
    rowCount,
    vehicleIds: fromRuns(vehicleIds),
    attributes,
    profiles,
    // A block of format 1 lacks the last column.
    columns: nameColumns(
      COLUMNS,
      columns.length < COLUMNS.length ? [...columns, new Float64Array(rowCount)] : columns,
    ),
  };
}
