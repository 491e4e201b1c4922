import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { FenceMark, Vehicle } from './stay.ts';

export type Arrival = 'new' | 'late' | 'repeat';

const MAX_RECENT_POSITIONS = 256;
const MAX_DISTRUST_MS = 60_000;

/** A repeat of a position before the watermark counts as late here; the history knows it by its id. */
export function arrivalOf(vehicle: Vehicle, position: PositionRow): Arrival {
  const { timeMs, latitude, longitude } = position;
  if (timeMs < vehicle.watermarkMs) return 'late';
  if (timeMs === vehicle.timeMs && latitude === vehicle.latitude && longitude === vehicle.longitude)
    return 'repeat';
  const { recent } = vehicle;
  for (let at = 0; recent && at < recent.length; at += 3) {
    if (recent[at] === timeMs && recent[at + 1] === latitude && recent[at + 2] === longitude) return 'repeat';
  }
  return 'new';
}

/** Makes a new position the vehicle's last, and numbers it among those with the same time. */
export function moveTo(vehicle: Vehicle, position: PositionRow): void {
  vehicle.watermarkMs = Math.max(vehicle.watermarkMs, trustedTimeMs(position));
  if (vehicle.recent || vehicle.timeMs >= vehicle.watermarkMs) {
    vehicle.recent = withRecent(vehicle, vehicle.timeMs, vehicle.latitude, vehicle.longitude);
    position.tie =
      vehicle.recent?.filter((value, at) => at % 3 === 0 && value === position.timeMs).length ?? 0;
  }
  vehicle.timeMs = position.timeMs;
  vehicle.latitude = position.latitude;
  vehicle.longitude = position.longitude;
  vehicle.speedKmh = position.speedKmh;
  vehicle.accuracyMeters = position.accuracyMeters;
  vehicle.receivedAtMs = position.receivedAtMs;
}

/**
 * A clock that runs ahead says only that the position was made before it arrived, and not how long before. The
 * further ahead it is, the more room is left for the corrected positions that follow.
 */
function trustedTimeMs({ timeMs, receivedAtMs }: PositionRow): number {
  const aheadMs = timeMs - receivedAtMs;
  return aheadMs > 0 ? receivedAtMs - Math.min(aheadMs, MAX_DISTRUST_MS) : timeMs;
}

/** The vehicle's recent positions with one more, less those that the watermark has passed. */
export function withRecent(
  vehicle: Vehicle<FenceMark>,
  ...added: [timeMs: number, latitude: number, longitude: number]
): number[] | undefined {
  const all = [...(vehicle.recent ?? []), ...added];
  const kept = all.filter((_, at) => all[at - (at % 3)] >= vehicle.watermarkMs);
  return kept.length > 0 ? kept.slice(-3 * MAX_RECENT_POSITIONS) : undefined;
}
