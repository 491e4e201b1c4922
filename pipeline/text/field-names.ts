/** The parts of a position, numbered so that a reader can hold them in an array. */
export const FIELD = {
  vehicleId: 0,
  latitude: 1,
  longitude: 2,
  timestamp: 3,
  date: 4,
  speed: 5,
  heading: 6,
  accuracy: 7,
  attributes: 8,
  other: 9,
} as const;

export interface Spelling {
  field: number;
  /** Where a record has two spellings of one field, the lower rank wins. */
  rank: number;
  /** Turns the value into km/h or metres, if the name states a unit. */
  factor?: number;
}

export const KMH_PER = { kmh: 1, mps: 3.6, mph: 1.609344, knots: 1.852 } as const;
export type SpeedUnit = keyof typeof KMH_PER;

const OTHER: Spelling = { field: FIELD.other, rank: 0, factor: undefined };
const MAX_REMEMBERED = 10_000;
const MAX_NAME_LENGTH = 100;
const SPELLINGS = new Map<string, Spelling>();
const remembered = new Map<string, Spelling>();

spell(
  FIELD.vehicleId,
  'vehicleid deviceid shipperid courierid driverid assetid trackerid unitid truckid busid',
);
spell(
  FIELD.vehicleId,
  'vehicle device courier asset tracker imei mmsi vehiclename devicename vehiclenumber id',
);
spell(FIELD.latitude, 'latitude lat gpslatitude gpslat positionlatitude locationlat y northing', [
  '',
  'deg',
  'degrees',
]);
spell(
  FIELD.longitude,
  'longitude lon lng long gpslongitude gpslon positionlongitude locationlong x easting',
  ['', 'deg', 'degrees'],
);
spell(
  FIELD.timestamp,
  'timestamp fixtime gpstime datetime recordedat eventtime sampletime basedatetime time ts tst',
  ['', 'utc', 'local', 'ms', 's'],
);
spell(FIELD.date, 'date');
spell(FIELD.speed, 'speed');
spell(FIELD.speed, 'speed', ['kmh', 'kph', 'kmph', 'kmhr'], KMH_PER.kmh);
spell(FIELD.speed, 'speed', ['mps', 'ms'], KMH_PER.mps);
spell(FIELD.speed, 'speed', ['mph'], KMH_PER.mph);
spell(FIELD.speed, 'speed', ['knots', 'kn', 'kt', 'kts'], KMH_PER.knots);
spell(FIELD.heading, 'heading bearing course cog', ['', 'deg', 'degrees']);
spell(FIELD.accuracy, 'accuracy horizontalaccuracy', ['', 'm', 'meters', 'metres']);
spell(FIELD.accuracy, 'accuracy', ['ft', 'feet'], 0.3048);
spell(FIELD.attributes, 'attributes');

/** Which part of a position a name stands for, whatever its case or separators. */
export function spellingOf(name: string): Spelling {
  let spelling = remembered.get(name);
  if (spelling) return spelling;
  if (name.length > MAX_NAME_LENGTH) return OTHER;
  spelling = SPELLINGS.get(plainName(name)) ?? OTHER;
  if (remembered.size === MAX_REMEMBERED) remembered.clear();
  remembered.set(name, spelling);
  return spelling;
}

/** `Vehicle ID`, `vehicle_id` and `vehicleId` are all `vehicleid`. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

function spell(field: number, names: string, units = [''], factor?: number): void {
  for (const name of names.split(' ')) {
    for (const unit of units) SPELLINGS.set(name + unit, { field, rank: SPELLINGS.size, factor });
  }
}
