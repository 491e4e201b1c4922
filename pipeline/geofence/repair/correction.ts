import type { StoredPosition } from '../../../schemas/position.ts';
import type { AlertRow } from '../../../schemas/records/alert.ts';
import type { Gap } from '../../../schemas/records/gaps.ts';
import type { LegRow } from '../../../schemas/records/leg.ts';
import type { VisitRow } from '../../../schemas/records/visit.ts';
import type { RetracedLegs } from '../../trips/retrace-legs.ts';
import type { Transition } from '../stay.ts';

// What `repair` says to `geofence`, through the partition's log. docs/visits.md describes the exchange.

/** By partition: the last reading's token, and the numbers of its corrections that need not be made again. */
export const RECEIPTS_TABLE = 'repair-receipts';

/** What a vehicle's row remembers of its recent moves. A backlog changes what those were. */
export const TRACK_COLUMNS = [
  'movingHops',
  'fixCount',
  'intervalMs',
  'paceMps',
  'usualMissMeters',
  'restFromMs',
  'restLatitude',
  'restLongitude',
] as const;

export interface Receipts {
  token: string;
  done: number[];
  /** The numbers of the vehicles whose last positions were waiting as a jump when the reading began. */
  waiting: number[];
  /** By number: see `TripLog.beginReading`. */
  presentsMs: number[];
}

/** Repair is about to read these vehicles' history. It voids every earlier reading. */
export interface Reading {
  token: string;
  vehicleIds: string[];
}

/** It follows its alerts and visits, which come as blocks with `correctionKey` as their key. */
export interface Correction {
  token: string;
  /** Its vehicle's place in the reading. */
  number: number;
  /** These versions are what it was worked out with. */
  registrationVersion: number;
  fences: { owner: string; id: string; version: number }[];
  /** The time of the last position that was read. */
  lastTimeMs: number;
  /** Whether that is the vehicle's last position, and is known to be no stray. */
  endsOnTrack: boolean;
  /** The values of `TRACK_COLUMNS` after that position, if it is the vehicle's last. */
  track?: number[];
  stays: StayChange[];
  /** Those whose `stray` has changed. */
  positions: StoredPosition[];
  /** Set if it corrects trips and stops, and nothing else. See `RetracedLegs`. */
  trips?: Pick<RetracedLegs, 'motion' | 'drives'>;
}

/** What the vehicle's row must hold for one fence. */
export interface StayChange {
  /** A place in `fences`. */
  fence: number;
  wasOpen: boolean;
  visit?: Pick<VisitRow, 'timeMs' | 'latitude' | 'longitude' | 'initial' | 'cause'> & { hasDwelt: boolean };
  gaps: Gap[];
  pending?: Transition;
  /** Whether recipients have not been told of the visit. If absent, that stays as it is. */
  isWithheld?: boolean;
}

/** All that one step of repair changes. */
export interface Changes extends Omit<Correction, 'token' | 'number'> {
  alerts: AlertRow[];
  visits: VisitRow[];
  legs?: LegRow[];
}

export function correctionKey({ token, number }: Pick<Correction, 'token' | 'number'>): string {
  return `${token} ${number}`;
}
