import { wktToGeoJSON } from 'betterknown';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { expandFeature, featureField } from '../fences/read-feature.ts';
import { checkVertexCount } from '../fences/read-geometry.ts';
import { tetherField } from '../fences/read-tether.ts';
import { toDegrees } from '../text/coordinates.ts';
import { FIELD, plainName, spellingOf } from '../text/field-names.ts';
import { parseJson } from '../text/json-text.ts';
import { type JsonObject, show, toNumber, typedCell } from '../text/values.ts';
import { describeColumns, idCell, listCell } from './cells.ts';

const METERS_PER = new Map(
  Object.entries({
    m: 1,
    meters: 1,
    metres: 1,
    km: 1000,
    ft: 0.3048,
    feet: 0.3048,
    mi: 1609.344,
    miles: 1609.344,
  }),
);
const GEOMETRY_NAME = /^(wkt|(the)?geom|geometry|geojson|shape|polygon|multipolygon|boundary)(wkt)?$/;
const GEOMETRY_TEXT =
  /^((SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)[ ZM]*\(|\{.*"coordinates")/i;
const AXIS_NAMES = { latitude: /^(.*)(lat|latitude)$/, longitude: /^(.*)(lon|lng|long|longitude)$/ };
const NOTIFY_NAME = /^notify(sms|email|webhook)$/;

export function isFenceColumn(name: string): boolean {
  const plain = plainName(name);
  const patterns = [GEOMETRY_NAME, AXIS_NAMES.latitude, AXIS_NAMES.longitude, /^(id|tags|owner)$/];
  return patterns.some((pattern) => pattern.test(plain)) || Boolean(tetherField(name) ?? featureField(name));
}

/** Which column of a table holds which part of a fence. Rows become tethers or GeoJSON Features. */
export class FenceColumns {
  readonly #header: string[];
  readonly #plain: string[];
  readonly #geometry: number;
  readonly #latitude: number;
  readonly #longitude: number;
  readonly #radius: number;
  readonly #id: number;
  /** Only a table of tethers has these two. */
  readonly #vehicle: number;
  readonly #phone: number;

  constructor(header: string[], sample: string[]) {
    const plain = header.map(plainName);
    this.#header = header;
    this.#plain = plain;
    const byContent = sample.findIndex((cell) => GEOMETRY_TEXT.test(cell.trim()));
    this.#latitude = axisColumn(header, 'latitude');
    this.#longitude = axisColumn(header, 'longitude');
    const hasAxes = this.#latitude >= 0 && this.#longitude >= 0;
    this.#geometry =
      byContent >= 0 || hasAxes ? byContent : plain.findIndex((name) => GEOMETRY_NAME.test(name));
    this.#vehicle = this.#geometry < 0 ? header.findIndex((name) => tetherField(name) === 'vehicleId') : -1;
    const isTether = this.#vehicle >= 0;
    this.#phone = isTether ? header.findIndex((name) => tetherField(name) === 'phoneNumber') : -1;
    this.#radius = plain.findIndex((name) => (isTether ? /^(radius|distance)/ : /^radius/).test(name));
    if (isTether && this.#radius < 0 && header.some((name) => spellingOf(name).field === FIELD.timestamp)) {
      throw new Refusal(
        'invalid',
        'it has vehicles and times but no distance, so it holds positions, not fences',
      );
    }
    // In `stop_id,stop_lat,stop_lon` the id goes with the place, whereas a `route_id` there would not.
    const prefix = AXIS_NAMES.latitude.exec(plain[this.#latitude] ?? '')?.[1] ?? '';
    const idNames = ['id', 'fenceid', `${prefix}id`];
    this.#id = isTether ? -1 : plain.findIndex((name) => idNames.includes(name));
    if (this.#geometry >= 0 || hasAxes || (isTether && this.#latitude < 0 && this.#longitude < 0)) return;
    const wanted = 'no column holds WKT, nor do two hold a latitude and a longitude';
    throw new Refusal('invalid', `${wanted}; ${describeColumns(header)}`);
  }

  read(row: string[]): JsonObject {
    const cells = row.map((cell) => cell.trim());
    const fence = this.#otherFields(cells);
    const [latitude, longitude] = [cells[this.#latitude], cells[this.#longitude]];
    const radiusMeters = cells[this.#radius] ? this.#meters(cells[this.#radius]) : undefined;
    if (this.#vehicle >= 0) {
      const [vehicleId, phoneNumber] = [idCell(cells[this.#vehicle]), cells[this.#phone]];
      return { ...fence, vehicleId, latitude, longitude, distance: radiusMeters, phoneNumber };
    }
    const point = [degreesOrText(longitude, 'longitude'), degreesOrText(latitude, 'latitude')];
    const geometry =
      this.#geometry < 0 ? { type: 'Point', coordinates: point } : geometryOf(cells[this.#geometry]);
    const hasArea = /Polygon/.test(String((geometry as JsonObject | null)?.type));
    return {
      ...fence,
      type: 'Feature',
      id: cells[this.#id],
      geometry,
      radiusMeters: hasArea ? undefined : radiusMeters,
    };
  }

  /** A column under the name of a fence's field is meant as one, so a value that does not fit is passed on to be refused. */
  #otherFields(cells: string[]): JsonObject {
    const taken = [
      this.#geometry,
      this.#latitude,
      this.#longitude,
      this.#radius,
      this.#id,
      this.#vehicle,
      this.#phone,
    ];
    const fence: JsonObject = {};
    const notify: JsonObject[] = [];
    const properties: [string, unknown][] = [];
    for (const [column, cell] of cells.entries()) {
      const [name, plain] = [this.#header[column], this.#plain[column]];
      if (cell === '' || name === '' || taken.includes(column)) continue;
      const field = featureField(plain);
      const channel = NOTIFY_NAME.exec(plain)?.[1];
      if (channel) notify.push({ [channel]: cell });
      else if (field === 'vehicles' || field === 'tags') fence[field] = listCell(cell);
      else if (!field || field === 'id') properties.push([name, typedCell(cell)]);
      else fence[field] = expandFeature({ properties: { [field]: cell } })[field] ?? cell;
    }
    if (notify.length > 0) fence.notify = notify;
    if (properties.length > 0) fence.properties = Object.fromEntries(properties);
    return fence;
  }

  #meters(cell: string): number {
    const name = show(this.#header[this.#radius]);
    if (/^[1-9]\d{0,2}[,.]\d{3}$/.test(cell)) {
      const mend = 'write it with no thousands separator, or with other than three decimals';
      throw new Refusal(
        'invalid',
        `${name} is ${show(cell)}, which could be thousands or a fraction: ${mend}`,
      );
    }
    const [, amount, ownUnit] = /^(.*?) ?([a-z]{0,6})$/i.exec(cell) ?? [];
    const unit =
      ownUnit?.toLowerCase() || this.#plain[this.#radius].replace(/^(radius|distance)(in)?/, '') || 'm';
    const meters = toNumber(amount?.replace(/\s(?=\d{3})/g, '')) * (METERS_PER.get(unit) ?? Number.NaN);
    if (!Number.isNaN(meters)) return meters;
    throw new Refusal('invalid', `${name} must be a number of m, km, ft or mi, but is ${show(cell)}`);
  }
}

function axisColumn(header: string[], axis: 'latitude' | 'longitude'): number {
  const rank = (name: string): number => {
    const { field, rank } = spellingOf(name);
    if (field === FIELD[axis]) return rank;
    return AXIS_NAMES[axis].test(plainName(name)) ? Number.MAX_SAFE_INTEGER : Number.POSITIVE_INFINITY;
  };
  const ranks = header.map(rank);
  const best = ranks.reduce((least, next) => Math.min(least, next), Number.MAX_SAFE_INTEGER);
  return ranks.indexOf(best);
}

function degreesOrText(cell: string, axis: 'latitude' | 'longitude'): number | string {
  const degrees = toDegrees(cell, axis);
  return Number.isNaN(degrees) ? cell : degrees;
}

function geometryOf(cell: string): unknown {
  if (cell === '') return null;
  // Parsing is slow, so WKT is measured first, by the comma after each vertex.
  if (cell[0] !== '{') checkVertexCount(cell.split(',', LIMITS.verticesPerFence + 1).length);
  try {
    const geometry = cell[0] === '{' ? parseJson(cell) : wktToGeoJSON(cell.replace(/^SRID=\d+;/i, ''));
    if (geometry || /EMPTY$/i.test(cell)) return geometry;
  } catch {
    // The parser's own message names neither the row nor the mend.
  }
  throw new Refusal(
    'invalid',
    `the geometry must be WKT, such as POLYGON ((lon lat, …)), but is ${show(cell)}`,
  );
}
