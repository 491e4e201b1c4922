import { LIMITS } from '../../schemas/limits.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import { memoize } from './memoize.ts';

/** The fields that say who, where and when, numbered so that a reader can hold them in an array. */
export const FIELD = {
  vehicleId: 0,
  latitude: 1,
  longitude: 2,
  timestamp: 3,
  date: 4,
  northSouth: 5,
  eastWest: 6,
  valid: 7,
  signOfLife: 8,
  attributes: 9,
  /** It has no spellings. See `FieldPlan`. */
  deviceTime: 10,
  other: 11,
} as const;

export const KMH_PER = { kmh: 1, mps: 3.6, mph: 1.609344, knots: 1.852 } as const;
export type SpeedUnit = keyof typeof KMH_PER;

/** For the plain name of each unit, how many of our own unit it is. */
export type Units = ReadonlyMap<string, number>;

export const SPEED_UNITS = units({
  'kmh kph kmph kmhr': KMH_PER.kmh,
  'mps ms': KMH_PER.mps,
  'mph mih': KMH_PER.mph,
  'knot knots kn kt kts': KMH_PER.knots,
});

/** A longer name of a column or field is none of ours. */
export const MAX_NAME_LENGTH = 100;

type NumericColumn = {
  [Name in keyof PositionRow]: PositionRow[Name] extends number ? Name : never;
}[keyof PositionRow];

interface MeasureDeclaration {
  name: string;
  /** Where the value is stored. */
  column: NumericColumn;
  /** Its other names, the surest first. */
  synonyms: string;
  factors: Units;
  /** A value below 0 or above this means that the tracker does not know. */
  max: number;
  /** Matches the plain names of columns that may hold it, so that one which is not read can be reported. */
  resembles: RegExp;
}

/** The optional numbers of a position. An entry here is read from JSON, tables and mappings, in any of its units. */
const DECLARATIONS: MeasureDeclaration[] = [
  {
    name: 'speed',
    column: 'speedKmh',
    synonyms: 'gpsspeed groundspeed',
    factors: SPEED_UNITS,
    max: 100_000,
    resembles: /speed(?!limit)|velocity|^(spd|vel$|sog)/,
  },
  {
    name: 'heading',
    column: 'heading',
    synonyms: 'bearing course cog',
    factors: units({ 'deg degrees': 1 }),
    max: 360,
    resembles: /heading|bearing|course|azimuth/,
  },
  {
    name: 'accuracy',
    column: 'accuracyMeters',
    synonyms: 'horizontalaccuracy gpsaccuracy',
    factors: units({ 'm meters metres': 1, 'ft feet': 0.3048 }),
    max: LIMITS.radiusMeters,
    resembles: /(?<!vertical|speed|course|bearing|heading)accuracy|^h?acc$/,
  },
];

/** Each measure has two field numbers: one for its value, and one for a column that states its unit. */
export const MEASURES = DECLARATIONS.map((declared, index) => ({
  ...declared,
  field: FIELD.other + 1 + 2 * index,
  unitField: FIELD.other + 2 + 2 * index,
}));
export type Measure = (typeof MEASURES)[number];

export const [SPEED] = MEASURES;
export const FIELD_COUNT = FIELD.other + 1 + 2 * MEASURES.length;

export interface Spelling {
  field: number;
  /** Where a record has two spellings of one field, the lower rank wins. */
  rank: number;
  /** Turns the value into the unit that we store, if the name states a unit. */
  factor: number | undefined;
  /** Whether the name says that its times are UTC, whatever the zone of other times. */
  isUtc: boolean;
}

const OTHER: Spelling = { field: FIELD.other, rank: 0, factor: undefined, isUtc: false };
const DEGREES = ['', 'deg', 'degrees'];
const SIDES = ['dir', 'direction', 'hem', 'hemisphere', 'ref'];
const SPELLINGS = new Map<string, Spelling>();

spell(
  FIELD.vehicleId,
  'vehicleid deviceid shipperid courierid driverid assetid trackerid unitid truckid busid',
);
spell(
  FIELD.vehicleId,
  'vehicle device courier asset tracker imei mmsi vehiclename devicename vehiclenumber id',
);
spell(FIELD.latitude, 'latitude lat gpslatitude gpslat positionlatitude locationlat y northing', DEGREES);
spell(
  FIELD.longitude,
  'longitude lon lng long gpslongitude gpslon positionlongitude locationlong x easting',
  DEGREES,
);
spell(
  FIELD.timestamp,
  'timestamp fixtime gpstime datetime recordedat eventtime sampletime basedatetime time ts tst',
  ['', 'utc', 'gmt', 'local', 'ms', 's'],
);
spell(FIELD.timestamp, 'utctime localtime');
spell(FIELD.date, 'date gpsdate', ['', 'utc', 'gmt', 'local']);
spell(FIELD.date, 'utcdate localdate');
spell(FIELD.northSouth, 'northsouth ns latns');
spell(FIELD.northSouth, 'latitude lat gpslatitude', SIDES);
spell(FIELD.eastWest, 'eastwest ew lonew');
spell(FIELD.eastWest, 'longitude lon lng long gpslongitude', SIDES);
spell(FIELD.valid, 'valid isvalid gpsvalid fixvalid validfix fixstatus gpsstatus gpsfix');
spell(FIELD.valid, 'fixquality fixtype fixmode fix');
spell(FIELD.signOfLife, 'signoflife');
spell(FIELD.attributes, 'attributes');
for (const { name, synonyms, field, unitField, factors } of MEASURES) {
  for (const word of [name, ...synonyms.split(' ')]) {
    spell(field, word);
    for (const [unit, factor] of factors) spell(field, word, [unit], factor);
  }
  spell(unitField, name, ['unit', 'units', 'uom']);
}

/** Which field of a position a name stands for, whatever its case or separators. */
export const spellingOf = memoize(
  (name): Spelling => (name.length <= MAX_NAME_LENGTH && SPELLINGS.get(plainName(name))) || OTHER,
  MAX_NAME_LENGTH,
);

/** `Vehicle ID`, `vehicle_id` and `vehicleId` are all `vehicleid`. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

/** Each key lists the spellings of one unit. */
export function units(factors: Record<string, number>): Units {
  return new Map(
    Object.entries(factors).flatMap(([names, factor]) =>
      names.split(' ').map((name) => [name, factor] as const),
    ),
  );
}

function spell(field: number, names: string, endings = [''], factor?: number): void {
  for (const name of names.split(' ')) {
    for (const ending of endings) {
      const isUtc = /utc|gmt/.test(name + ending);
      SPELLINGS.set(name + ending, { field, rank: SPELLINGS.size, factor, isUtc });
    }
  }
}
