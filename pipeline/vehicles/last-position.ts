import { LIMITS } from '../../schemas/limits.ts';
import type { Position } from '../../schemas/position.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import { isoTime } from '../text/iso-text.ts';

/** Past this much JSON, the attributes that a vehicle set longest ago give way to its new ones. */
export const MAX_GATHERED_LENGTH = 2 * LIMITS.attributesBytes;
const MAX_SHORTLIST = 20_000;

/** What a search can filter on. `PositionRow` says what each number holds. */
export interface SearchedVehicle {
  readonly vehicleId: string;
  readonly latitude: number;
  readonly longitude: number;
  readonly timeMs: number;
  readonly receivedAtMs: number;
  /** All that it has gathered. Vehicles may share this object. */
  readonly attributes: Readonly<Record<string, unknown>> | undefined;
}

/** A vehicle's last position. */
export interface LastPosition extends SearchedVehicle {
  readonly speedKmh: number;
  readonly heading: number;
  readonly accuracyMeters: number;
}

export function showLastPosition(lastPosition: LastPosition): Position {
  const position: Position = {
    vehicleId: lastPosition.vehicleId,
    latitude: lastPosition.latitude,
    longitude: lastPosition.longitude,
    timestamp: isoTime(lastPosition.timeMs),
  };
  if (!Number.isNaN(lastPosition.speedKmh)) position.speed = lastPosition.speedKmh;
  if (!Number.isNaN(lastPosition.heading)) position.heading = lastPosition.heading;
  if (!Number.isNaN(lastPosition.accuracyMeters)) position.accuracy = lastPosition.accuracyMeters;
  if (lastPosition.attributes) position.attributes = lastPosition.attributes;
  return position;
}

/** One page, in the order of ids, of vehicles that were found in another. */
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
 * Up to how many vehicles in an area a page is cheaper by reading them all than by going through the whole
 * fleet in the order of ids. With M in the area, the one costs M and the other `fleetSize * pageSize / M`.
 */
export function shortlistLimit(fleetSize: number, pageSize: number): number {
  return Math.min(MAX_SHORTLIST, Math.ceil(Math.sqrt((fleetSize + 1) * pageSize)));
}

/** A clock that runs ahead does not keep its vehicle fresh for longer. */
export function ageMs(lastPosition: SearchedVehicle, nowMs: number): number {
  return nowMs - Math.min(lastPosition.timeMs, lastPosition.receivedAtMs);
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
