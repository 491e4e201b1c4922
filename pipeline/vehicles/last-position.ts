import { NO_OWNER } from '../../schemas/keys.ts';
import type { Position } from '../../schemas/position.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import type { CatalogueView } from '../fences/catalogue-view.ts';
import { isMoving, MIN_GAP_MS } from '../geofence/rules/gap.ts';
import type { FenceMark } from '../geofence/stay.ts';
import { isoTime } from '../text/iso-text.ts';
import type { Progress } from '../trips/motion.ts';
import type { Vehicle } from './vehicle.ts';

const MAX_SHORTLIST = 20_000;

/** What a search can filter on. */
export interface SearchedVehicle {
  readonly vehicleId: string;
  /** NaN if it has attributes, but no position that may be shown. Its other numbers then mean nothing. */
  readonly latitude: number;
  readonly longitude: number;
  readonly timeMs: number;
  readonly receivedAtMs: number;
  /** Vehicles that say the same share one object. Show or match them only if `keepsAttributes`. */
  readonly attributes: Readonly<Record<string, unknown>> | undefined;
  /** Whose it was when it last reported. */
  readonly owner: string;
}

/** A copy of what a vehicle's row shows. A number that is unknown is NaN. */
export interface LastPosition extends SearchedVehicle {
  readonly speedKmh: number;
  readonly heading: number;
  readonly accuracyMeters: number;
  /** If it is moving: from when on the time since this fix is a gap in its visits. Otherwise infinite. */
  readonly gapShowsAtMs: number;
  readonly motion: Progress;
  /** Its last fix on its track, while this position may yet prove to be a stray. */
  readonly jumpedFrom: TimedPlace | undefined;
}

export type TimedPlace = Pick<SearchedVehicle, 'latitude' | 'longitude' | 'timeMs'>;

export function lastPositionOf(
  vehicle: Vehicle<FenceMark>,
  withHidden = false,
  jumpedFrom: TimedPlace | undefined = vehicle.jumpedFrom,
): LastPosition | undefined {
  if (!vehicle.isListed && !withHidden) return undefined;
  const {
    id: vehicleId,
    longitude,
    timeMs,
    receivedAtMs,
    speedKmh,
    heading,
    accuracyMeters,
    owner,
  } = vehicle;
  const latitude = vehicle.isPlaced ? vehicle.latitude : Number.NaN;
  const attributes = vehicle.attributes?.values;
  return {
    vehicleId,
    latitude,
    longitude,
    timeMs,
    receivedAtMs,
    speedKmh,
    heading,
    accuracyMeters,
    gapShowsAtMs: isMoving(vehicle) ? timeMs + MIN_GAP_MS : Infinity,
    motion: vehicle.motion.progress,
    jumpedFrom,
    attributes,
    owner,
  };
}

export function isPlaced<Found extends SearchedVehicle>(vehicle: Found | undefined): vehicle is Found {
  return vehicle !== undefined && !Number.isNaN(vehicle.latitude);
}

/** A vehicle that is given its first owner has not changed hands. */
export function changesHands(ownerBefore: string, ownerAfter: string): boolean {
  return ownerBefore !== ownerAfter && ownerBefore !== NO_OWNER;
}

/**
 * Attributes, such as a driver's phone number, do not pass to a vehicle's next owner. The geofence worker drops them,
 * but it can be behind the catalogue, so whoever reads them asks this first.
 */
export function keepsAttributes(catalogue: CatalogueView, { vehicleId, owner }: SearchedVehicle): boolean {
  return owner === NO_OWNER || !changesHands(owner, catalogue.profileOf(vehicleId).owner);
}

/** The position as users see it, without the attributes. */
export function showLastPosition(last: LastPosition): Position {
  const { vehicleId, latitude, longitude } = last;
  const position: Position = { vehicleId, latitude, longitude, timestamp: isoTime(last.timeMs) };
  if (!Number.isNaN(last.speedKmh)) position.speed = last.speedKmh;
  if (!Number.isNaN(last.heading)) position.heading = last.heading;
  if (!Number.isNaN(last.accuracyMeters)) position.accuracy = last.accuracyMeters;
  return position;
}

/** One page, in the order of ids, of vehicles that were found in another order. */
export function firstById(
  vehicles: LastPosition[],
  afterId: string | undefined,
  limit: number,
): LastPosition[] {
  return vehicles
    .filter(({ vehicleId }) => afterId === undefined || compareIds(vehicleId, afterId) > 0)
    .sort((a, b) => compareIds(a.vehicleId, b.vehicleId))
    .slice(0, limit);
}

/**
 * There are two ways to fill a page with the vehicles of an area. Reading all M of them costs M. Going through the
 * whole fleet in the order of ids costs `fleetSize * pageSize / M`. This is the M at which the two are equal.
 */
export function shortlistLimit(fleetSize: number, pageSize: number): number {
  return Math.min(MAX_SHORTLIST, Math.ceil(Math.sqrt((fleetSize + 1) * pageSize)));
}

/** The age of its position; NaN if it has none. A clock that runs ahead does not keep it fresh for longer. */
export function ageMs(vehicle: SearchedVehicle, nowMs: number): number {
  return Number.isNaN(vehicle.latitude) ? Number.NaN : nowMs - Math.min(vehicle.timeMs, vehicle.receivedAtMs);
}
