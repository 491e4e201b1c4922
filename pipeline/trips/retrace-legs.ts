import { NO_OWNER } from '../../schemas/keys.ts';
import { type LegRow, STOPS, StopRow, TRIPS, TripRow } from '../../schemas/records/leg.ts';
import { POSITIONS } from '../../schemas/records/position.ts';
import type { Stop, Trip } from '../../schemas/trip.ts';
import type { Range } from '../geofence/repair/tasks.ts';
import { everyMatch, scanHistory } from '../history/scan-history.ts';
import type { Context } from '../stream/context.ts';
import { Detector } from './detector.ts';
import { ignitionIn } from './idling.ts';
import { type LateDrive, LateDrives } from './late-drives.ts';
import { Legs, LegWriter, removalOf } from './legs.ts';
import { MOTION_COLUMNS, Motion } from './motion.ts';
import { findResumption, fixOf, type Subject } from './resumption.ts';
import { addTotalsSoFar } from './search.ts';

export interface RetracedLegs {
  rows: LegRow[];
  /** The values of `MOTION_COLUMNS`, if the run went on to the vehicle's present. */
  motion?: number[];
  drives: LateDrive[];
  /** The ranges that it did not come to. */
  left: Range[];
}

/**
 * Finds a vehicle's trips and stops again, after its track has changed in some ranges. It runs from a stop before the
 * first range until it is in a stop that is stored just so, or else through `presentMs`. Strays must be marked by then.
 */
export async function retraceLegs(
  context: Context,
  subject: Subject,
  ranges: readonly Range[],
  presentMs: number,
): Promise<RetracedLegs> {
  const { vehicleId, isOwn } = subject;
  const legs = new Legs();
  const writer = new LegWriter({ view: context.catalogue }, (row) => legs.add(row));
  const detector = new Detector(context.settings.stopRule, writer);
  let [[fromMs, toMs], ...left] = ranges;
  let { motion, readFromMs } = await findResumption(context, subject, fromMs);
  let changesFromMs = motion.isStopped === 1 ? motion.arrivedMs : readFromMs;
  writer.vehicle = { id: vehicleId, profile: context.catalogue.profileOf(vehicleId) };
  detector.announce(motion);

  const drives = new LateDrives(context);
  // What a late position says of the ignition holds until the tracker next speaks of it.
  let isIgnitionNew = false;
  let ignitionChangedUntilMs = -Infinity;
  let same: { arrivedMs: number; stop?: Stop } | undefined;
  const query = { vehicleId, fromMs: readFromMs, toMs: presentMs + 1 };
  for await (const position of everyMatch(context.runtime.history, POSITIONS, query)) {
    const fix = fixOf(position);
    const ignition = ignitionIn(position.attributes);
    while (left.length > 0 && left[0][0] <= fix.timeMs) [[, toMs], ...left] = left;
    // A stray's word counted for as long as it was not known to be one.
    isIgnitionNew ||= ignition >= 0 && fix.timeMs <= toMs;
    if (position.stray) continue;
    if (!isOwn(position.owner ?? NO_OWNER)) {
      // What came before is from before the vehicle changed hands, and stays as it is.
      legs.take();
      [motion, changesFromMs] = [new Motion(), fix.timeMs + 1];
      continue;
    }
    if (isIgnitionNew) ignitionChangedUntilMs = fix.timeMs;
    if (ignition >= 0 && fix.timeMs > toMs) isIgnitionNew = false;
    writer.vehicle.profile = { owner: position.owner ?? NO_OWNER, tags: position.tags ?? [] };
    detector.take(motion, fix, ignition);
    drives.note(position, motion);
    if (motion.isStopped !== 1 || motion.lastMs <= toMs || isIgnitionNew) continue;
    const { arrivedMs } = motion;
    if (same?.arrivedMs !== arrivedMs)
      same = { arrivedMs, stop: await storedStop(context, vehicleId, motion) };
    if (!same.stop || !agrees(same.stop, motion, Math.max(toMs, ignitionChangedUntilMs))) continue;
    const rows = await changesIn(context, subject, legs, [changesFromMs, arrivedMs], fromMs);
    return { rows, drives: await drives.untold(rows), left };
  }
  const rows = await changesIn(context, subject, legs, [changesFromMs, Infinity], fromMs);
  return {
    rows,
    drives: await drives.untold(rows),
    motion: MOTION_COLUMNS.map((name) => motion[name]),
    left: [],
  };
}

async function storedStop(
  { runtime }: Context,
  vehicleId: string,
  motion: Motion,
): Promise<Stop | undefined> {
  const { arrivedMs, placeLatitude, placeLongitude } = motion;
  const stops = await scanHistory(runtime.history, STOPS, {
    vehicleId,
    fromMs: arrivedMs,
    toMs: arrivedMs + 1,
    limit: 2,
  });
  await addTotalsSoFar(runtime.cells, stops);
  return stops.find(
    ({ start, latitude, longitude }) =>
      Date.parse(start) === arrivedMs && latitude === placeLatitude && longitude === placeLongitude,
  );
}

/** Whether the rest of the stop is stored rightly. A change within it can have changed its idling. */
function agrees(
  { end, idleSeconds }: Stop,
  { arrivedMs, lastMs, idleMs }: Motion,
  changedUntilMs: number,
): boolean {
  return (
    (end === null || Date.parse(end) > lastMs) && (arrivedMs > changedUntilMs || !(idleSeconds || idleMs))
  );
}

/** The rows that put the legs that were found in place of the stored ones, among those that start between two times. */
async function changesIn(
  { runtime: { history } }: Context,
  { vehicleId, isOwn }: Subject,
  found: Legs,
  [fromMs, toMs]: Range,
  changedFromMs: number,
): Promise<LegRow[]> {
  if (fromMs >= toMs) return [];
  const query = { vehicleId, fromMs, toMs: toMs === Infinity ? undefined : toMs, limit: Infinity };
  const stored = [
    ...(await scanHistory(history, TRIPS, query)),
    ...(await scanHistory(history, STOPS, query)),
  ]
    .filter((leg) => isOwn(leg.owner ?? NO_OWNER) && Date.parse(leg.start) >= fromMs)
    .map(rowOf);
  const removals = stored.filter((row) => !found.get(row)).map(removalOf);
  for (const row of stored) keepWhatHolds(row, found.get(row), changedFromMs);
  return [...removals, ...found.take().filter(({ timeMs }) => timeMs < toMs)];
}

/** A leg that ended before the change keeps what cannot be found again: the fences of its day, and what heartbeats said. */
function keepWhatHolds(stored: LegRow, found: LegRow | undefined, fromMs: number): void {
  if (found?.endMs !== stored.endMs || stored.endMs >= fromMs || !(stored instanceof StopRow)) return;
  Object.assign(found, { fences: stored.fences, idleMs: stored.idleMs });
}

/** Enough of a stored leg to remove it, or to keep what holds of it. */
function rowOf(leg: Trip | Stop): LegRow {
  const { latitude, longitude, fences } = 'from' in leg ? leg.from : leg;
  const row =
    'from' in leg ? new TripRow() : Object.assign(new StopRow(), { idleMs: 1000 * (leg.idleSeconds ?? 0) });
  return Object.assign(row, {
    vehicleId: leg.vehicleId,
    profile: { owner: leg.owner ?? NO_OWNER, tags: leg.tags ?? [] },
    timeMs: Date.parse(leg.start),
    endMs: leg.end === null ? Infinity : Date.parse(leg.end),
    latitude,
    longitude,
    fences: JSON.stringify(fences),
  });
}
