import { LIMITS } from '../../schemas/limits.ts';
import type { Mapping } from '../../schemas/mapping.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow } from '../stream/blocks/position-block.ts';
import { type ConvertPlace, NO_FIX, placeFault, toDegrees } from '../text/coordinates.ts';
import { FIELD, KMH_PER, type SpeedUnit } from '../text/field-names.ts';
import { inputText, parseJsonOrLines, Unreadable } from '../text/json-text.ts';
import type { DateOrder } from '../text/spelled-time.ts';
import { timeOrFault } from '../text/time.ts';
import {
  idFault,
  isBlank,
  isObject,
  type JsonObject,
  show,
  toNumber,
  userDataLimits,
  userDataText,
} from '../text/values.ts';
import { othersAsAttributes, PositionFields } from './position-fields.ts';

export interface PositionReaderOptions {
  receivedAtMs: number;
  timeZone: string;
  mapping?: Mapping;
  /** Gives a reason to refuse a vehicle's positions. */
  admit?(vehicleId: string): string | undefined;
  defaultVehicleId?: string;
  dateOrder?: DateOrder;
  /** The unit of a speed whose name states none; by default km/h. */
  speedUnit?: SpeedUnit;
  convertPlace?: ConvertPlace;
}

export interface PositionSource {
  /** What `$key` means in a mapping. */
  key?: string | null;
  /** The time of a position that states none, in place of the time of receipt. NaN demands one. */
  timeMs?: number;
}

export interface RejectedPosition {
  index: number;
  reason: string;
  input: string;
  vehicleId?: string;
}

const MAX_SPEED_KMH = 100_000;

// Reading is synchronous, so all readers can share these.
const found = new PositionFields();
const row = new PositionRow();

/** Checks positions and gathers the good ones in columns. A bad one is set aside, and never throws. */
export class PositionReader {
  /** Inputs seen so far, good and bad. */
  count = 0;
  readonly rejected: RejectedPosition[] = [];
  readonly #options: PositionReaderOptions;
  readonly #speedFactor: number;
  #writer: PositionBlockWriter | undefined;
  #expectedRows: number | undefined;

  constructor(options: PositionReaderOptions, expectedRows?: number) {
    this.#expectedRows = expectedRows;
    this.#options = options;
    this.#speedFactor = KMH_PER[options.speedUnit ?? 'kmh'];
  }

  /** One HTTP body or Kafka record: a JSON object, an array, NDJSON or GeoJSON points. */
  addText(text: string, source?: PositionSource): void {
    const values = parseJsonOrLines(text);
    const inputs = values.length === 1 ? this.#inputsOf(values[0]) : this.#inputsOfLines(values);
    this.#expectedRows = Math.min(inputs.length, LIMITS.positionsPerRequest);
    const maxRejected = this.rejected.length + LIMITS.positionsPerRequest;
    for (const input of inputs) {
      if (this.rejected.length === maxRejected) {
        this.reject(`the rest was not read, after ${LIMITS.positionsPerRequest} bad positions`, input);
        return;
      }
      this.add(input, source);
    }
  }

  /** One parsed position. */
  add(value: unknown, source?: PositionSource): void {
    const fault = value instanceof Unreadable ? value.reason : this.#findFields(value, source?.key);
    if (fault) this.reject(fault, value);
    else this.addFields(found, value, source?.timeMs);
  }

