import { Refusal } from '../../schemas/refusal.ts';
import { shapeOf } from '../fences/read-feature.ts';
import { type Field, valueAt } from '../fences/read-fence-settings.ts';
import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { type FenceLayout, FILE_LAYOUTS } from '../text/layouts/fences.ts';
import { isObject, type JsonObject, show, toNumber } from '../text/values.ts';
import { describeColumns, idCell } from './cells.ts';
import { degreesOrText, fenceOfRow } from './fence-columns.ts';
import type { FenceFileOptions } from './fence-file.ts';
import { GEOMETRY_TEXT, readGeometryText } from './geometry-text.ts';
import { mapRecords, type RecordsFile } from './records-file.ts';

type LatitudeFirstText = NonNullable<FenceLayout['latitudeFirstText']>;
type RowsOfLine = NonNullable<FenceLayout['rowsOfLine']>;

const CIRCLE = /^CIRCLE\s*\(\s*([-\d.e]+)\s+([-\d.e]+)\s*,([^)]+)\)$/i;
const FIRST_NUMBER = /\(\s*(-?[\d.]+)/;

/** The file's records as Features, if it is in a layout that has its own way of giving shapes. */
export function readKnownLayout(file: RecordsFile, options: FenceFileOptions): RecordsFile | undefined {
  if (file.records.some(isGbfsZone)) return readGbfsZones(file, options);
  const names = (file.header ?? Object.keys(file.records.find(isObject) ?? {})).map(plainName);
  for (const layout of FILE_LAYOUTS) {
    const { rowsOfLine, latitudeFirstText: text } = layout;
    const isMarked = layout.marks.some((mark) => names.includes(plainName(mark)));
    if (rowsOfLine && isMarked && file.header) return readLines(file, file.header, rowsOfLine);
    if (!text || !names.includes(text.field) || names.includes('geometry')) continue;
    const shapes = file.records.map((record) =>
      String(valueAt(fieldsOf(record, file), text.field) ?? '').trim(),
    );
    if (!isLatitudeFirst(shapes, isMarked, names, layout, options)) continue;
    return mapRecords(file, (record) =>
      Array.isArray(record) || isObject(record)
        ? readLatitudeFirst(fieldsOf(record, file), layout, text, options)
        : record,
    );
  }
  return undefined;
}

/** Nothing in a polygon's text says which axis is first, so the rest of the file has to. */
function isLatitudeFirst(
  shapes: string[],
  isMarked: boolean,
  names: string[],
  { name: layoutName, latitudeFirstText }: FenceLayout,
  { convertPlace, warn }: FenceFileOptions,
): boolean {
  const { field, allFields } = latitudeFirstText as LatitudeFirstText;
  if (shapes.some((shape) => CIRCLE.test(shape))) return true;
  const drawn = shapes.filter((shape) => GEOMETRY_TEXT.test(shape));
  if (isMarked || drawn.length === 0) return drawn.length > 0;
  const isForeign = (shape: string): boolean =>
    !/^(POLYGON|LINESTRING)\s*\(/i.test(shape) || Math.abs(toNumber(FIRST_NUMBER.exec(shape)?.[1])) > 90;
  if (drawn.some(isForeign)) return false;
  const mend = `If the longitude is first, rename ${show(field)} to "wkt".`;
  if (names.every((name) => name === '' || allFields.map(plainName).includes(name))) {
    if (!convertPlace) warn?.(`The file is read as ${layoutName}, which have the latitude first. ${mend}`);
    return true;
  }
  if (convertPlace) return false;
  const doubt = `${show(field)} has the latitude first in ${layoutName}, but this file has other columns too.`;
  throw new Refusal('invalid', `${doubt} If the latitude is first, add --swap-axes. ${mend}`);
}

function readLatitudeFirst(
  fields: Field[],
  layout: FenceLayout,
  { field, lineRadiusMeters }: LatitudeFirstText,
  options: FenceFileOptions,
): JsonObject {
  const text = String(valueAt(fields, field) ?? '').trim();
  const [, first, second, radius] = CIRCLE.exec(text) ?? [];
  const written = radius ? { type: 'Point', coordinates: [first, second] } : readGeometryText(text);
  // --swap-axes says the same as the layout does, and swapping twice would undo it.
  const geometry =
    isObject(written) && !options.convertPlace
      ? { ...written, coordinates: swapped(written.coordinates) }
      : written;
  const others = fields.filter(([name]) => ![field, 'id'].includes(plainName(name)));
  const settings = radius ? { radiusMeters: toNumber(radius) } : {};
  const feature = fenceOfRow(settings, others, { shape: shapeOf(geometry), layout }, options);
  if (/^LINE/i.test(text)) feature.radiusMeters ??= options.radiusMeters ?? lineRadiusMeters;
  return { ...feature, type: 'Feature', id: valueAt(fields, 'id'), geometry };
}

function swapped(coordinates: unknown): unknown {
  if (!Array.isArray(coordinates)) return coordinates;
  return Array.isArray(coordinates[0]) ? coordinates.map(swapped) : [coordinates[1], coordinates[0]];
}

/** One record for each line, which stands where the line's first row does. */
function readLines(file: RecordsFile, header: string[], names: RowsOfLine): RecordsFile {
  const columnOf = (name: string): number => {
    const column = header.map(plainName).indexOf(plainName(name));
    if (column >= 0) return column;
    throw new Refusal('invalid', `the column ${show(name)} is missing; ${describeColumns(header)}`);
  };
  const [id, order, latitude, longitude] = [names.id, names.order, names.latitude, names.longitude].map(
    columnOf,
  );
  const lines = new Map<string, { firstRow: number; points: Map<number, unknown[]> }>();
  for (const [index, record] of file.records.entries()) {
    // Leaving a row out would change a line's course, and nothing says which line a broken row belongs to.
    const refusal = (fault: string): Refusal => new Refusal('invalid', `${file.where(index)}: ${fault}`);
    if (record instanceof Unreadable) throw refusal(record.reason);
    const cells = (record as string[]).map((cell) => cell.trim());
    if (cells[id] === '') throw refusal(`${names.id} is missing`);
    const place = toNumber(cells[order]);
    if (!Number.isInteger(place) || /[.,]\d{3}$/.test(cells[order]))
      throw refusal(`${names.order} must be a whole number, but is ${show(cells[order])}`);
    const line = lines.get(idCell(cells[id])) ?? { firstRow: index, points: new Map() };
    lines.set(idCell(cells[id]), line);
    const point = [degreesOrText(cells[longitude], 'longitude'), degreesOrText(cells[latitude], 'latitude')];
    if (line.points.has(place) && String(line.points.get(place)) !== String(point))
      throw refusal(`${show(cells[id])} has two points whose ${names.order} is ${place}`);
    line.points.set(place, point);
  }
  const firstRows = [...lines.values()].map(({ firstRow }) => firstRow);
  const records = [...lines].map(([lineId, { points }]) => {
    const coordinates = [...points].sort(([a], [b]) => a - b).map(([, point]) => point);
    return { type: 'Feature', id: lineId, geometry: { type: 'LineString', coordinates } };
  });
  return { records, where: (index) => file.where(firstRows[index]) };
}

function isGbfsZone(record: unknown): boolean {
  const rules = isObject(record) && isObject(record.properties) ? record.properties.rules : undefined;
  return Array.isArray(rules) && isObject(rules[0]) && 'ride_through_allowed' in rules[0];
}

/**
 * A zone's rules hold only for some types of vehicle, and only where no earlier zone lies. A feed often ends in a
 * zone that forbids the whole world, so as settings they would raise false alerts.
 */
function readGbfsZones(file: RecordsFile, { warn }: FenceFileOptions): RecordsFile {
  warn?.(
    "Each GBFS zone is only watched, and its rules are kept as the property gbfsRules. Set a fence's rule or speed limit yourself.",
  );
  return mapRecords(file, (zone) => {
    if (!isObject(zone) || !isObject(zone.properties)) return zone;
    const { name, start, end, rules, ...others } = zone.properties;
    // From version 3, a name comes in several languages.
    const text = Array.isArray(name) ? name[0]?.text : name;
    const fields = Object.entries({ ...others, name: text, startsAt: start, endsAt: end, gbfsRules: rules });
    return { ...zone, properties: Object.fromEntries(fields.filter(([, value]) => value !== undefined)) };
  });
}

function fieldsOf(record: unknown, { header }: RecordsFile): Field[] {
  if (header && Array.isArray(record)) return header.map((name, column) => [name, record[column].trim()]);
  return isObject(record) ? Object.entries(record) : [];
}
