import type { MapVehicles } from '../../../schemas/map.ts';
import { type Spot, spotOf } from '../map/mercator.ts';

const TRAIL_POINTS = 20;
const GLIDE_MS = { least: 900, most: 5000 };
const QUIET_SECONDS = 300;
/** About 20 km: a vehicle that reappears further away than this did not drive there. */
const MAX_GLIDE = 5e-4;

export interface Vehicle {
  id: string;
  label: string;
  speedKmh: number | null;
  ageSeconds: number;
  state: 'breaching' | 'live' | 'quiet';
  /** Radians clockwise from north. Undefined until it has given a heading or moved. */
  heading?: number;
  fromHeading?: number;
  /** Where it has been, oldest first. It glides from the last of these to `to`. */
  trail: Spot[];
  to: Spot;
  movedAtMs: number;
  glideMs: number;
}

export interface Fleet {
  vehicles: Map<string, Vehicle>;
  isPartial: boolean;
}

/** Sets each vehicle gliding from where it is drawn to where it last reported: never to a guess beyond that. */
export function moveFleet(before: Fleet, view: MapVehicles, nowMs: number): Fleet {
  const names = new Map(view.names);
  const breaching = new Set(view.breaching);
  const vehicles = new Map<string, Vehicle>();
  for (const [id, longitude, latitude, heading, speedKmh, ageSeconds] of view.items) {
    const to = spotOf(longitude, latitude);
    const vehicle = before.vehicles.get(id) ?? appear(id, to, nowMs);
    const stated = heading === null ? undefined : (heading * Math.PI) / 180;
    if (to.x !== vehicle.to.x || to.y !== vehicle.to.y) setOff(vehicle, to, nowMs);
    vehicle.heading = stated ?? vehicle.heading;
    vehicle.label = names.get(id) ?? id;
    vehicle.speedKmh = speedKmh;
    vehicle.ageSeconds = ageSeconds;
    vehicle.state = breaching.has(id) ? 'breaching' : ageSeconds > QUIET_SECONDS ? 'quiet' : 'live';
    vehicles.set(id, vehicle);
  }
  return { vehicles, isPartial: view.isPartial === true };
}

export function spotAt(vehicle: Vehicle, nowMs: number): Spot {
  const { trail, to } = vehicle;
  const share = progress(vehicle, nowMs);
  if (share === 1) return to;
  const from = trail[trail.length - 1];
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** It turns the short way, early in its glide. */
export function headingAt(vehicle: Vehicle, nowMs: number): number | undefined {
  const { heading, fromHeading } = vehicle;
  if (heading === undefined || fromHeading === undefined) return heading;
  const turn = Math.atan2(Math.sin(heading - fromHeading), Math.cos(heading - fromHeading));
  return fromHeading + turn * Math.min(1, 2 * progress(vehicle, nowMs));
}

function progress({ trail, movedAtMs, glideMs }: Vehicle, nowMs: number): number {
  return trail.length === 0 ? 1 : Math.min(1, Math.max(0, (nowMs - movedAtMs) / glideMs));
}

function appear(id: string, to: Spot, movedAtMs: number): Vehicle {
  return {
    id,
    label: id,
    speedKmh: null,
    ageSeconds: 0,
    state: 'live',
    trail: [],
    to,
    movedAtMs,
    glideMs: 1,
  };
}

function setOff(vehicle: Vehicle, to: Spot, nowMs: number): void {
  const from = spotAt(vehicle, nowMs);
  const isJump = Math.hypot(to.x - from.x, to.y - from.y) > MAX_GLIDE;
  vehicle.fromHeading = headingAt(vehicle, nowMs);
  vehicle.heading = Math.atan2(to.x - vehicle.to.x, vehicle.to.y - to.y);
  vehicle.trail = isJump ? [] : [...vehicle.trail.slice(1 - TRAIL_POINTS), from];
  // A little longer than the last wait, so that it is still moving when the next position comes.
  vehicle.glideMs = Math.min(GLIDE_MS.most, Math.max(GLIDE_MS.least, 1.1 * (nowMs - vehicle.movedAtMs)));
  vehicle.movedAtMs = nowMs;
  vehicle.to = to;
}
