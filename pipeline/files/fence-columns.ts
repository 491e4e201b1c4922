import { Refusal } from '../../schemas/refusal.ts';
import { shapeOf } from '../fences/read-feature.ts';
import {
  type Field,
  readSettings,
  type SettingOptions,
  type Subject,
} from '../fences/read-fence-settings.ts';
import { isTether, tetherField } from '../fences/read-tether.ts';
import { meaningOf, unitsOf } from '../fences/setting-names.ts';
import { readHemisphere } from '../positions/field-values.ts';
import { type Axis, toDegrees } from '../text/coordinates.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { isObject, type JsonObject, show, toNumber, typedCell } from '../text/values.ts';
import { cellText, describeColumns, idCell } from './cells.ts';
import { GEOMETRY_TEXT, readGeometryText } from './geometry-text.ts';

const GEOMETRY_NAME = /^(wkt|(the)?geom|geometry|geojson|shape|polygon|multipolygon|boundary)(wkt)?$/;
const TOTAL = /^((grand )?totals?|sum):?$/i;
const SUM_ROUNDING = 0.01;
const VAGUE_NAME = /^(unnamed|column|field|units?|uom)?\d*$|measure/;
const AXIS_NAMES = { latitude: /^(.*)(lat|latitude)$/, longitude: /^(.*)(lon|lng|long|longitude)$/ };

export function isFenceColumn(name: string): boolean {
  const plain = plainName(name);
  const patterns = [GEOMETRY_NAME, AXIS_NAMES.latitude, AXIS_NAMES.longitude, /^(owner|area)$/];
  return (
    patterns.some((pattern) => pattern.test(plain)) || Boolean(tetherField(name) ?? meaningOf(name).setting)
  );
}

/** Which column of a table holds which part of a fence. Rows become tethers or GeoJSON Features. */
export class FenceColumns {
  readonly #geometry: number;
  readonly #latitude: number;
  readonly #longitude: number;
  readonly #hemispheres: Record<Axis, number>;
  readonly #id: number;
  /** Only a table of tethers has these two. */
  readonly #vehicle: number;
  readonly #phone: number;
  /** The columns that hold settings or the user's own data. */
  readonly #others: { name: string; column: number }[];

