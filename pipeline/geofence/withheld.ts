import type { Tick } from '../stream/signals.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Geofencer } from './geofencer.ts';
import type { Stay } from './stay.ts';

/** A visit that began longer ago than this may be part of an upload that has yet to show its end. */
const FRESH_MS = 60_000;
const QUIET_MS = 3000;
/** An upload covers its track at least this many times faster than the vehicle did. */
const UPLOAD_PACE = 2;

/** Sends the withheld alerts of the visits that turn out to have lasted until their fence was drawn. */
export function releaseWithheld(geofencer: Geofencer, tick?: Tick): void {
  const { alerts, vehicles } = geofencer;
  for (const vehicleId of alerts.withholdingFor) {
    const slot = vehicles.slotOf(vehicleId);
    const vehicle = slot === undefined ? undefined : geofencer.load(slot);
    const waiting = vehicle?.stays?.filter((stay) => stay.withheld?.length) ?? [];
    if (slot === undefined || !vehicle || waiting.length === 0) {
      alerts.withholdingFor.delete(vehicleId);
      continue;
    }
    for (const stay of waiting.filter((each) => isUnderWayNow(vehicle, each, tick))) {
      alerts.release(vehicle, stay);
      geofencer.save(slot, vehicle);
    }
  }
}

function isUnderWayNow(
  { timeMs, receivedAtMs }: Vehicle,
  { fence, startMs, withheld }: Stay,
  tick?: Tick,
): boolean {
  if (timeMs >= fence.drawnAtMs || receivedAtMs - startMs <= FRESH_MS) return true;
  if (!tick || !withheld) return false;
  const waitedMs = tick.timeMs - withheld[0].raisedAtMs;
  // Positions that come as they are made are no upload, whatever their clock says.
  const isLive = waitedMs >= QUIET_MS && timeMs - startMs <= UPLOAD_PACE * waitedMs;
  return isLive || tick.timeMs - receivedAtMs >= QUIET_MS;
}
