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
  /** Whether they began where the vehicle was just then driving. They are then all kept, as all may be misdated. */
  followsOn: boolean;
  /** The first position of the latest upload. */
  upload: Moment;
  /** How many uploads in a row have kept pace with our clock, or have had one time. The first came at `sinceMs`. */
  pacedCount: number;
  sinceMs: number;
}

const REMEMBERED_POSITIONS = 8;
/** Of a driving vehicle's first late upload, since the newer positions in it may yet show that they follow on. */
const REMEMBERED_OF_UPLOAD = 32;
const MAX_FOLLOWING_POSITIONS = 400;
const PACED_UPLOADS = 4;
/** Over less time than this, the uploads of a backlog could keep pace by chance. */
const MIN_PACED_MS = 2000;
const CONFLICTS = 3;
/** A vehicle whose recent top speed is lower has been at rest for a while. */
const DRIVING_MPS = 2;
/** How much further than at its top speed a vehicle may get between two fixes. */
const ROOM = { meters: 100, factor: 1.5 };

/**
 * Notes a late position, and tells a clock that has stepped back from a backlog. There are three signs of a step. Older
 * positions keep coming at the pace of our clock, with no newer one among them. Or they show the vehicle away, at a
 * time when it is known to have stood still. Or they drive on from its last fix, and are far from it at its time.
 *
 * After a step it returns the positions that showed it, ending with this one. The caller must take them again.
 */
export function noticeStepBack(vehicle: Vehicle, position: PositionRow): PositionData[] | undefined {
  const older = extend(vehicle, position);
  const isPaced = older.pacedCount >= PACED_UPLOADS && position.receivedAtMs - older.sinceMs >= MIN_PACED_MS;
  let stepped = isPaced
    ? older.positions.filter(({ receivedAtMs }) => receivedAtMs >= older.sinceMs)
    : conflictsWithRest(vehicle, older.positions);
  if (older.followsOn && (stepped || missesLastFix(vehicle, older.positions))) stepped = older.positions;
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

function extend(vehicle: Vehicle, position: PositionRow): OlderPositions {
  const older = vehicle.notes?.older;
  const { timeMs, receivedAtMs, latitude, longitude } = position;
  const upload = { timeMs, receivedAtMs };
  const last = older?.positions.at(-1);
  // What was recorded for an earlier owner must not be taken again for the next.
  if (!older || !last || timeMs < last.timeMs || last.profile.owner !== position.profile.owner)
    return {
      positions: [{ ...position }],
      followsOn: drivesOn(vehicle, position),
      upload,
      pacedCount: 1,
      sinceMs: receivedAtMs,
    };
  if (timeMs === last.timeMs && latitude === last.latitude && longitude === last.longitude) return older;
  const [first] = older.positions;
  const hasMovedSince = last.receivedAtMs === vehicle.receivedAtMs && last.receivedAtMs < receivedAtMs;
  // They cannot follow on if that would date them in the future.
  const followsOn =
    (hasMovedSince ? drivesOn(vehicle, first) : older.followsOn) &&
    older.positions.length < MAX_FOLLOWING_POSITIONS &&
    vehicle.timeMs + (timeMs - first.timeMs) <= receivedAtMs;
  const isFirstUpload = first.receivedAtMs === receivedAtMs && vehicle.paceMps >= DRIVING_MPS;
  const room = isFirstUpload ? REMEMBERED_OF_UPLOAD : REMEMBERED_POSITIONS;
  const positions = [...older.positions.slice(followsOn ? 0 : 1 - room), { ...position }];
  if (receivedAtMs === last.receivedAtMs) return { ...older, positions, followsOn };
  const elapsedMs = timeMs - older.upload.timeMs;
  return elapsedMs === 0 || keepsPace(elapsedMs, receivedAtMs - older.upload.receivedAtMs)
    ? { positions, followsOn, upload, pacedCount: older.pacedCount + 1, sinceMs: older.sinceMs }
    : { positions, followsOn, upload, pacedCount: 1, sinceMs: receivedAtMs };
}

/** Whether it lies where the vehicle's next position could. */
function drivesOn(vehicle: Vehicle, position: PositionData): boolean {
  const { paceMps, intervalMs, notes } = vehicle;
  return (
    paceMps >= DRIVING_MPS &&
    !notes?.jump &&
    roughMeters(vehicle, position) <= reachMeters(paceMps, intervalMs)
  );
}

/** Whether the last positions come just before the vehicle's last fix, and lie on a track that cannot lead to it. */
function missesLastFix(vehicle: Vehicle, positions: PositionData[]): boolean {
  const [before, ...last] = positions.slice(-1 - CONFLICTS);
  if (last.length < CONFLICTS || vehicle.timeMs - last[0].timeMs > (CONFLICTS + 1) * vehicle.intervalMs)
    return false;
  const paces = [before, ...last.slice(0, -1)].map(
    (from, at) => (1000 * roughMeters(from, last[at])) / (last[at].timeMs - from.timeMs),
  );
  const paceMps = Math.max(vehicle.paceMps, ...paces);
  return last.every(
    (at) =>
      roughMeters(vehicle, at) > reachMeters(paceMps, vehicle.timeMs - at.timeMs) + (at.accuracyMeters || 0),
  );
}

function reachMeters(paceMps: number, elapsedMs: number): number {
  return ROOM.meters + (ROOM.factor * paceMps * elapsedMs) / 1000;
}

/** The last positions, if they cannot lie on one track with those of the vehicle's present rest. */
function conflictsWithRest(vehicle: Vehicle, positions: PositionData[]): PositionData[] | undefined {
  const rest = { latitude: vehicle.restLatitude, longitude: vehicle.restLongitude };
  // A jump that waits is not yet part of the track, and may have ended the rest at any time since the fix before it.
  const restUntilMs = vehicle.jumpedFrom?.timeMs ?? Number.POSITIVE_INFINITY;
  const lastBeyond = (meters: number): PositionData[] => {
    const isAway = (at: PositionData): boolean =>
      at.timeMs >= vehicle.restFromMs &&
      at.timeMs <= restUntilMs &&
      roughMeters(rest, at) > meters + (at.accuracyMeters || 0);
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
    return { stuck: { atMs: fromMs, lagMs: first.receivedAtMs - timeMs, intervalMs: 0, dated: [] } };
  return { shift: { byMs: roundedShiftMs(timeMs - fromMs, Math.min(gapMs, vehicle.intervalMs)), fromMs } };
}
