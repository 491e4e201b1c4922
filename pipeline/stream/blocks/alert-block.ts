import { ALERT_TYPES, type AlertType, CLOSE_REASONS, type CloseReason } from '../../../schemas/alert.ts';
import { Dictionary } from '../../collections/dictionary.ts';
import { ColumnWriter, nameColumns } from './column-writer.ts';
import { pack, unpack } from './packing.ts';
import { NO_PROFILE, type Profile } from './profile.ts';
import { fromRuns, toRuns } from './runs.ts';

// The order is part of the stored format, and `AlertBlockWriter.add` follows it.
const COLUMNS = [
  'typeNumber',
  'timeMs',
  'latitude',
  'longitude',
  'speedKmh',
  'distanceMeters',
  'createdAtMs',
  'sequence',
  'visitStartMs',
  'visitLatitude',
  'visitLongitude',
  'visitCause',
  'initial',
  'late',
  'reasonNumber',
  'fenceNumber',
  'profileNumber',
] as const;

interface Header {
  vehicleIds: string[];
  /** See `writeFenceLabel`. */
  fenceLabels: string[];
  profiles: Profile[];
}

/** Alerts in columns. Ids and JSON are made from a row only when somebody looks at it. */
export interface AlertBlock extends Header {
  rowCount: number;
  columns: Record<(typeof COLUMNS)[number], Float64Array>;
}

/** One alert. Hot loops refill one of these, so nothing may keep a reference to it. */
export class AlertRow {
  type: AlertType = 'enter';
  vehicleId = '';
  profile = NO_PROFILE;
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

  read(block: AlertBlock, row: number): this {
    const { columns } = block;
    this.type = ALERT_TYPES[columns.typeNumber[row]];
    this.vehicleId = block.vehicleIds[row];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.fenceLabel = block.fenceLabels[columns.fenceNumber[row]];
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
    this.reason = columns.reasonNumber[row] === 0 ? undefined : CLOSE_REASONS[columns.reasonNumber[row] - 1];
    return this;
  }
}

export class AlertBlockWriter {
  readonly #table: ColumnWriter;
  readonly #vehicleIds: string[] = [];
  readonly #fenceLabels = new Dictionary<string>();
  readonly #profiles = new Dictionary<Profile>();

  constructor(expectedRows?: number) {
    this.#table = new ColumnWriter(COLUMNS.length, expectedRows);
  }

  get rowCount(): number {
    return this.#table.rowCount;
  }

  add(alert: AlertRow): void {
    const row = this.#table.addRow();
    const { values, capacity } = this.#table;
    this.#vehicleIds.push(alert.vehicleId);
    values[row] = ALERT_TYPES.indexOf(alert.type);
    values[row + capacity] = alert.timeMs;
    values[row + 2 * capacity] = alert.latitude;
    values[row + 3 * capacity] = alert.longitude;
    values[row + 4 * capacity] = alert.speedKmh;
    values[row + 5 * capacity] = alert.distanceMeters;
    values[row + 6 * capacity] = alert.createdAtMs;
    values[row + 7 * capacity] = alert.sequence;
    values[row + 8 * capacity] = alert.visitStartMs;
    values[row + 9 * capacity] = alert.visitLatitude;
    values[row + 10 * capacity] = alert.visitLongitude;
    values[row + 11 * capacity] = alert.visitCause;
    values[row + 12 * capacity] = alert.initial ? 1 : 0;
    values[row + 13 * capacity] = alert.late ? 1 : 0;
    values[row + 14 * capacity] = alert.reason === undefined ? 0 : CLOSE_REASONS.indexOf(alert.reason) + 1;
    values[row + 15 * capacity] = this.#fenceLabels.numberOf(alert.fenceLabel);
    values[row + 16 * capacity] = this.#profiles.numberOf(alert.profile);
  }

  finish(): AlertBlock {
    return {
      rowCount: this.rowCount,
      vehicleIds: this.#vehicleIds,
      fenceLabels: this.#fenceLabels.values,
      profiles: this.#profiles.values,
      columns: nameColumns(COLUMNS, this.#table.columns()),
    };
  }
}

export function packAlerts(block: AlertBlock): Uint8Array {
  const { vehicleIds, fenceLabels, profiles } = block;
  const columns = COLUMNS.map((name) => block.columns[name]);
  return pack('alerts', { vehicleIds: toRuns(vehicleIds), fenceLabels, profiles }, block.rowCount, columns);
}

export function unpackAlerts(packed: Uint8Array): AlertBlock {
  const { header, rowCount, columns } = unpack<Header>(packed);
  const { vehicleIds, fenceLabels, profiles } = header;
  return {
    rowCount,
    vehicleIds: fromRuns(vehicleIds),
    fenceLabels,
    profiles,
    columns: nameColumns(COLUMNS, columns),
  };
}
