import { NO_OWNER } from '../../schemas/keys.ts';
import { type PositionSource, sourceNumbered, sourceNumberOf } from '../../schemas/records/position.ts';
import { NO_PROFILE } from '../../schemas/records/profile.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import type { RaisedAlarms } from '../geofence/alarms.ts';
import type { ClockFaults } from '../geofence/clock.ts';
import type { FenceMark, Fix, Stay } from '../geofence/stay.ts';
import type { OlderPositions } from '../geofence/step-back.ts';
import type { Jump } from '../geofence/strays.ts';
import { MOTION_COLUMNS, Motion } from '../trips/motion.ts';
import type { Attributes } from './attributes.ts';

/**
 * The numbers in a vehicle's row, in the order in which they are kept and saved. Add to the end only. A saved row
 * says how many it has, so a column that an older row lacks reads as NaN.
 */
export const VEHICLE_COLUMNS = [
  'timeMs',
  'latitude',
  'longitude',
  'receivedAtMs',
  'speedKmh',
  'heading',
  'accuracyMeters',
  'watermarkMs',
  'alertCount',
  'reportedAtMs',
  'isExpired',
  'fixCount',
  'intervalMs',
  'paceMps',
  'usualMissMeters',
  'restFromMs',
  'restLatitude',
  'restLongitude',
  'movingHops',
  ...MOTION_COLUMNS,
  'source',
] as const;

/** Where each column is in a row. */
export const COLUMN = Object.fromEntries(VEHICLE_COLUMNS.map((name, place) => [name, place])) as Record<
  (typeof VEHICLE_COLUMNS)[number],
  number
>;

const MOTION_AT = COLUMN[MOTION_COLUMNS[0]];

/** One moment, on the vehicle's clock and on ours. */
export interface Moment {
  timeMs: number;
  receivedAtMs: number;
}

/** What only few vehicles have at any time. It is saved as JSON, by these names. */
export interface VehicleNotes {
  /** The time, latitude and longitude of each earlier position that could still be sent again without being late. */
  recent?: number[];
  /** The last heartbeat or repeat, if one has come since the last fix. A repeat's time can only be reckoned. */
  lastSign?: Moment & { isReckoned: boolean };
  /** See `keepSwitch`. */
  formerSwitches?: [fenceHash: number, switchedAtMs: number][];
  /** The time of the last sign of life that opened or closed a visit, until a later fix comes. */
  matchedAtMs?: number;
  alarms?: RaisedAlarms;
  /** The catalogue's version that it was checked against ahead of its turn in a sweep. */
  checkedVersion?: number;
  jump?: Jump;
  clock?: ClockFaults;
  older?: OlderPositions;
  /** When the first of its fixes with the same time as the last arrived, if there are several. */
  tiedSinceMs?: number;
  /** Its `intervalMs` before those fixes, which shorten it. */
  untiedIntervalMs?: number;
}

/** A vehicle's row: its last position, its attributes, and all that the rules remember of it. */
export class Vehicle<Fence extends FenceMark = LiveFence> implements Fix, Moment {
  id = '';
  /** Not saved: the engine takes it from the catalogue. */
  profile = NO_PROFILE;
  /** Whose it was when the row last changed. Its attributes and its visits are that owner's. */
  owner = NO_OWNER;
  /** These are NaN until its first fix. */
  timeMs = Number.NaN;
  latitude = Number.NaN;
  longitude = Number.NaN;
  receivedAtMs = Number.NaN;
  speedKmh = Number.NaN;
  heading = Number.NaN;
  accuracyMeters = Number.NaN;
  /** A position that is dated before this is late. */
  watermarkMs = Number.NEGATIVE_INFINITY;
  alertCount = 0;
  /** When it last said anything, with a fix or without. Retention goes by this for its attributes. */
  reportedAtMs = Number.NaN;
  /** Set when its position is past retention. The rules may still need it, but it is shown to no one. */
  isExpired = false;
  /** The next four describe its track: see `Move`. This count stops at the few that make one. */
  fixCount = 0;
  /** The usual time between its fixes. */
  intervalMs = Number.NaN;
  /** Its recent top speed, as measured between fixes. */
  paceMps = 0;
  /** How far its fixes usually are from where their stated speeds and headings lead. */
  usualMissMeters = Number.NaN;
  /** Since this time it has reported regularly, and always from near this place. */
  restFromMs = Number.NaN;
  restLatitude = Number.NaN;
  restLongitude = Number.NaN;
  /** See `isMoving`. */
  movingHops = 0;
  readonly motion = new Motion();
  /** The latest such way in that it has used. Its timers wait while that is cut off or held up. */
  source: PositionSource | undefined = undefined;
  attributes: Attributes | undefined = undefined;
  notes: VehicleNotes | undefined = undefined;
  stays: Stay<Fence>[] | undefined = undefined;

