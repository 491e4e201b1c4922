import type { Alert } from '../alert.ts';
import { ALERT_TYPES, type AlertType, CLOSE_REASONS, type CloseReason } from '../rules.ts';
import {
  type Block,
  type BlockDraft,
  type Columns,
  DEGREES,
  FLAG,
  HUNDREDTHS,
  NUMBER,
  PROFILE,
  REVISION,
  type Row,
  TENTHS,
  textColumn,
  WHOLE,
} from './columns.ts';
import { readFenceLabel } from './fence-label.ts';
import {
  FENCE_FIELDS,
  type Fields,
  ID,
  PLACE,
  PROFILE_FIELDS,
  shownOwner,
  UNINDEXED,
  VEHICLE_ID,
} from './fields.ts';
import { readGaps, totalMs } from './gaps.ts';
import { derivedId } from './ids.ts';
import { NO_PROFILE } from './profile.ts';
import type { RecordType } from './record.ts';

export const REASONS = [undefined, ...CLOSE_REASONS] as const;

export const ALERT_COLUMNS = {
  typeNumber: WHOLE,
  timeMs: NUMBER,
  latitude: DEGREES,
  longitude: DEGREES,
  speedKmh: HUNDREDTHS,
  distanceMeters: TENTHS,
  createdAtMs: NUMBER,
  sequence: WHOLE,
  visitStartMs: NUMBER,
  visitLatitude: DEGREES,
  visitLongitude: DEGREES,
  visitCause: WHOLE,
  initial: FLAG,
  late: FLAG,
  reasonNumber: WHOLE,
  fenceNumber: textColumn('fenceLabels'),
  profileNumber: PROFILE,
  visitGapsNumber: textColumn('visitGaps'),
  supersedesNumber: textColumn('supersededIds'),
  vehicleNameNumber: textColumn('vehicleNames'),
  attributesNumber: textColumn('attributes'),
  propertiesNumber: textColumn('properties'),
  superseded: FLAG,
  revision: REVISION,
  skipsRecipients: { ...FLAG, stored: false },
  skipsFeeds: { ...FLAG, stored: false },
} satisfies Columns;

export type AlertBlock = Block<typeof ALERT_COLUMNS>;

export class AlertRow implements Row {
  type: AlertType = 'enter';
  vehicleId = '';
  profile = NO_PROFILE;
  /** These three are '' for none. The vehicle's attributes and the fence's properties are JSON. */
  vehicleName = '';
  attributes = '';
  properties = '';
  /** See `writeFenceLabel`. */
  fenceLabel = '';
  timeMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  speedKmh = Number.NaN;
  /** Rounded to tenths; NaN for a polygon. */
  distanceMeters = Number.NaN;
  createdAtMs = Number.NaN;
  /** Counts the vehicle's alerts, and so orders those with one time. */
  sequence = 0;
  /** When and where its visit or breach began; NaN if it belongs to none. */
  visitStartMs = Number.NaN;
  visitLatitude = Number.NaN;
  visitLongitude = Number.NaN;
  /** 0 if a position opened the visit. Edits can open several at one position, and this tells them apart. */
  visitCause = 0;
  /** Whether its visit was found already under way. */
  initial = false;
  late = false;
  reason: CloseReason | undefined = undefined;
  /** Its visit's gaps so far. See `writeGaps`. */
  visitGaps = '';
  /** The id of the alert that it replaces, or ''. */
  supersedes = '';
  superseded = false;
  revision = 1;
  /** Whether it is kept from its fence's texts, e-mails and webhooks. */
  skipsRecipients = false;
  /** Whether it is kept from the alert stream and the `alerts` topic. */
  skipsFeeds = false;

