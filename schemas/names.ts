import { tetherId } from './fence.ts';
import type { AlertType } from './rules.ts';

/**
 * How each type of alert is worded. A `verb` stands between a vehicle and a fence: "Blue van left Depot". A `heading`
 * stands before the fence alone: "Left Depot". Keep them ASCII, which is an SMS's cheapest encoding.
 */
export const ALERT_WORDING: Record<AlertType, { verb: string; heading: string }> = {
  enter: { verb: 'entered', heading: 'Entered' },
  exit: { verb: 'left', heading: 'Left' },
  breach: { verb: 'breached', heading: 'Breached' },
  clear: { verb: 'no longer breaches', heading: 'No longer breaching' },
  dwell: { verb: 'is lingering at', heading: 'Lingering in' },
  speeding: { verb: 'is speeding in', heading: 'Speeding in' },
  silent: { verb: 'has stopped reporting at', heading: 'Went silent in' },
  cross: { verb: 'passed through', heading: 'Passed through' },
  moving: { verb: 'is on the move in', heading: 'On the move in' },
  idle: { verb: 'is idling in', heading: 'Idling in' },
  alarm: { verb: 'raised an alarm in', heading: 'Alarm in' },
};

/**
 * What to call a fence in front of people. A tether that was given no name is "Tether of Blue van". `vehicleNameOf`
 * must give only a name that the reader may see. Without a name, the vehicle's id is shown.
 */
export function fenceDisplayName(
  fence: { id: string; name: string },
  vehicleNameOf?: (vehicleId: string) => string | undefined,
): string {
  const vehicleId = vehicleOfUnnamedTether(fence);
  return vehicleId === undefined ? fence.name : `Tether of ${vehicleNameOf?.(vehicleId) || vehicleId}`;
}

/** A fence that is saved with no name takes its id for one, and a tether's id holds its vehicle's. */
export function vehicleOfUnnamedTether({ id, name }: { id: string; name: string }): string | undefined {
  const prefix = tetherId('');
  return name === id && id.startsWith(prefix) && id !== prefix ? id.slice(prefix.length) : undefined;
}

/** A whole number of km/h, unless that would hide how a speed lies over its limit. */
export function speedToShow(speed: number, limitKmh = Number.NEGATIVE_INFINITY): number {
  return Math.round(speed) > limitKmh ? Math.round(speed) : speed;
}