  readColumns(numbers: Float64Array, at: number): void {
    this.timeMs = numbers[at + COLUMN.timeMs];
    this.latitude = numbers[at + COLUMN.latitude];
    this.longitude = numbers[at + COLUMN.longitude];
    this.receivedAtMs = numbers[at + COLUMN.receivedAtMs];
    this.speedKmh = numbers[at + COLUMN.speedKmh];
    this.heading = numbers[at + COLUMN.heading];
    this.accuracyMeters = numbers[at + COLUMN.accuracyMeters];
    this.watermarkMs = numbers[at + COLUMN.watermarkMs];
    this.alertCount = numbers[at + COLUMN.alertCount];
    this.reportedAtMs = numbers[at + COLUMN.reportedAtMs];
    this.isExpired = numbers[at + COLUMN.isExpired] === 1;
    this.fixCount = numbers[at + COLUMN.fixCount];
    this.intervalMs = numbers[at + COLUMN.intervalMs];
    this.paceMps = numbers[at + COLUMN.paceMps];
    this.usualMissMeters = numbers[at + COLUMN.usualMissMeters];
    this.restFromMs = numbers[at + COLUMN.restFromMs];
    this.restLatitude = numbers[at + COLUMN.restLatitude];
    this.restLongitude = numbers[at + COLUMN.restLongitude];
    this.movingHops = numbers[at + COLUMN.movingHops];
    this.motion.readColumns(numbers, at + MOTION_AT);
    this.source = sourceNumbered(numbers[at + COLUMN.source]);
  }

  writeColumns(numbers: Float64Array, at: number): void {
    numbers[at + COLUMN.timeMs] = this.timeMs;
    numbers[at + COLUMN.latitude] = this.latitude;
    numbers[at + COLUMN.longitude] = this.longitude;
    numbers[at + COLUMN.receivedAtMs] = this.receivedAtMs;
    numbers[at + COLUMN.speedKmh] = this.speedKmh;
    numbers[at + COLUMN.heading] = this.heading;
    numbers[at + COLUMN.accuracyMeters] = this.accuracyMeters;
    numbers[at + COLUMN.watermarkMs] = this.watermarkMs;
    numbers[at + COLUMN.alertCount] = this.alertCount;
    numbers[at + COLUMN.reportedAtMs] = this.reportedAtMs;
    numbers[at + COLUMN.isExpired] = this.isExpired ? 1 : 0;
    numbers[at + COLUMN.fixCount] = this.fixCount;
    numbers[at + COLUMN.intervalMs] = this.intervalMs;
    numbers[at + COLUMN.paceMps] = this.paceMps;
    numbers[at + COLUMN.usualMissMeters] = this.usualMissMeters;
    numbers[at + COLUMN.restFromMs] = this.restFromMs;
    numbers[at + COLUMN.restLatitude] = this.restLatitude;
    numbers[at + COLUMN.restLongitude] = this.restLongitude;
    numbers[at + COLUMN.movingHops] = this.movingHops;
    this.motion.writeColumns(numbers, at + MOTION_AT);
    // A saved row leaves out the NaNs at its end.
    numbers[at + COLUMN.source] = sourceNumberOf(this.source) || Number.NaN;
  }

  /** Undefined removes the note. */
  setNote<Name extends keyof VehicleNotes>(name: Name, value: VehicleNotes[Name]): void {
    if (value === this.notes?.[name]) return;
    const notes: VehicleNotes = { ...this.notes, [name]: value };
    this.notes = Object.values(notes).some((note) => note !== undefined) ? notes : undefined;
  }

  /** Its last fix on its track, while its position may yet prove to be a stray. */
  get jumpedFrom(): Fix | undefined {
    return this.notes?.jump?.from;
  }

  /** Whether it has a position that may be shown. */
  get isPlaced(): boolean {
    return !this.isExpired && !Number.isNaN(this.latitude);
  }

  /** Whether there is anything to show of it. A tracker that has never had a fix can still have attributes. */
  get isListed(): boolean {
    return this.isPlaced || this.attributes?.values !== undefined;
  }
}
