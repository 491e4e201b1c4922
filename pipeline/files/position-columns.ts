import type { Mapping } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { PositionFields } from '../positions/position-fields.ts';
import { FIELD, type Spelling, spellingOf } from '../text/field-names.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { AMBIGUOUS_DATE } from '../text/spelled-time.ts';
import { timeOrFault } from '../text/time.ts';
import { isObject, type JsonObject, show, toNumber } from '../text/values.ts';
import { describeColumns, idCell, mappingByNumber, placesOf, typedCell } from './cells.ts';

export interface ColumnOptions {
  mapping?: Mapping;
  defaultVehicleId?: string;
  /** Whether a position with no time is refused, and not given the present time. */
  needsTimes: boolean;
  /** Whether the other columns become attributes. */
  keepsAttributes: boolean;
}

/** Days since 1900, as a spreadsheet counts them, for the years from 1982 to 2064. */
const SPREADSHEET_DAYS = { from: 30_000, to: 60_000 };

/** Which column of a table holds which part of a position. It is worked out once, from the header. */
export class PositionColumns {
  readonly hasTimes: boolean;
  readonly #fields = new PositionFields();
  readonly #parts: { column: number; spelling: Spelling }[] = [];
  readonly #others: { column: number; name: string }[] = [];
  readonly #mapping: Mapping | undefined;

  /** `sample` is a row of data. */
  constructor(header: string[], sample: string[], options: ColumnOptions) {
    this.#mapping = options.mapping && mappingByNumber(options.mapping, header);
    const found = new Set(Object.keys(this.#mapping ?? {}).map((name) => spellingOf(name).field));
    const mapped = placesOf(this.#mapping ?? {});
    const keepsOthers = options.keepsAttributes && !found.has(FIELD.attributes);
    const columns = header.map((name, column) => ({ name, column, spelling: spellingOf(name) }));
    const twin = columns.find(
      ({ name, column, spelling }) => spelling.field <= FIELD.timestamp && header.indexOf(name) < column,
    );
    if (twin && !found.has(twin.spelling.field)) {
      throw new Refusal(
        'invalid',
        `two columns are named ${show(twin.name)}: remove one, or choose by number with --mapping`,
      );
    }
    for (const { name, column, spelling } of columns.sort((a, b) => a.spelling.rank - b.spelling.rank)) {
      if (spelling.field !== FIELD.other && !found.has(spelling.field)) {
        found.add(spelling.field);
        this.#parts.push({ column, spelling });
      } else if (keepsOthers && name !== '' && !mapped.includes(column + 1)) {
        this.#others.push({ column, name: name.replace(/^attr(ibutes)?\./, '') });
      }
    }
    this.hasTimes = found.has(FIELD.timestamp) || found.has(FIELD.date);
    checkColumns(found, header, options);
    checkNotRounded(this.read(sample).values[FIELD.vehicleId]);
    if (this.hasTimes) checkNotDayNumbers(this.read(sample).values[FIELD.timestamp]);
    else checkNoTimes(header, sample, options.needsTimes);
  }

  /** The same object each time, refilled. */
  read(cells: string[]): PositionFields {
    const fields = this.#fields;
    const { values } = fields;
    values[FIELD.attributes] = undefined;
    for (const { column, spelling } of this.#parts) fields.set(spelling, cells[column].trim());
    if (this.#mapping)
      fields.map(
        this.#mapping,
        cells.map((cell) => cell.trim()),
      );
    const id = values[FIELD.vehicleId];
    if (typeof id === 'string') values[FIELD.vehicleId] = idCell(id);
    if (values[FIELD.attributes] || this.#others.length > 0)
      values[FIELD.attributes] = this.#attributesOf(cells);
    return fields;
  }

  #attributesOf(cells: string[]): JsonObject {
    const given = this.#fields.values[FIELD.attributes];
    const parsed = typeof given === 'string' ? parseJson(given) : undefined;
    const named = isObject(given) ? Object.entries(given) : [];
    for (const { column, name } of this.#others) named.push([name, cells[column].trim()]);
    const filled = named.filter(([, cell]) => cell !== '');
    const typed = filled.map(([name, cell]) => [name, typeof cell === 'string' ? typedCell(cell) : cell]);
    const fromJson = isObject(parsed) && !(parsed instanceof Unreadable) ? Object.entries(parsed) : [];
    return Object.fromEntries([...typed, ...fromJson]);
  }
}

/** The header with the units that a row below it states, or undefined if that row is data. */
export function withUnits(header: string[], row: string[]): string[] | undefined {
  const isData = row.some((cell) => /\d/.test(cell));
  if (isData || header.every((name) => name === '')) return undefined;
  return header.map((name, column) => {
    const { field } = spellingOf(name);
    const joined = `${name} ${row[column]}`.trim();
    // A speed in a unit that we do not know must not pass for km/h.
    return field === FIELD.speed || (field !== FIELD.other && spellingOf(joined).field === field)
      ? joined
      : name;
  });
}

function checkColumns(found: Set<number>, header: string[], { defaultVehicleId }: ColumnOptions): void {
  const missing = (['latitude', 'longitude'] as const).find((name) => !found.has(FIELD[name]));
  if (missing) {
    throw new Refusal(
      'invalid',
      `no column is the ${missing}: name it with --mapping; ${describeColumns(header)}`,
    );
  }
  if (found.has(FIELD.vehicleId) || defaultVehicleId !== undefined) return;
  const mend = 'name it with --mapping, or give all rows one id with --vehicle';
  throw new Refusal('invalid', `no column is the vehicleId: ${mend}; ${describeColumns(header)}`);
}

/** Times under a name that we do not know must not be passed over for the present time. */
function checkNoTimes(header: string[], sample: string[], needsTimes: boolean): void {
  const isTime = (cell: string): boolean => {
    const time = timeOrFault(cell, 'UTC');
    return typeof time === 'number'
      ? time > Date.UTC(2000, 0) && time < Date.UTC(2040, 0)
      : time.includes(AMBIGUOUS_DATE);
  };
  if (!needsTimes && !sample.some(isTime)) return;
  throw new Refusal(
    'invalid',
    `no column is the timestamp: name it with --mapping; ${describeColumns(header)}`,
  );
}

function checkNotDayNumbers(time: unknown): void {
  if (!(toNumber(time) > SPREADSHEET_DAYS.from && toNumber(time) < SPREADSHEET_DAYS.to)) return;
  const mend = 'format the column as yyyy-mm-dd hh:mm:ss and save it again';
  throw new Refusal('invalid', `the time ${show(time)} looks like a spreadsheet's count of days: ${mend}`);
}

/** A spreadsheet saves an IMEI as 3.56938E+14, which makes many vehicles one. */
function checkNotRounded(id: unknown): void {
  if (typeof id !== 'string' || !/^\d[.,]\d+E\+\d\d$/.test(id)) return;
  const mend = 'import the column into the spreadsheet as text, and save it again';
  throw new Refusal('invalid', `the vehicleId ${show(id)} has lost its last digits: ${mend}`);
}
