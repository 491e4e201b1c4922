import type { Fix } from '../../geofence/stay.ts';
import type { Moment } from '../../vehicles/vehicle.ts';

export function copyFix(to: Fix & Moment, from: Fix & Moment): void {
  to.timeMs = from.timeMs;
  to.receivedAtMs = from.receivedAtMs;
  to.latitude = from.latitude;
  to.longitude = from.longitude;
  to.speedKmh = from.speedKmh;
  to.accuracyMeters = from.accuracyMeters;
}
