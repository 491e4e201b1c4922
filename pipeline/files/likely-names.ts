import { toDegrees } from '../text/coordinates.ts';
import { FIELD, MAX_NAME_LENGTH, plainName, spellingOf } from '../text/field-names.ts';
import { AMBIGUOUS_DATE } from '../text/spelled-time.ts';
import { timeOrFault } from '../text/time.ts';
import { toNumber } from '../text/values.ts';

const MAX_SAMPLES = 20;

interface Likeness {
  name: 'vehicleId' | 'latitude' | 'longitude' | 'timestamp';
  /** Matches a column's name, as words in lower case with a space between them. */
  words: RegExp;
  fits(cell: string): boolean;
}

const LIKENESSES: Likeness[] = [
  {
    name: 'latitude',
    words:
      /(^| )(lat|latitude?|latitudine|lattitude|breite|breitengrad|纬度|緯度|широта)( (dd|deg|wgs ?84|decimal|degrees))*$/,
    fits: (cell) => Math.abs(toDegrees(cell, 'latitude')) <= 90,
  },
  {
    name: 'longitude',
    words:
      /(^| )(lon|lng|long|longitude?|longitudine|longtitude|länge|längengrad|经度|経度|долгота)( (dd|deg|wgs ?84|decimal|degrees))*$/,
    fits: (cell) => Math.abs(toDegrees(cell, 'longitude')) <= 180,
  },
  {
    name: 'vehicleId',
    words:
      /(^| )((vehicle|veh|device|tracker|truck|taxi|car|bus|bike|vessel|ship|trailer|user) ?(id|no|number|name|label|ref|code)|imei|mmsi|vin|icao ?24|plate( (no|number))?|registration( (no|number))?|individual local identifier)$/,
    fits: () => true,
  },
  { name: 'timestamp', words: /time|date|epoch|^(t|dt|utc|when|zeit|fecha)$|(^| )(ts|at)$/, fits: isTime },
];

export function isLikelyName(name: string): boolean {
  // Too much prose has "time" in it.
  return LIKENESSES.some((likeness) => likeness.name !== 'timestamp' && likeness.words.test(wordsOf(name)));
}

/**
 * The header with our name on the column of each field that it lacks, where just one column has a name like it and
 * values that fit. Of two, such as a pickup's and a drop-off's, only the user can choose.
 */
export function withLikelyNames(
  header: string[],
  samples: string[][],
  lacks: (field: number) => boolean,
  isVehicleMapped: boolean,
): string[] {
  // Some programs start each name with a letter for its type, as in `dLatitude`.
  const isTyped = header.some((name) => /^[a-z]Lat(itude)?$/.test(name)) && lacks(FIELD.latitude);
  const named = header.map((name) =>
    isTyped && isOurs(name.slice(1)) && /^[a-z][A-Z]/.test(name) ? name.slice(1) : name,
  );
  const rows = samples.slice(0, MAX_SAMPLES);
  const isIdACount = !isVehicleMapped && countsRows(header, rows);
  for (const { name, words, fits } of LIKENESSES) {
    const fields: number[] = name === 'timestamp' ? [FIELD.timestamp, FIELD.date] : [FIELD[name]];
    const isMissing = fields.every(lacks) && !named.some((other) => fields.includes(spellingOf(other).field));
    if (!isMissing && !(name === 'vehicleId' && isIdACount)) continue;
    const columns = [...named.keys()].filter((column) => {
      if (isOurs(named[column]) || !words.test(wordsOf(named[column]))) return false;
      const cells = rows.map((row) => row[column]).filter(Boolean);
      if (!isMissing) return new Set(cells).size < cells.length;
      return cells.filter(fits).length * 2 > cells.length;
    });
    if (columns.length !== 1) continue;
    const isUtc = name === 'timestamp' && /utc|gmt/.test(plainName(named[columns[0]]));
    named[columns[0]] = isUtc ? `${name} UTC` : name;
  }
  return named;
}

/** Whether a cell holds a time of our age, or would if the order of its day and month were known. */
export function holdsTime(cell: string): boolean {
  const time = timeOrFault(cell, 'UTC');
  return typeof time === 'number'
    ? time > Date.UTC(2000, 0) && time < Date.UTC(2040, 0)
    : time.includes(AMBIGUOUS_DATE);
}

/** Whether the only name for a vehicle is `id`, and that only counts the rows. A column that repeats is then likelier. */
function countsRows(header: string[], rows: string[][]): boolean {
  const [id, ...others] = header.filter((name) => spellingOf(name).field === FIELD.vehicleId);
  if (others.length > 0 || plainName(id ?? '') !== 'id' || rows.length < 3) return false;
  const numbers = rows.map((row) => toNumber(row[header.indexOf(id)]));
  return numbers.every((number, index) => number === numbers[0] + index);
}

/** A date alone is not the time of a position. */
function isTime(cell: string): boolean {
  return holdsTime(cell) && (cell.includes(':') || toNumber(cell) > 1e8);
}

function isOurs(name: string): boolean {
  return spellingOf(name).field !== FIELD.other;
}

function wordsOf(name: string): string {
  if (name.length > MAX_NAME_LENGTH) return '';
  return name
    .replace(/(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\p{N}]+/gu, ' ')
    .trim()
    .toLowerCase();
}
