/** The numbers of a `Motion`, as they lie at the end of a vehicle's row. Those that are mostly NaN come last. */
export const MOTION_COLUMNS = [
  'tripStartMs',
  'fromLatitude',
  'fromLongitude',
  'tripMeters',
  'maxSpeedKmh',
  'placeLatitude',
  'placeLongitude',
  'arrivedMs',
  'arrivalLatitude',
  'arrivalLongitude',
  'lastMs',
  'lastLatitude',
  'lastLongitude',
  'lastSpeedKmh',
  'isStopped',
  'revision',
  'isPresumed',
  'ignition',
  'lastIgnition',
  'heardMs',
  'idleMs',
  'idleFromMs',
  'awayMs',
  'awayLatitude',
  'awayLongitude',
] as const;

const AT = Object.fromEntries(MOTION_COLUMNS.map((name, place) => [name, place])) as Record<
  (typeof MOTION_COLUMNS)[number],
  number
>;

/** What a search needs to give the totals of the trip or stop under way. */
export type Progress = Pick<
  Motion,
  'tripStartMs' | 'tripMeters' | 'maxSpeedKmh' | 'arrivedMs' | 'idleMs' | 'ignition'
>;

/** All that is remembered of one vehicle to find its trips and stops. Every number is NaN until it is known. */
export class Motion {
  /** When the trip under way began, and where. NaN if none is under way. */
  tripStartMs = Number.NaN;
  fromLatitude = Number.NaN;
  fromLongitude = Number.NaN;
  /** How far it had come on arriving at its place. */
  tripMeters = Number.NaN;
  maxSpeedKmh = Number.NaN;
  /** The middle of its place: where it has stayed since it arrived, if only for a moment. */
  placeLatitude = Number.NaN;
  placeLongitude = Number.NaN;
  /** When it got there, and where exactly. */
  arrivedMs = Number.NaN;
  arrivalLatitude = Number.NaN;
  arrivalLongitude = Number.NaN;
  /** The last fix that was believed. */
  lastMs = Number.NaN;
  lastLatitude = Number.NaN;
  lastLongitude = Number.NaN;
  lastSpeedKmh = Number.NaN;
  /** 1 once it has stayed at its place long enough for a stop. */
  isStopped = Number.NaN;
  /** That of the last trip or stop that was stored for it. */
  revision = Number.NaN;
  /** 1 while the history shows it as stopped only because it has fallen silent. */
  isPresumed = Number.NaN;
  /** 1 for on, 0 for off, and NaN if it has never said. This is as of `heardMs`, and the next is as of the last fix. */
  ignition = Number.NaN;
  lastIgnition = Number.NaN;
  heardMs = Number.NaN;
  /** How long it has idled at its place, and since when without a break. */
  idleMs = Number.NaN;
  idleFromMs = Number.NaN;
  /** A fix that is not believed yet. */
  awayMs = Number.NaN;
  awayLatitude = Number.NaN;
  awayLongitude = Number.NaN;

  /** Whether a trip is under way, and its last fix showed it driving. */
  get isDriving(): boolean {
    return this.tripStartMs <= this.lastMs && this.arrivedMs === this.lastMs;
  }

  get progress(): Progress {
    const { tripStartMs, tripMeters, maxSpeedKmh, arrivedMs, idleMs, ignition } = this;
    return { tripStartMs, tripMeters, maxSpeedKmh, arrivedMs, idleMs, ignition };
  }

  readColumns(numbers: ArrayLike<number>, at: number): this {
    this.tripStartMs = numbers[at + AT.tripStartMs];
    this.fromLatitude = numbers[at + AT.fromLatitude];
    this.fromLongitude = numbers[at + AT.fromLongitude];
    this.tripMeters = numbers[at + AT.tripMeters];
    this.maxSpeedKmh = numbers[at + AT.maxSpeedKmh];
    this.placeLatitude = numbers[at + AT.placeLatitude];
    this.placeLongitude = numbers[at + AT.placeLongitude];
    this.arrivedMs = numbers[at + AT.arrivedMs];
    this.arrivalLatitude = numbers[at + AT.arrivalLatitude];
    this.arrivalLongitude = numbers[at + AT.arrivalLongitude];
    this.lastMs = numbers[at + AT.lastMs];
    this.lastLatitude = numbers[at + AT.lastLatitude];
    this.lastLongitude = numbers[at + AT.lastLongitude];
    this.lastSpeedKmh = numbers[at + AT.lastSpeedKmh];
    this.isStopped = numbers[at + AT.isStopped];
    this.revision = numbers[at + AT.revision];
    this.isPresumed = numbers[at + AT.isPresumed];
    this.ignition = numbers[at + AT.ignition];
    this.lastIgnition = numbers[at + AT.lastIgnition];
    this.heardMs = numbers[at + AT.heardMs];
    this.idleMs = numbers[at + AT.idleMs];
    this.idleFromMs = numbers[at + AT.idleFromMs];
    this.awayMs = numbers[at + AT.awayMs];
    this.awayLatitude = numbers[at + AT.awayLatitude];
    this.awayLongitude = numbers[at + AT.awayLongitude];
    return this;
  }

  writeColumns(numbers: Float64Array, at: number): void {
    numbers[at + AT.tripStartMs] = this.tripStartMs;
    numbers[at + AT.fromLatitude] = this.fromLatitude;
    numbers[at + AT.fromLongitude] = this.fromLongitude;
    numbers[at + AT.tripMeters] = this.tripMeters;
    numbers[at + AT.maxSpeedKmh] = this.maxSpeedKmh;
    numbers[at + AT.placeLatitude] = this.placeLatitude;
    numbers[at + AT.placeLongitude] = this.placeLongitude;
    numbers[at + AT.arrivedMs] = this.arrivedMs;
    numbers[at + AT.arrivalLatitude] = this.arrivalLatitude;
    numbers[at + AT.arrivalLongitude] = this.arrivalLongitude;
    numbers[at + AT.lastMs] = this.lastMs;
    numbers[at + AT.lastLatitude] = this.lastLatitude;
    numbers[at + AT.lastLongitude] = this.lastLongitude;
    numbers[at + AT.lastSpeedKmh] = this.lastSpeedKmh;
    numbers[at + AT.isStopped] = this.isStopped;
    numbers[at + AT.revision] = this.revision;
    numbers[at + AT.isPresumed] = this.isPresumed;
    numbers[at + AT.ignition] = this.ignition;
    numbers[at + AT.lastIgnition] = this.lastIgnition;
    numbers[at + AT.heardMs] = this.heardMs;
    numbers[at + AT.idleMs] = this.idleMs;
    numbers[at + AT.idleFromMs] = this.idleFromMs;
    numbers[at + AT.awayMs] = this.awayMs;
    numbers[at + AT.awayLatitude] = this.awayLatitude;
    numbers[at + AT.awayLongitude] = this.awayLongitude;
  }
}