  constructor(header: string[], sample: string[]) {
    const plain = header.map(plainName);
    const byContent = sample.findIndex((cell) => GEOMETRY_TEXT.test(cell.trim()));
    this.#latitude = axisColumn(header, 'latitude');
    this.#longitude = axisColumn(header, 'longitude');
    this.#hemispheres = hemisphereColumns(header, sample, this.#latitude, this.#longitude);
    const hasAxes = this.#latitude >= 0 && this.#longitude >= 0;
    this.#geometry =
      byContent >= 0 || hasAxes ? byContent : plain.findIndex((name) => GEOMETRY_NAME.test(name));
    this.#vehicle = this.#geometry < 0 ? header.findIndex((name) => tetherField(name) === 'vehicleId') : -1;
    const hasVehicles = this.#vehicle >= 0;
    this.#phone = hasVehicles ? header.findIndex((name) => tetherField(name) === 'phoneNumber') : -1;
    const hasDistance = plain.some((name) => /^(radius|distance)/.test(name));
    if (hasVehicles && !hasDistance && header.some((name) => spellingOf(name).field === FIELD.timestamp)) {
      throw new Refusal(
        'invalid',
        'it has vehicles and times but no distance, so it holds positions, not fences',
      );
    }
    // In `stop_id,stop_lat,stop_lon` the id goes with the place, whereas a `route_id` there would not.
    const prefix = AXIS_NAMES.latitude.exec(plain[this.#latitude] ?? '')?.[1] ?? '';
    const idNames = ['id', 'fenceid', `${prefix}id`];
    this.#id = hasVehicles ? -1 : plain.findIndex((name) => idNames.includes(name));
    const taken = [this.#geometry, this.#latitude, this.#longitude, this.#id, this.#vehicle, this.#phone];
    if (this.#geometry < 0) taken.push(...Object.values(this.#hemispheres));
    this.#others = withUnitsNamed(header, sample)
      .map((name, column) => ({ name, column }))
      .filter(({ column }) => !taken.includes(column));
    if (this.#geometry >= 0 || hasAxes || (hasVehicles && this.#latitude < 0 && this.#longitude < 0)) return;
    const wanted = 'no column holds WKT, nor do two hold a latitude and a longitude';
    throw new Refusal('invalid', `${wanted}; ${describeColumns(header)}. Say which is which with --mapping`);
  }

  read(row: string[], options: SettingOptions): JsonObject {
    const cells = row.map((cell) => cell.trim());
    const others = this.#others.map(({ name, column }): Field => [name, cells[column]]);
    if (this.#geometry >= 0)
      return this.#feature(readGeometryText(cells[this.#geometry]), cells, others, options);
    const latitude = withHemisphere(cells[this.#latitude], cells[this.#hemispheres.latitude], 'latitude');
    const longitude = withHemisphere(cells[this.#longitude], cells[this.#hemispheres.longitude], 'longitude');
    if (this.#vehicle >= 0) {
      const { radiusMeters: distance, ...fence } = fenceOfRow({}, others, { shape: 'tether' }, options);
      const [vehicleId, phoneNumber] = [idCell(cells[this.#vehicle]), cells[this.#phone]];
      return { ...fence, vehicleId, latitude, longitude, distance, phoneNumber };
    }
    const coordinates = [degreesOrText(longitude, 'longitude'), degreesOrText(latitude, 'latitude')];
    return this.#feature({ type: 'Point', coordinates }, cells, others, options);
  }

  /** Whether this is a spreadsheet's row of totals. Its sums may look like a place, and a place may be called Total. */
  isTotalOf(row: unknown, rows: unknown[]): boolean {
    if (!Array.isArray(row) || rows.length < 3 || !row.some((cell) => TOTAL.test(cell.trim()))) return false;
    const latitudeOf = (cells: unknown): number =>
      Array.isArray(cells) ? toNumber(cells[this.#latitude]) : 0;
    const sum = rows.reduce((total: number, cells) => total + (cells === row ? 0 : latitudeOf(cells)), 0);
    return Math.abs(sum - latitudeOf(row)) < SUM_ROUNDING;
  }

  #feature(geometry: unknown, cells: string[], others: Field[], options: SettingOptions): JsonObject {
    const fence = fenceOfRow({}, others, { shape: shapeOf(geometry) }, options);
    return { ...fence, type: 'Feature', id: cells[this.#id], geometry };
  }
}

/** Reads JSON such as `{"lat": 47.1, "lng": 9.2, "radius": 100}` as a row of a table. Any other record is passed on. */
export function flatRecordReader(options: SettingOptions): (record: unknown) => unknown {
  let last: { names: string; columns: FenceColumns } | undefined;
  return (record) => {
    if (
      !isObject(record) ||
      isObject(record.geometry) ||
      record.type === 'Feature' ||
      record.coordinates ||
      isTether(record)
    )
      return record;
    // A centre may be an object of its own.
    const fields = Object.entries(record).flatMap(([name, value]): Field[] => {
      const isCentre =
        isObject(value) &&
        /^(cent(er|re)|location|position|point|coords?|latlng)$/i.test(name) &&
        !value.type;
      return isCentre || (name === 'properties' && isObject(value)) ? Object.entries(value) : [[name, value]];
    });
    const [header, cells] = [fields.map(([name]) => name), fields.map(([, value]) => cellText(value))];
    const hasAxes = axisColumn(header, 'latitude') >= 0 && axisColumn(header, 'longitude') >= 0;
    if (!hasAxes && !cells.some((cell) => GEOMETRY_TEXT.test(cell))) return record;
    const names = header.join('\n');
    if (last?.names !== names) last = { names, columns: new FenceColumns(header, cells) };
    return last.columns.read(cells, options);
  };
}

/** The settings among a row's fields, added to those given, with its other fields as `properties`. */
export function fenceOfRow(
  given: JsonObject,
  fields: Field[],
  subject: Subject,
  options: SettingOptions,
): JsonObject {
  // The caller knows which column is the id. Setting it here keeps any other `id` column as data.
  const settings: JsonObject = { id: null, ...given };
  const filled = fields.filter(([name, cell]) => name !== '' && cell !== '');
  const others = readSettings(settings, filled, subject, options);
  const typed = others.map(([name, cell]) => [name, typeof cell === 'string' ? typedCell(cell) : cell]);
  if (Array.isArray(settings.vehicles)) settings.vehicles = settings.vehicles.map(idCell);
  // A fence with no id gets one from its JSON text, so the order of these must not change.
  const { radiusMeters, ...fence } = settings;
  return { ...fence, radiusMeters, properties: typed.length > 0 ? Object.fromEntries(typed) : undefined };
}

function axisColumn(header: string[], axis: Axis): number {
  const rank = (name: string): number => {
    const { field, rank } = spellingOf(name);
    if (field === FIELD[axis]) return rank;
    return AXIS_NAMES[axis].test(plainName(name)) ? Number.MAX_SAFE_INTEGER : Number.POSITIVE_INFINITY;
  };
  const ranks = header.map(rank);
  const best = ranks.reduce((least, next) => Math.min(least, next), Number.MAX_SAFE_INTEGER);
  return ranks.indexOf(best);
}

/** A hemisphere's column is known by its name, or by following its coordinate and holding a word such as `S`. */
function hemisphereColumns(
  header: string[],
  sample: string[],
  latitude: number,
  longitude: number,
): Record<Axis, number> {
  // One such column alone may be the side of the street, so both must be there.
  const doFollow =
    latitude >= 0 &&
    readHemisphere(sample[latitude + 1], 'latitude') &&
    readHemisphere(sample[longitude + 1], 'longitude');
  const columnOf = (field: number, axis: number): number => {
    // After `stop_lat`, it is `stop_lat_dir`.
    const prefix = /^(.*?)(lat|lon|lng)/.exec(plainName(header[axis] ?? ''))?.[1] ?? '';
    const named = header.findIndex((name) => spellingOf(plainName(name).replace(prefix, '')).field === field);
    return named < 0 && doFollow ? axis + 1 : named;
  };
  return { latitude: columnOf(FIELD.northSouth, latitude), longitude: columnOf(FIELD.eastWest, longitude) };
}

function withHemisphere(cell: string, side: string | undefined, axis: Axis): string | number {
  const degrees = side ? toDegrees(cell, axis) : Number.NaN;
  if (Number.isNaN(degrees)) return cell;
  const sign = readHemisphere(side, axis);
  if (sign === -1 || (sign === 1 && degrees >= 0)) return sign * Math.abs(degrees);
  throw new Refusal('invalid', `${axis} is ${show(cell)}, so its hemisphere cannot be ${show(side)}`);
}

/** A unit may follow its number under a vague name, or under none. This calls such a column `radius unit`. */
function withUnitsNamed(header: string[], sample: string[]): string[] {
  return header.map((name, column) => {
    const before = header[column - 1] ?? '';
    const { setting, factor } = meaningOf(before.replace(/^distance/i, 'radius'));
    const holdsUnit = setting && !factor && unitsOf(setting)?.has(plainName(sample[column] ?? ''));
    return holdsUnit && VAGUE_NAME.test(plainName(name)) ? `${before} unit` : name;
  });
}

/** Text that is no coordinate is passed on, so that the refusal can show it. */
export function degreesOrText(cell: string | number, axis: Axis): number | string {
  const degrees = toDegrees(cell, axis);
  return Number.isNaN(degrees) ? cell : degrees;
}
