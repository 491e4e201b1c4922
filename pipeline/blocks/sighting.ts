import { LIMITS } from '../../schemas/limits.ts';
import type { Position } from '../../schemas/position.ts';
import { isoTime } from './iso-text.ts';
import { compareIds } from './sorted-ids.ts';

/** Past this much JSON, the attributes that a vehicle set longest ago give way to its new ones. */
export const MAX_GATHERED_LENGTH = 2 * LIMITS.attributesBytes;
const MAX_SHORTLIST = 20_000;

/** What a search can filter on. `PositionRow` says what each number holds. */
export interface Glimpse {
  readonly vehicleId: string;
  readonly latitude: number;
  readonly longitude: number;
  readonly timeMs: number;
  readonly receivedAtMs: number;
  /** All that it has gathered. Vehicles may share this object. */
  readonly attributes: Readonly<Record<string, unknown>> | undefined;
}

/** A vehicle's last position. */
export interface Sighting extends Glimpse {
  readonly speedKmh: number;
  readonly heading: number;
  readonly accuracyMeters: number;
}

export function showSighting(sighting: Sighting): Position {
  const position: Position = {
    vehicleId: sighting.vehicleId,
    latitude: sighting.latitude,
    longitude: sighting.longitude,
    timestamp: isoTime(sighting.timeMs),
  };
  if (!Number.isNaN(sighting.speedKmh)) position.speed = sighting.speedKmh;
  if (!Number.isNaN(sighting.heading)) position.heading = sighting.heading;
  if (!Number.isNaN(sighting.accuracyMeters)) position.accuracy = sighting.accuracyMeters;
  if (sighting.attributes) position.attributes = sighting.attributes;
  return position;
}

/** One page, in the order of ids, of vehicles that were found in another. */
export function firstById(vehicles: Sighting[], afterId: string | undefined, limit: number): Sighting[] {
  return vehicles
    .filter(({ vehicleId }) => afterId === undefined || compareIds(vehicleId, afterId) > 0)
    .sort((a, b) => compareIds(a.vehicleId, b.vehicleId))
    .slice(0, limit);
}

/**
 * Up to how many vehicles in an area a page is cheaper by reading them all than by going through the whole
 * fleet in the order of ids. With M in the area, the one costs M and the other `fleetSize * pageSize / M`.
 */
export function shortlistLimit(fleetSize: number, pageSize: number): number {
  return Math.min(MAX_SHORTLIST, Math.ceil(Math.sqrt((fleetSize + 1) * pageSize)));
}

/** A clock that runs ahead does not keep its vehicle fresh for longer. */
export function ageMs(sighting: Glimpse, nowMs: number): number {
  return nowMs - Math.min(sighting.timeMs, sighting.receivedAtMs);
}

/**
 * Whether a position that is not late follows the one held, or else comes from a block delivered again.
 * Neither time settles that alone: a device's clock goes back when it is corrected, and two servers' times
 * of receipt need not be in the order of the log. The Redis script repeats this rule in Lua.
 */
export function supersedes(
  timeMs: number,
  receivedAtMs: number,
  tie: number,
  heldTimeMs: number,
  heldReceivedAtMs: number,
  heldTie: number,
): boolean {
  if (timeMs > heldTimeMs) return timeMs <= receivedAtMs || receivedAtMs >= heldReceivedAtMs;
  if (timeMs === heldTimeMs) return tie > heldTie || (tie === heldTie && receivedAtMs >= heldReceivedAtMs);
  return timeMs >= heldReceivedAtMs && (receivedAtMs > heldReceivedAtMs || timeMs === receivedAtMs);
}