  read(block: AlertBlock, row: number): this {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.type = ALERT_TYPES[columns.typeNumber[row]];
    this.timeMs = columns.timeMs[row];
    this.latitude = columns.latitude[row];
    this.longitude = columns.longitude[row];
    this.speedKmh = columns.speedKmh[row];
    this.distanceMeters = columns.distanceMeters[row];
    this.createdAtMs = columns.createdAtMs[row];
    this.sequence = columns.sequence[row];
    this.visitStartMs = columns.visitStartMs[row];
    this.visitLatitude = columns.visitLatitude[row];
    this.visitLongitude = columns.visitLongitude[row];
    this.visitCause = columns.visitCause[row];
    this.initial = columns.initial[row] === 1;
    this.late = columns.late[row] === 1;
    this.reason = REASONS[columns.reasonNumber[row]];
    this.fenceLabel = block.fenceLabels[columns.fenceNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.visitGaps = block.visitGaps[columns.visitGapsNumber[row]];
    this.supersedes = block.supersededIds[columns.supersedesNumber[row]];
    this.vehicleName = block.vehicleNames[columns.vehicleNameNumber[row]];
    this.attributes = block.attributes[columns.attributesNumber[row]];
    this.properties = block.properties[columns.propertiesNumber[row]];
    this.superseded = columns.superseded[row] === 1;
    this.revision = columns.revision[row];
    this.skipsRecipients = columns.skipsRecipients[row] === 1;
    this.skipsFeeds = columns.skipsFeeds[row] === 1;
    return this;
  }

  write({ columns, lists }: BlockDraft<typeof ALERT_COLUMNS>, row: number): void {
    columns.typeNumber[row] = ALERT_TYPES.indexOf(this.type);
    columns.timeMs[row] = this.timeMs;
    columns.latitude[row] = this.latitude;
    columns.longitude[row] = this.longitude;
    columns.speedKmh[row] = this.speedKmh;
    columns.distanceMeters[row] = this.distanceMeters;
    columns.createdAtMs[row] = this.createdAtMs;
    columns.sequence[row] = this.sequence;
    columns.visitStartMs[row] = this.visitStartMs;
    columns.visitLatitude[row] = this.visitLatitude;
    columns.visitLongitude[row] = this.visitLongitude;
    columns.visitCause[row] = this.visitCause;
    columns.initial[row] = this.initial ? 1 : 0;
    columns.late[row] = this.late ? 1 : 0;
    columns.reasonNumber[row] = this.reason === undefined ? 0 : REASONS.indexOf(this.reason);
    columns.fenceNumber[row] = lists.fenceLabels.numberOf(this.fenceLabel);
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
    columns.visitGapsNumber[row] = lists.visitGaps.numberOf(this.visitGaps);
    columns.supersedesNumber[row] = lists.supersededIds.numberOf(this.supersedes);
    columns.vehicleNameNumber[row] = lists.vehicleNames.numberOf(this.vehicleName);
    columns.attributesNumber[row] = lists.attributes.numberOf(this.attributes);
    columns.propertiesNumber[row] = lists.properties.numberOf(this.properties);
    columns.superseded[row] = this.superseded ? 1 : 0;
    columns.revision[row] = this.revision;
    columns.skipsRecipients[row] = this.skipsRecipients ? 1 : 0;
    columns.skipsFeeds[row] = this.skipsFeeds ? 1 : 0;
  }
}

/** The fields with which both an alert and a visit end. */
export const CIRCUMSTANCE_FIELDS = {
  ...PROFILE_FIELDS,
  fenceOwner: { type: 'keyword', value: (row) => shownOwner(readFenceLabel(row.fenceLabel).owner) },
  aroundVehicleId: { type: 'keyword', value: (row) => readFenceLabel(row.fenceLabel).aroundVehicleId },
  aroundOwner: { type: 'keyword', value: (row) => readFenceLabel(row.fenceLabel).aroundOwner },
  late: { type: 'boolean', value: (row) => row.late || undefined },
  reason: { type: 'keyword', value: (row) => row.reason },
} satisfies Fields<Row & Pick<AlertRow, 'fenceLabel' | 'late' | 'reason'>>;

export const ALERTS: RecordType<AlertRow, Alert> = {
  name: 'alerts',
  columns: ALERT_COLUMNS,
  Row: AlertRow,
  identity: [
    'latitude',
    'longitude',
    'typeNumber',
    'visitStartMs',
    'visitLatitude',
    'visitLongitude',
    'visitCause',
  ],
  id(row: AlertRow): string {
    const { owner, id, aroundVehicleId } = readFenceLabel(row.fenceLabel);
    const { timeMs, type, vehicleId, latitude, longitude } = row;
    const own = derivedId(timeMs, type, vehicleId, owner, id, latitude, longitude, visitIdOf(row) ?? '');
    return aroundVehicleId === undefined ? own : derivedId(timeMs, own, aroundVehicleId);
  },
  types: ALERT_TYPES,
  fields: {
    id: ID,
    type: { type: 'keyword', value: (row) => row.type },
    vehicleId: VEHICLE_ID,
    vehicleName: { type: 'keyword', value: (row) => row.vehicleName || undefined },
    ...FENCE_FIELDS,
    timestamp: { type: 'date', value: (row) => row.timeMs },
    place: {
      ...PLACE,
      value: (row) => (Number.isNaN(row.latitude) ? undefined : row),
      indexedAs: 'actual_coords',
    },
    createdAt: { type: 'date', value: (row) => row.createdAtMs },
    visitId: { type: 'keyword', value: visitIdOf },
    speed: { type: 'float', value: (row) => row.speedKmh },
    distanceMeters: { type: 'double', value: (row) => row.distanceMeters, indexedAs: 'actual_distance' },
    thresholdMeters: {
      type: 'double',
      value: (row) => readFenceLabel(row.fenceLabel).thresholdMeters,
      indexedAs: 'expected_distance',
    },
    center: {
      type: 'point',
      value: (row) => readFenceLabel(row.fenceLabel).center,
      indexedAs: 'expected_coords',
    },
    limitKmh: { type: 'double', value: (row) => (row.type === 'speeding' ? limitOf(row) : undefined) },
    limitSeconds: { type: 'double', value: (row) => (row.type === 'speeding' ? undefined : limitOf(row)) },
    durationSeconds: { type: 'double', value: durationSecondsOf },
    attributes: { type: 'userData', value: (row) => row.attributes || undefined },
    properties: { type: 'userData', value: (row) => row.properties || undefined },
    initial: { type: 'boolean', value: (row) => (row.initial && row.type === 'enter') || undefined },
    ...CIRCUMSTANCE_FIELDS,
    supersedes: { type: 'keyword', value: (row) => row.supersedes || undefined },
    superseded: { type: 'boolean', value: (row) => row.superseded || undefined },
    hourUtc: {
      type: 'long',
      value: (row) => new Date(row.timeMs).getUTCHours(),
      mapping: { type: 'byte' },
      isIndexOnly: true,
    },
  },
  timeField: 'timestamp',
  order: 'sequence',
  orderFields: { sequence: { type: 'long', value: (row) => row.sequence, mapping: UNINDEXED } },
  erasedOn: 'events',
  counts: [{ total: 'alerts' }],
};

export function visitId(
  { vehicleId, fenceLabel }: Pick<AlertRow, 'vehicleId' | 'fenceLabel'>,
  startMs: number,
  latitude: number,
  longitude: number,
  cause: number,
): string {
  const { owner, id, aroundVehicleId } = readFenceLabel(fenceLabel);
  const own = derivedId(startMs, vehicleId, owner, id, latitude, longitude, cause);
  return aroundVehicleId === undefined ? own : derivedId(startMs, own, aroundVehicleId);
}

function limitOf({ type, fenceLabel }: AlertRow): number | undefined {
  return readFenceLabel(fenceLabel).limits?.[type];
}

function durationSecondsOf({ type, timeMs, visitStartMs, visitGaps }: AlertRow): number | undefined {
  if (type !== 'exit' && type !== 'clear') return undefined;
  return Math.max(0, timeMs - visitStartMs - (visitGaps ? totalMs(readGaps(visitGaps)) : 0)) / 1000;
}

function visitIdOf(alert: AlertRow): string | undefined {
  if (Number.isNaN(alert.visitStartMs)) return undefined;
  return visitId(alert, alert.visitStartMs, alert.visitLatitude, alert.visitLongitude, alert.visitCause);
}
