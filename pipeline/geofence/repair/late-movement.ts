import type { LateDrive } from '../../trips/late-drives.ts';
import type { Vehicle } from '../../vehicles/vehicle.ts';
import type { Geofencer } from '../geofencer.ts';
import { setState, stateOf } from '../rule-states.ts';
import { isRaisedSince, movement } from '../rules/movement.ts';
import { Stay } from '../stay.ts';
import { positionRowOf } from './stored-rows.ts';

/** Raises `moving` for a trip that repair has found. Call it once the vehicle's motion has been corrected. */
export function raiseLateMovement(
  { view, vehicles, alerts }: Geofencer,
  vehicle: Vehicle,
  drive: LateDrive,
): void {
  const fence = view.fence(drive.owner, drive.fenceId);
  if (!fence?.appliesTo(vehicle.id, vehicle.profile)) return;
  const at = positionRowOf(drive.position);
  // The rule must not raise it again for the trip that is under way, and may have raised it since the reading began.
  if (drive.tripStartMs === vehicle.motion.tripStartMs) {
    const held = vehicle.stays?.find((stay) => stay.fence === fence);
    const stay = held ?? new Stay(fence);
    if (isRaisedSince(stateOf(stay, movement), drive.tripStartMs)) return;
    setState(stay, movement, { raisedAtMs: at.timeMs });
    if (!held && vehicles.budget.admits(vehicle, vehicle.stays, fence))
      vehicle.stays = [...(vehicle.stays ?? []), stay];
  }
  alerts.raiseAlarm(vehicle, fence, at, {
    type: 'moving',
    attributes: at.attributes,
    late: true,
    skipsFeeds: false,
  });
}
