import type { Stop, Trip } from '../trip.ts';
import {
  type Block,
  type BlockDraft,
  type Columns,
  DEGREES,
  HUNDREDTHS,
  NUMBER,
  PROFILE,
  REMOVED,
  REVISION,
  type Row,
  textColumn,
} from './columns.ts';
import { ID, PLACE, PROFILE_FIELDS, SPAN_FIELDS, VEHICLE_ID } from './fields.ts';
import { derivedId } from './ids.ts';
import { NO_PROFILE } from './profile.ts';
import type { RecordType } from './record.ts';

const LEG_COLUMNS = {
  timeMs: NUMBER,
  endMs: NUMBER,
  latitude: DEGREES,
  longitude: DEGREES,
  fencesNumber: textColumn('fenceIds'),
  profileNumber: PROFILE,
  revision: REVISION,
  removed: REMOVED,
} satisfies Columns;

const STOP_COLUMNS = { ...LEG_COLUMNS, idleMs: NUMBER } satisfies Columns;

const TRIP_COLUMNS = {
  ...LEG_COLUMNS,
  distanceMeters: NUMBER,
  maxSpeedKmh: HUNDREDTHS,
  toLatitude: DEGREES,
  toLongitude: DEGREES,
  toFencesNumber: textColumn('toFenceIds'),
} satisfies Columns;

/** A leg is a trip or a stop. Its time and place are those of its start. Its totals are NaN while it is open. */
export abstract class LegRow implements Row {
  vehicleId = '';
  profile = NO_PROFILE;
  timeMs = Number.NaN;
  endMs = Infinity;
  latitude = Number.NaN;
  longitude = Number.NaN;
  /** The ids of the fences there, as JSON. */
  fences = '[]';
  revision = 1;
  removed = false;

  read(block: Block<typeof LEG_COLUMNS>, row: number): this {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.timeMs = columns.timeMs[row];
    this.endMs = columns.endMs[row];
    this.latitude = columns.latitude[row];
    this.longitude = columns.longitude[row];
    this.fences = block.fenceIds[columns.fencesNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.revision = columns.revision[row];
    this.removed = columns.removed[row] === 1;
    return this;
  }

  write({ columns, lists }: BlockDraft<typeof LEG_COLUMNS>, row: number): void {
    columns.timeMs[row] = this.timeMs;
    columns.endMs[row] = this.endMs;
    columns.latitude[row] = this.latitude;
    columns.longitude[row] = this.longitude;
    columns.fencesNumber[row] = lists.fenceIds.numberOf(this.fences);
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
    columns.revision[row] = this.revision;
    columns.removed[row] = this.removed ? 1 : 0;
  }
}

export class StopRow extends LegRow {
  idleMs = Number.NaN;

  override read(block: Block<typeof STOP_COLUMNS>, row: number): this {
    this.idleMs = block.columns.idleMs[row];
    return super.read(block, row);
  }

  override write(draft: BlockDraft<typeof STOP_COLUMNS>, row: number): void {
    draft.columns.idleMs[row] = this.idleMs;
    super.write(draft, row);
  }
}

export class TripRow extends LegRow {
  distanceMeters = Number.NaN;
  maxSpeedKmh = Number.NaN;
  toLatitude = Number.NaN;
  toLongitude = Number.NaN;
  toFences = '[]';

  override read(block: Block<typeof TRIP_COLUMNS>, row: number): this {
    const { columns } = block;
    this.distanceMeters = columns.distanceMeters[row];
    this.maxSpeedKmh = columns.maxSpeedKmh[row];
    this.toLatitude = columns.toLatitude[row];
    this.toLongitude = columns.toLongitude[row];
    this.toFences = block.toFenceIds[columns.toFencesNumber[row]];
    return super.read(block, row);
  }

  override write(draft: BlockDraft<typeof TRIP_COLUMNS>, row: number): void {
    const { columns, lists } = draft;
    columns.distanceMeters[row] = this.distanceMeters;
    columns.maxSpeedKmh[row] = this.maxSpeedKmh;
    columns.toLatitude[row] = this.toLatitude;
    columns.toLongitude[row] = this.toLongitude;
    columns.toFencesNumber[row] = lists.toFenceIds.numberOf(this.toFences);
    super.write(draft, row);
  }
}

export const STOPS: RecordType<StopRow, Stop> = {
  name: 'stops',
  columns: STOP_COLUMNS,
  Row: StopRow,
  identity: [],
  id: (row) => derivedId(row.timeMs, 'stop', row.vehicleId),
  fields: {
    id: ID,
    vehicleId: VEHICLE_ID,
    ...SPAN_FIELDS,
    place: PLACE,
    fences: { type: 'keyword', value: (row) => JSON.parse(row.fences) },
    idleSeconds: { type: 'double', value: (row) => row.idleMs / 1000 },
    ...PROFILE_FIELDS,
  },
  timeField: 'start',
  erasedOn: 'events',
};

export const TRIPS: RecordType<TripRow, Trip> = {
  name: 'trips',
  columns: TRIP_COLUMNS,
  Row: TripRow,
  identity: [],
  id: (row) => derivedId(row.timeMs, 'trip', row.vehicleId),
  fields: {
    id: ID,
    vehicleId: VEHICLE_ID,
    ...SPAN_FIELDS,
    place: { ...PLACE, isIndexOnly: true },
    distanceMeters: { type: 'double', value: (row) => row.distanceMeters },
    maxSpeed: { type: 'float', value: (row) => row.maxSpeedKmh },
    from: { type: 'userData', value: (row) => placeText(row.latitude, row.longitude, row.fences) },
    to: {
      type: 'userData',
      value: (row) =>
        row.endMs === Infinity ? undefined : placeText(row.toLatitude, row.toLongitude, row.toFences),
    },
    ...PROFILE_FIELDS,
  },
  timeField: 'start',
  erasedOn: 'events',
};

function placeText(latitude: number, longitude: number, fences: string): string {
  return JSON.stringify({ latitude, longitude, fences: JSON.parse(fences) });
}
