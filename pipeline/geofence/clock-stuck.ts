import type { PositionRow } from '../stream/blocks/position-block.ts';
import { hasStuck } from '../stream/blocks/recorded-clock.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { isRecent, repeatsLastFix } from './arrival.ts';
import { roughMeters } from './track.ts';

/** A clock that gives only one time. */
export interface StuckClock {
  atMs: number;
  /** A position that comes by itself is dated this long before it arrives. */
  lagMs: number;
  /** One that comes on the heels of the last, as in a backlog, is dated this long after it. 0 if it is not known. */
  intervalMs: number;
  /** The time, latitude and longitude of the last few, so that one which is sent again gets the same time. */
  dated: number[][];
}

const STUCK_AFTER_MS = 3000;
const REMEMBERED_FIXES = 12;

/** The mended time of a position whose clock is stuck, and undefined for any other. */
export function stuckTime(vehicle: Vehicle, position: PositionRow): number | undefined {
  const { timeMs, deviceTimeMs, receivedAtMs, latitude, longitude } = position;
  const known = vehicle.notes?.clock?.stuck;
  if (timeMs > vehicle.timeMs && deviceTimeMs === (known?.atMs ?? vehicle.timeMs)) {
    // It was mended within its request. The next request may hold nothing to mend by.
    const intervalMs = timeMs - vehicle.timeMs;
    const dated = known?.dated ?? [[vehicle.timeMs, vehicle.latitude, vehicle.longitude]];
    const stuck = { atMs: deviceTimeMs, lagMs: receivedAtMs - timeMs, intervalMs, dated };
    vehicle.setNote('clock', { stuck });
    return timeMs;
  }
  const stuck = known ?? noticeStuck(vehicle, position);
  if (stuck?.atMs !== timeMs) return undefined;
  if (latitude === vehicle.latitude && longitude === vehicle.longitude) return vehicle.timeMs;
  const earlier = stuck.dated.find((fix) => fix[1] === latitude && fix[2] === longitude);
  if (earlier) return earlier[0];
  // The fixes that showed it to be stuck have kept its time, so the first that is mended makes up for them.
  const steps = known ? 1 : stuck.dated.length;
  const isBacklog = receivedAtMs - vehicle.receivedAtMs < stuck.intervalMs / 2;
  const reckonedMs = isBacklog
    ? Math.min(receivedAtMs, vehicle.timeMs + steps * stuck.intervalMs)
    : receivedAtMs - stuck.lagMs;
  const mendedMs = Math.max(vehicle.timeMs, reckonedMs);
  const dated = [...stuck.dated.slice(1 - REMEMBERED_FIXES), [mendedMs, latitude, longitude]];
  vehicle.setNote('clock', { stuck: { ...stuck, lagMs: receivedAtMs - reckonedMs, dated } });
  return mendedMs;
}

/** Fixes can share a time because it is rounded. But then they arrive together, and are not many. */
function noticeStuck(vehicle: Vehicle, position: PositionRow): StuckClock | undefined {
  const { timeMs, receivedAtMs } = position;
  if (timeMs !== vehicle.timeMs || repeatsLastFix(vehicle, position) || isRecent(vehicle, position))
    return undefined;
  const { tiedSinceMs, untiedIntervalMs: intervalMs = 0, recent = [] } = vehicle.notes ?? {};
  if (tiedSinceMs === undefined) {
    vehicle.setNote('untiedIntervalMs', Math.round(vehicle.intervalMs) || undefined);
    return undefined;
  }
  const dated = [...recent, timeMs, vehicle.latitude, vehicle.longitude].flatMap((value, at, all) =>
    at % 3 === 0 && value === timeMs ? [all.slice(at, at + 3)] : [],
  );
  const meters = roughMeters({ latitude: dated[0][1], longitude: dated[0][2] }, position);
  const isStuck =
    receivedAtMs - tiedSinceMs >= STUCK_AFTER_MS ||
    (timeMs + dated.length * intervalMs <= receivedAtMs &&
      hasStuck(timeMs, intervalMs, dated.length, meters));
  return isStuck ? { atMs: timeMs, lagMs: tiedSinceMs - timeMs, intervalMs, dated } : undefined;
}
