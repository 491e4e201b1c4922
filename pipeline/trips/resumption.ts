import { NO_OWNER } from '../../schemas/keys.ts';
import type { StoredPosition } from '../../schemas/position.ts';
import { STOPS, TRIPS } from '../../schemas/records/leg.ts';
import { POSITIONS } from '../../schemas/records/position.ts';
import type { Stop } from '../../schemas/trip.ts';
import type { Fix } from '../geofence/stay.ts';
import { everyMatch, scanHistory } from '../history/scan-history.ts';
import type { Context } from '../stream/context.ts';
import { DAY_MS } from '../text/day.ts';
import { COARSE_METERS } from './doubt.ts';
import { metersBetween } from './hop-meters.ts';
import { ignitionIn, noteIgnition } from './idling.ts';
import { Motion } from './motion.ts';
import { believe } from './place.ts';
import { addTotalsSoFar } from './search.ts';

/** Whether a stop was one can rest on the fixes up to the stop after the next. So the third from the end is certain. */
const STOPS_TO_TRY = 3;
const FIXES_TO_TRY = 16;
/** How many positions back a tracker's last word on its ignition is looked for. */
const IGNITION_LOOK = 4000;

export interface Subject {
  vehicleId: string;
  /** Whether what was stored for this owner belongs to the vehicle's present owner too. */
  isOwn(owner: string): boolean;
}

/** The motion that a detector had just before the positions from `readFromMs` on. */
interface Resumption {
  motion: Motion;
  readFromMs: number;
}

/** Finds a moment before a time at which the history tells the whole of a vehicle's motion. That is so in a stop. */
export async function findResumption(
  context: Context,
  subject: Subject,
  beforeMs: number,
): Promise<Resumption> {
  const { runtime, settings } = context;
  const { vehicleId } = subject;
  const isOwn = ({ owner = NO_OWNER }: { owner?: string }): boolean => subject.isOwn(owner);
  const earlier = { vehicleId, toMs: beforeMs, descending: true };
  const stops = await scanHistory(runtime.history, STOPS, { ...earlier, limit: STOPS_TO_TRY });
  await addTotalsSoFar(runtime.cells, stops);
  for (const [number, stop] of stops.entries()) {
    if (!isOwn(stop)) break;
    const isCertain = number + 1 === STOPS_TO_TRY;
    // The stored total does not say when it idled, so it is of no use in a stop that may change.
    if (stop.idleSeconds && !isCertain) continue;
    const fromMs = Date.parse(stop.start) + (isCertain ? 0 : 1000 * settings.stopRule.seconds);
    const toMs = Math.min(beforeMs, stop.end === null ? Infinity : Date.parse(stop.end) + 1);
    const query = { ...earlier, fromMs, toMs, limit: FIXES_TO_TRY };
    const last = (fromMs < toMs ? await scanHistory(runtime.history, POSITIONS, query) : []).find(
      ({ stray, accuracy = 0, latitude, longitude }) =>
        !stray &&
        accuracy <= COARSE_METERS &&
        metersBetween(stop.latitude, stop.longitude, latitude, longitude) <= settings.stopRule.meters,
    );
    if (!last) continue;
    const motion = await motionIn(context, stop, fixOf(last));
    return { motion, readFromMs: motion.lastMs + 1 };
  }
  // It begins afresh, shortly before its first leg. Positions from long before that were stored when there were no trips.
  const trips = await scanHistory(runtime.history, TRIPS, { ...earlier, limit: STOPS_TO_TRY + 1 });
  const startsMs = [...stops, ...trips].filter(isOwn).map(({ start }) => Date.parse(start));
  return { motion: new Motion(), readFromMs: Math.min(beforeMs, ...startsMs) - DAY_MS };
}

async function motionIn({ runtime: { history, cells } }: Context, stop: Stop, last: Fix): Promise<Motion> {
  const { vehicleId, owner } = stop;
  const motion = new Motion();
  motion.isStopped = 1;
  motion.arrivedMs = Date.parse(stop.start);
  motion.placeLatitude = stop.latitude;
  motion.placeLongitude = stop.longitude;
  believe(motion, last);
  const [present] = await cells.lastPositions([vehicleId], true);
  if (!present || Number.isNaN(present.motion.ignition)) return motion;
  const upToLast = { vehicleId, owner, toMs: last.timeMs + 1, descending: true };
  let count = 0;
  for await (const { attributes, stray } of everyMatch(history, POSITIONS, upToLast)) {
    if (!stray) noteIgnition(motion, last.timeMs, ignitionIn(attributes));
    if (motion.ignition >= 0 || ++count === IGNITION_LOOK) break;
  }
  if (stop.idleSeconds) motion.idleMs = 1000 * stop.idleSeconds;
  return motion;
}

export function fixOf({ timestamp, latitude, longitude, speed, accuracy }: StoredPosition): Fix {
  const timeMs = Date.parse(timestamp);
  return {
    timeMs,
    latitude,
    longitude,
    speedKmh: speed ?? Number.NaN,
    accuracyMeters: accuracy ?? Number.NaN,
  };
}