  /** One position whose parts the caller has found. */
  addFields(fields: PositionFields, input: unknown, defaultTimeMs?: number): void {
    const given = fields.values[FIELD.vehicleId];
    const id = isBlank(given) ? this.#options.defaultVehicleId : given;
    const badId = idFault(id);
    if (badId) {
      this.reject(`vehicleId ${badId}`, input);
      return;
    }
    const vehicleId = typeof id === 'string' ? id : String(id);
    const refused = this.#options.admit?.(vehicleId);
    const fault =
      refused ??
      readPlace(fields, this.#options.convertPlace) ??
      this.#readTime(fields, defaultTimeMs) ??
      readExtras(fields, this.#speedFactor);
    if (fault !== undefined) {
      this.reject(fault, input, vehicleId);
      return;
    }
    row.vehicleId = vehicleId;
    row.receivedAtMs = this.#options.receivedAtMs;
    this.#writer ??= new PositionBlockWriter(this.#expectedRows);
    this.#writer.add(row);
    this.count++;
  }

  reject(reason: string, input: unknown, vehicleId?: string): void {
    const rejection: RejectedPosition = { index: this.count++, reason, input: inputText(input) };
    if (vehicleId !== undefined) rejection.vehicleId = vehicleId;
    this.rejected.push(rejection);
  }

  /** The good positions, in order of arrival. */
  finish(): PositionBlock {
    return (this.#writer ?? new PositionBlockWriter(0)).finish();
  }

  #findFields(value: unknown, key?: string | null): string | undefined {
    const { mapping } = this.#options;
    if (!isObject(value) && !(mapping && Array.isArray(value))) {
      return `a position must be a JSON object, but this is ${show(value)}`;
    }
    const record = value as JsonObject;
    found.fill(record);
    const isFeature = found.values[FIELD.latitude] === undefined && record.type === 'Feature';
    const fault = isFeature ? fillFromFeature(record) : undefined;
    if (mapping) found.map(mapping, record, key);
    return fault;
  }

  #inputsOfLines(values: unknown[]): unknown[] {
    return values.every((value) => isObject(value) && value.features === undefined)
      ? values
      : values.flatMap((value) => this.#inputsOf(value));
  }

  #inputsOf(value: unknown): unknown[] {
    if (isObject(value) && value.type === 'FeatureCollection' && Array.isArray(value.features)) {
      return value.features;
    }
    if (!Array.isArray(value)) return [value];
    const isOneRow = this.#options.mapping && value.length > 0 && typeof value[0] !== 'object';
    return isOneRow ? [value] : value;
  }

  #readTime({ values }: PositionFields, defaultTimeMs?: number): string | undefined {
    const { receivedAtMs, timeZone, dateOrder } = this.#options;
    const given = values[FIELD.date] === undefined ? values[FIELD.timestamp] : joinDateAndTime(values);
    const time = isBlank(given) ? (defaultTimeMs ?? receivedAtMs) : timeOrFault(given, timeZone, dateOrder);
    if (typeof time === 'string') return `timestamp ${time}`;
    if (Number.isNaN(time)) return 'timestamp is missing';
    if (time > receivedAtMs + LIMITS.clockAheadMs) {
      const ahead = `is over ${LIMITS.clockAheadMs / 60_000} minutes in the future`;
      return `timestamp ${show(given ?? time)} ${ahead}: check the device's clock and time zone`;
    }
    row.timeMs = Math.floor(time);
    return undefined;
  }
}

export function joinDateAndTime(values: unknown[]): unknown {
  const date = values[FIELD.date];
  const time = values[FIELD.timestamp];
  if (isBlank(time)) return date;
  return typeof date === 'string' && typeof time === 'string' && /^\d\d?:/.test(time)
    ? `${date} ${time}`
    : time;
}

function fillFromFeature({ id, geometry, properties }: JsonObject): string | undefined {
  if (!isObject(geometry) || geometry.type !== 'Point' || !Array.isArray(geometry.coordinates)) {
    return `geometry must be a Point, but is ${show(isObject(geometry) ? geometry.type : geometry)}`;
  }
  const record = isObject(properties) ? properties : {};
  found.fill(record);
  found.values[FIELD.vehicleId] ??= id;
  [found.values[FIELD.longitude], found.values[FIELD.latitude]] = geometry.coordinates;
  found.values[FIELD.attributes] = othersAsAttributes(record);
  return undefined;
}

function readPlace({ values }: PositionFields, convertPlace?: ConvertPlace): string | undefined {
  if (convertPlace) {
    const converted = convertPlace(values[FIELD.longitude], values[FIELD.latitude]);
    [values[FIELD.longitude], values[FIELD.latitude]] = converted;
  }
  const latitude = toDegrees(values[FIELD.latitude], 'latitude');
  const longitude = toDegrees(values[FIELD.longitude], 'longitude');
  if (!(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180)) {
    return placeFault(values[FIELD.latitude], values[FIELD.longitude]);
  }
  if (latitude === 0 && longitude === 0) {
    return NO_FIX;
  }
  // Adding zero turns -0 into 0, so that one place has one id.
  row.latitude = latitude + 0;
  row.longitude = longitude + 0;
  return undefined;
}

function readExtras(fields: PositionFields, unstatedSpeedFactor: number): string | undefined {
  const { values, speedFactor = unstatedSpeedFactor, accuracyFactor = 1 } = fields;
  row.attributes = '';
  row.speedKmh = hundredths(toNumber(values[FIELD.speed]) * speedFactor, MAX_SPEED_KMH);
  row.heading = hundredths(toNumber(values[FIELD.heading]), 360);
  row.accuracyMeters = hundredths(toNumber(values[FIELD.accuracy]) * accuracyFactor, LIMITS.radiusMeters);
  const attributes = values[FIELD.attributes];
  if (!isObject(attributes)) return undefined;
  const text = userDataText(attributes, LIMITS.attributesBytes);
  if (text === undefined) return `attributes ${userDataLimits(LIMITS.attributesBytes)}`;
  row.attributes = text === '{}' ? '' : text;
  return undefined;
}

function hundredths(value: number, max: number): number {
  return value >= 0 && value <= max ? Math.round(value * 100) / 100 + 0 : Number.NaN;
}
