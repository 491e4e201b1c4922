import type { LiveFence } from '../fences/live-fence.ts';
import type { Tick } from '../stream/signals.ts';
import type { Geofencer } from './geofencer.ts';

/** A visit that began longer ago than this may be part of an upload that has yet to show its end. */
const FRESH_MS = 60_000;
const QUIET_MS = 3000;

/**
 * Sends the withheld alerts of the visits that turn out to have lasted until their fence was drawn. A position from
 * after that time shows it. So does an upload that goes quiet with the visit still open.
 */
export function releaseWithheld(geofencer: Geofencer, tick?: Tick): void {
  const { alerts, vehicles, view } = geofencer;
  for (const vehicleId of alerts.withholdingFor) {
    const slot = vehicles.slotOf(vehicleId);
    const vehicle = slot === undefined ? undefined : vehicles.load(slot);
    const waiting = vehicle?.stays?.filter((stay) => stay.withheld?.length) ?? [];
    if (!vehicle || waiting.length === 0) {
      alerts.withholdingFor.delete(vehicleId);
      continue;
    }
    const isQuiet = tick !== undefined && tick.timeMs - vehicle.receivedAtMs >= QUIET_MS;
    const isDue = (fence: LiveFence, startMs: number): boolean =>
      isQuiet || vehicle.timeMs >= fence.drawnAtMs || vehicle.receivedAtMs - startMs <= FRESH_MS;
    vehicle.profile = view.profileOf(vehicleId);
    for (const stay of waiting) {
      if (!isDue(stay.fence, stay.startMs)) continue;
      alerts.release(vehicle, stay);
      geofencer.save(slot as number, vehicle);
    }
  }
}
