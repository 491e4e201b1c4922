import type { Mapping } from '../../schemas/mapping.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type FieldPlan, FoundFields } from '../positions/field-plan.ts';
import { readHemisphere, unitFactor } from '../positions/field-values.ts';
import { planForHeader } from '../positions/find-plan.ts';
import { joinDateAndTime } from '../positions/position-time.ts';
import { FIELD, MEASURES, spellingOf } from '../text/field-names.ts';
import { show, toNumber } from '../text/values.ts';
import { describeColumns, mappingByNumber } from './cells.ts';
import { holdsTime, withLikelyNames } from './likely-names.ts';

export interface ColumnOptions {
  mapping?: Mapping;
  defaultVehicleId?: string;
  /** Whether a position with no time is refused, and not given the present time. */
  needsTimes: boolean;
}

/** Days since 1900, as a spreadsheet counts them, for the years from 1982 to 2064. */
const SPREADSHEET_DAYS = { from: 30_000, to: 60_000 };

/** Which column of a table holds which field of a position. It refuses a table that would be misread. */
export class PositionColumns {
  readonly plan: FieldPlan;
  readonly hasTimes: boolean;
  /** Tells of the columns that were taken for ours by their likeness. */
  readonly notes: string[];
  readonly #found = new FoundFields();

  /** `samples` are the first rows of data. */
  constructor(header: string[], samples: string[][], options: ColumnOptions) {
    const mapping = options.mapping && mappingByNumber(options.mapping, header);
    checkNoTwins(header, mapping);
    const asNamed = planForHeader(header, mapping);
    // A vehicle that the user names is for the whole file, unless a column is plainly the vehicle.
    const isGiven = (field: number): boolean =>
      field === FIELD.vehicleId && options.defaultVehicleId !== undefined;
    const named = withLikelyNames(
      header,
      samples,
      (field) => !asNamed.has(field) && !isGiven(field),
      Boolean(mapping?.vehicleId),
    );
    const readings = named.flatMap((name, column) =>
      name === header[column] ? [] : `${show(header[column])} as ${name}`,
    );
    this.notes =
      readings.length > 0
        ? [`read ${readings.join(', ')}. To read other columns, name them with --mapping.`]
        : [];
    this.plan = planForHeader(withCompanions(named, samples), mapping);
    this.hasTimes = this.plan.has(FIELD.timestamp) || this.plan.has(FIELD.date);
    checkColumns(this.plan, header, options);
    const [sample = []] = samples;
    if (this.hasTimes) checkWholeTime(this.timeOf(sample));
    else checkNoTimes(header, sample, options.needsTimes);
    this.plan.fill(this.#found, sample, sample);
    checkNotRounded(this.#found.values[FIELD.vehicleId]);
  }

  /** A row's time as it is written, with its date if that has a column of its own. */
  timeOf(cells: string[]): unknown {
    this.plan.fill(this.#found, cells, cells);
    const { [FIELD.date]: date, [FIELD.timestamp]: time } = this.#found.values;
    return date === undefined ? time : joinDateAndTime(date, time);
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
    const isMeasure = field > FIELD.other;
    return isMeasure || (field !== FIELD.other && spellingOf(joined).field === field) ? joined : name;
  });
}

/** A hemisphere or a unit often follows its number under any name, or under none. This gives such columns our names. */
function withCompanions(header: string[], samples: string[][]): string[] {
  const holds = (column: number, read: (cell: string) => unknown): boolean => {
    const cells = samples.map((row) => row[column]).filter(Boolean);
    return cells.length > 0 && cells.every(read);
  };
  const columnAfter = (field: number): number =>
    header.findIndex((_, column) => column > 0 && spellingOf(header[column - 1]).field === field);
  const named = [...header];
  const rename = (column: number, name: string): void => {
    if (spellingOf(header[column]).field === FIELD.other) named[column] = name;
  };
  // One such column alone may be the way that a bus is going, so both must be there.
  const [northSouth, eastWest] = [columnAfter(FIELD.latitude), columnAfter(FIELD.longitude)];
  if (
    holds(northSouth, (cell) => readHemisphere(cell, 'latitude')) &&
    holds(eastWest, (cell) => readHemisphere(cell, 'longitude'))
  ) {
    rename(northSouth, 'N/S');
    rename(eastWest, 'E/W');
  }
  for (const measure of MEASURES) {
    const columns = [columnAfter(measure.field), header.findIndex((name) => /^(units?|uom)$/i.test(name))];
    const column = columns.find((each) => holds(each, (cell) => unitFactor(measure, cell)));
    const hasMeasure = header.some((name) => spellingOf(name).field === measure.field);
    if (column !== undefined && hasMeasure) rename(column, `${measure.name} unit`);
  }
  return named;
}

function checkColumns(plan: FieldPlan, header: string[], { defaultVehicleId }: ColumnOptions): void {
  const missing = (['latitude', 'longitude'] as const).find((name) => !plan.has(FIELD[name]));
  if (missing) {
    throw new Refusal(
      'invalid',
      `no column is the ${missing}: name it with --mapping; ${describeColumns(header)}`,
    );
  }
  if (plan.has(FIELD.vehicleId) || defaultVehicleId !== undefined) return;
  const mend = 'name it with --mapping, or give all rows one id with --vehicle';
  throw new Refusal('invalid', `no column is the vehicleId: ${mend}; ${describeColumns(header)}`);
}

/** Times under a name that we do not know must not be passed over for the present time. */
function checkNoTimes(header: string[], sample: string[], needsTimes: boolean): void {
  if (!needsTimes && !sample.some(holdsTime)) return;
  throw new Refusal(
    'invalid',
    `no column is the timestamp: name it with --mapping; ${describeColumns(header)}`,
  );
}

/** Read as Unix seconds, each of these would be a time in 1970. */
function checkWholeTime(time: unknown): void {
  if (toNumber(time) > SPREADSHEET_DAYS.from && toNumber(time) < SPREADSHEET_DAYS.to) {
    const mend = 'format the column as yyyy-mm-dd hh:mm:ss and save it again';
    throw new Refusal('invalid', `the time ${show(time)} looks like a spreadsheet's count of days: ${mend}`);
  }
  if (typeof time !== 'string' || !/^[0-2]?\d[0-5]\d[0-5]\d(\.\d+)?$/.test(time)) return;
  const mend = 'name the column of dates with --mapping, as "date"';
  throw new Refusal('invalid', `the time ${show(time)} looks like a time of day with no date: ${mend}`);
}

function checkNoTwins(header: string[], mapping: Mapping = {}): void {
  const mapped = Object.keys(mapping).map((name) => spellingOf(name).field);
  const twin = header.find((name, column) => {
    const { field } = spellingOf(name);
    return field <= FIELD.timestamp && !mapped.includes(field) && header.indexOf(name) < column;
  });
  if (twin === undefined) return;
  const mend = 'remove one, or choose by number with --mapping';
  throw new Refusal('invalid', `two columns are named ${show(twin)}: ${mend}`);
}

/** A spreadsheet saves an IMEI as 3.56938E+14, which makes many vehicles one. */
function checkNotRounded(id: unknown): void {
  if (typeof id !== 'string' || !/^\d[.,]\d+E\+\d\d$/.test(id)) return;
  const mend = 'import the column into the spreadsheet as text, and save it again';
  throw new Refusal('invalid', `the vehicleId ${show(id)} has lost its last digits: ${mend}`);
}
