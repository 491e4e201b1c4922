import type { PositionRow } from '../stream/blocks/position-block.ts';
import { roundedShiftMs } from '../stream/blocks/recorded-clock.ts';
import type { Moment, Vehicle } from '../vehicles/vehicle.ts';
import { keepsPace } from './arrival.ts';
import { AGREEMENT_MS, type ClockFaults } from './clock.ts';
import type { PositionData } from './strays.ts';
import { REST_METERS, roughMeters } from './track.ts';

/** The late positions that have come in time order since a vehicle's last new one. */
export interface OlderPositions {
  /** The last few, each as it was stored. */
  positions: PositionData[];
  /** The first position of the latest upload. */
  upload: Moment;
  /** How many uploads in a row have kept pace with our clock, or have had one time. The first came at `sinceMs`. */
  pacedCount: number;
  sinceMs: number;
}

const REMEMBERED_POSITIONS = 8;
const PACED_UPLOADS = 4;
/** Over less time than this, the uploads of a backlog could keep pace by chance. */
const MIN_PACED_MS = 2000;
const CONFLICTS = 3;

/**
 * Notes a late position, and tells a clock that has stepped back from a backlog. There are two signs of a step. Older
 * positions keep coming at the pace of our clock, with no newer one among them. Or they show the vehicle away, at a
 * time when it is known to have stood still.
 *
 * After a step it returns the positions that showed it, ending with this one. The caller must take them again.
 */
export function noticeStepBack(vehicle: Vehicle, position: PositionRow): PositionData[] | undefined {
  const older = extend(vehicle.notes?.older, position);
  const isPaced = older.pacedCount >= PACED_UPLOADS && position.receivedAtMs - older.sinceMs >= MIN_PACED_MS;
  const stepped = isPaced
    ? older.positions.filter(({ receivedAtMs }) => receivedAtMs >= older.sinceMs)
    : conflictsWithRest(vehicle, older.positions);
  vehicle.setNote('older', stepped ? undefined : older);
  if (!stepped) return undefined;
  // If the clock has stepped back to the right time, it was the earlier positions that were wrong.
  const fromMs = deviceTimeOf(stepped[0]);
  const isRight = Math.abs(stepped[0].receivedAtMs - fromMs) <= AGREEMENT_MS;
  if (isRight) vehicle.watermarkMs = fromMs;
  vehicle.setNote('clock', isRight ? undefined : faultShownBy(vehicle, stepped));
  return stepped;
}

/** Whether one of those positions must leave the history, where its wrong time would make it cross the earlier track. */
export function isMisdated(vehicle: Vehicle, { timeMs, latitude, longitude }: PositionData): boolean {
  // A parked vehicle can repeat both the time and the place of an earlier position, which must stay.
  const mayBeEarlier =
    timeMs >= vehicle.restFromMs && latitude === vehicle.latitude && longitude === vehicle.longitude;
  return vehicle.notes?.clock !== undefined && !mayBeEarlier;
}

export function deviceTimeOf({ timeMs, deviceTimeMs }: PositionData): number {
  return Number.isNaN(deviceTimeMs) ? timeMs : deviceTimeMs;
}

function extend(older: OlderPositions | undefined, position: PositionRow): OlderPositions {
  const { timeMs, receivedAtMs, latitude, longitude } = position;
  const upload = { timeMs, receivedAtMs };
  const last = older?.positions.at(-1);
  // What was recorded for an earlier owner must not be taken again for the next.
  if (!older || !last || timeMs < last.timeMs || last.profile.owner !== position.profile.owner)
    return { positions: [{ ...position }], upload, pacedCount: 1, sinceMs: receivedAtMs };
  if (timeMs === last.timeMs && latitude === last.latitude && longitude === last.longitude) return older;
  const positions = [...older.positions.slice(1 - REMEMBERED_POSITIONS), { ...position }];
  if (receivedAtMs === last.receivedAtMs) return { ...older, positions };
  const elapsedMs = timeMs - older.upload.timeMs;
  return elapsedMs === 0 || keepsPace(elapsedMs, receivedAtMs - older.upload.receivedAtMs)
    ? { positions, upload, pacedCount: older.pacedCount + 1, sinceMs: older.sinceMs }
    : { positions, upload, pacedCount: 1, sinceMs: receivedAtMs };
}

/** The last positions, if they cannot lie on one track with those of the vehicle's present rest. */
function conflictsWithRest(vehicle: Vehicle, positions: PositionData[]): PositionData[] | undefined {
  const rest = { latitude: vehicle.restLatitude, longitude: vehicle.restLongitude };
  const lastBeyond = (meters: number): PositionData[] => {
    const isAway = (at: PositionData): boolean =>
      at.timeMs >= vehicle.restFromMs && roughMeters(rest, at) > meters + (at.accuracyMeters || 0);
    return positions.slice(positions.findLastIndex((at) => !isAway(at)) + 1);
  };
  const away = lastBeyond(3 * REST_METERS);
  // A shorter trip could fit between two of the stored positions.
  const isLong =
    away.length >= CONFLICTS && away[away.length - 1].timeMs - away[0].timeMs >= 2 * vehicle.intervalMs;
  return isLong ? lastBeyond(REST_METERS) : undefined;
}

/** Dates the first of the positions so that it follows on from the vehicle's last. */
function faultShownBy(vehicle: Vehicle, stepped: PositionData[]): ClockFaults {
  const [first] = stepped;
  const fromMs = deviceTimeOf(first);
  const waitedMs = first.receivedAtMs - vehicle.receivedAtMs;
  const gapMs = Math.max(1, waitedMs < vehicle.intervalMs / 2 ? Math.round(vehicle.intervalMs) : waitedMs);
  const timeMs = vehicle.timeMs + gapMs;
  if (stepped.every((position) => deviceTimeOf(position) === fromMs))
    return { stuck: { atMs: fromMs, lagMs: first.receivedAtMs - timeMs, dated: [] } };
  return { shift: { byMs: roundedShiftMs(timeMs - fromMs, Math.min(gapMs, vehicle.intervalMs)), fromMs } };
}
