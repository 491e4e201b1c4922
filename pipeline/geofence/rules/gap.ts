import type { Gap } from '../../../schemas/records/gaps.ts';
import type { Vehicle } from '../../vehicles/vehicle.ts';
import type { Fix } from '../stay.ts';
import type { Move } from '../track.ts';
import { hopMeters } from './hop.ts';

/** A silence must be longer than this to be a gap. */
export const MIN_GAP_MS = 5 * 60_000;
/** A vehicle that reappears this near is taken to have stayed. */
const STAYED_METERS = 100;
/** A receiver at rest states up to about walking pace, and wanders by some metres. */
const MOVING_KMH = 8;
const WANDER_METERS = 10;
/** A faster hop is a jump in the signal. */
const MAX_KMH = 350;
/** One hop may be the last before it parked. */
const MOVING_HOPS = 2;
/** An open visit's gaps are saved with each of its vehicle's positions, so they are bounded. */
const MAX_GAPS = 64;

/** Whether the vehicle was shown to be moving at its last fix. */
export function isMoving({ movingHops }: Pick<Vehicle, 'movingHops'>): boolean {
  return movingHops >= MOVING_HOPS;
}

/** The vehicle's `movingHops` once it has made a move. A stated speed decides by itself. */
export function movingHopsAfter(
  vehicle: Vehicle,
  { elapsedMs, meters }: Move,
  { speedKmh, accuracyMeters }: Fix,
): number {
  if (speedKmh >= 0) return speedKmh >= MOVING_KMH ? MOVING_HOPS : 0;
  const leastMeters = (MOVING_KMH * elapsedMs) / 3600 + Math.max(WANDER_METERS, accuracyMeters || 0);
  const isDriven = elapsedMs <= MIN_GAP_MS && meters >= leastMeters && meters <= (MAX_KMH * elapsedMs) / 3600;
  return isDriven ? Math.min(MOVING_HOPS, (vehicle.movingHops || 0) + 1) : 0;
}

export function isGapBefore(vehicle: Vehicle, position: Fix): boolean {
  return (
    position.timeMs - vehicle.timeMs > MIN_GAP_MS &&
    isMoving(vehicle) &&
    hopMeters(vehicle, position) > STAYED_METERS
  );
}

/** Adds a later gap. Past the limit, the two nearest become one that is as long as both, so the total stays exact. */
export function withGap(earlier: readonly Gap[] | undefined, [fromMs, toMs]: Gap): Gap[] {
  const gaps = [...(earlier ?? [])];
  const last = gaps.at(-1);
  if (last && last[1] >= fromMs) return gaps.with(-1, [last[0], Math.max(last[1], toMs)]);
  if (gaps.push([fromMs, toMs]) <= MAX_GAPS) return gaps;
  const betweenMs = gaps.slice(1).map(([startMs], place) => startMs - gaps[place][1]);
  const place = betweenMs.indexOf(Math.min(...betweenMs));
  return gaps.toSpliced(place, 2, [gaps[place][0] + betweenMs[place], gaps[place + 1][1]]);
}

/** When a visit has lasted this long, not counting its gaps. */
export function timeOnSiteReachedMs(
  startMs: number,
  gaps: readonly Gap[] | undefined,
  spanMs: number,
): number {
  let timeMs = startMs + spanMs;
  if (gaps) for (const [fromMs, toMs] of gaps) if (fromMs < timeMs) timeMs += toMs - fromMs;
  return timeMs;
}
