import { orient2d } from 'robust-predicates';
import { type Box, boxReachMeters, splitBox } from './box.ts';
import { distanceMeters } from './distance.ts';
import {
  MIN_METERS_PER_DEGREE,
  MIN_RADIUS_METERS,
  metersPerDegreeEast,
  metersPerDegreeNorth,
  RADIANS_PER_DEGREE,
  wrapLongitude,
} from './ellipsoid.ts';

/** A line that is straight in longitude (x) and latitude (y). It never wraps, but x may lie past ±180. */
export interface Segment {
  x1: number;
  y1: number;
  x2: number;
  y2: number;
}

/** A segment up to this long is nearly straight on the ground, so the distance to it has only one minimum. */
const MAX_PLAIN_DEGREES = 2;
const TOLERANCE_METERS = 0.0002;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** The short way between two points: one segment, or a copy on each side if it crosses 180°. */
export function segmentsBetween(y1: number, x1: number, y2: number, x2: number): Segment[] {
  if (Math.abs(x2 - x1) <= 180) return [{ x1, y1, x2, y2 }];
  const turn = x2 < x1 ? 360 : -360;
  return [
    { x1, y1, x2: x2 + turn, y2 },
    { x1: x1 - turn, y1, x2, y2 },
  ];
}

export function sidesOf(box: Box): Segment[] {
  return splitBox(box).flatMap(({ west, south, east, north }) => [
    { x1: west, y1: south, x2: east, y2: south },
    { x1: west, y1: north, x2: east, y2: north },
    { x1: west, y1: south, x2: west, y2: north },
    { x1: east, y1: south, x2: east, y2: north },
  ]);
}

export function boundsOf({ x1, y1, x2, y2 }: Segment): Box {
  return { west: Math.min(x1, x2), south: Math.min(y1, y2), east: Math.max(x1, x2), north: Math.max(y1, y2) };
}

/** The stretch between two fractions of the segment's length. */
export function sliceOf({ x1, y1, x2, y2 }: Segment, from: number, to: number): Segment {
  const dx = x2 - x1;
  const dy = y2 - y1;
  return { x1: x1 + dx * from, y1: y1 + dy * from, x2: x2 - dx * (1 - to), y2: y2 - dy * (1 - to) };
}

export function lengthMeters({ x1, y1, x2, y2 }: Segment): number {
  const steps = Math.ceil(Math.abs(y2 - y1) / MAX_PLAIN_DEGREES) || 1;
  let sum = 0;
  for (let step = 0.5; step < steps; step++) {
    const y = y1 + ((y2 - y1) * step) / steps;
    sum += Math.hypot((x2 - x1) * metersPerDegreeEast(y), (y2 - y1) * metersPerDegreeNorth(y));
  }
  return sum / steps;
}

/** Positive on the segment's right, negative on its left, and zero only when exactly in line with it. */
export function sideOf({ x1, y1, x2, y2 }: Segment, x: number, y: number): number {
  return orient2d(x1, y1, x2, y2, x, y);
}

/** Whether two segments meet, given that their bounds overlap. */
export function segmentsMeet(a: Segment, b: Segment): boolean {
  return (
    Math.sign(sideOf(a, b.x1, b.y1)) * Math.sign(sideOf(a, b.x2, b.y2)) <= 0 &&
    Math.sign(sideOf(b, a.x1, a.y1)) * Math.sign(sideOf(b, a.x2, a.y2)) <= 0
  );
}

/** Whether a segment meets a box that does not wrap, given that its bounds overlap the box. */
export function segmentMeetsBox(segment: Segment, { west, south, east, north }: Box): boolean {
  const rises = segment.x2 > segment.x1 === segment.y2 > segment.y1;
  const onWest = sideOf(segment, west, rises ? north : south);
  const onEast = sideOf(segment, east, rises ? south : north);
  return Math.sign(onWest) * Math.sign(onEast) <= 0;
}

/**
 * A lower bound on the distance from a point to a box that does not cross 180°. `cosine` is the cosine of the
 * point's latitude.
 */
export function minMetersToBox(latitude: number, longitude: number, cosine: number, box: Box): number {
  const { west, south, east, north } = box;
  const degreesAside = Math.abs(wrapLongitude(longitude - (west + east) / 2)) - (east - west) / 2;
  const turn = Math.min(Math.max(0, degreesAside) * RADIANS_PER_DEGREE, 1.4);
  const toMeridianPlane = MIN_RADIUS_METERS * cosine * turn * (1 - (turn * turn) / 6);
  const rough = Math.max(
    toMeridianPlane,
    Math.max(south - latitude, latitude - north) * MIN_METERS_PER_DEGREE,
  );
  // For a small box far away, `rough` is too loose. The distance to the box's centre gives a tighter bound.
  if (rough < 2 * (east - west + north - south) * MIN_METERS_PER_DEGREE || rough < 1000) return rough;
  const toCenter = distanceMeters(latitude, longitude, (south + north) / 2, (west + east) / 2);
  return Math.max(rough, toCenter - boxReachMeters(box));
}

/** The distance on the ellipsoid from a point to a segment, or `limitMeters` if that is less. */
export function metersToSegment(
  latitude: number,
  longitude: number,
  segment: Segment,
  limitMeters = Infinity,
): number {
  const cosine = Math.cos(latitude * RADIANS_PER_DEGREE);
  if (minMetersToBox(latitude, longitude, cosine, boundsOf(segment)) >= limitMeters) return limitMeters;

  const { x1, y1, x2, y2 } = segment;
  const along = nearestFractionOnPlane(latitude, longitude, segment);
  const onPlane = metersAt(latitude, longitude, segment, along);
  const best = Math.min(onPlane, limitMeters);
  // The flat map's directions are off by about this angle at the segment. If it is tiny, the answer stands.
  const skew = onPlane / (MIN_RADIUS_METERS * cosine);
  if (Math.abs(x2 - x1) < 180 && onPlane * skew * skew < TOLERANCE_METERS && skew < 0.01) return best;

  if (Math.max(Math.abs(x2 - x1), Math.abs(y2 - y1)) <= MAX_PLAIN_DEGREES) {
    return Math.min(best, searchSegment(latitude, longitude, segment));
  }
  const afterFirstHalf = metersToSegment(latitude, longitude, sliceOf(segment, 0, 0.5), best);
  return metersToSegment(latitude, longitude, sliceOf(segment, 0.5, 1), afterFirstHalf);
}

/** The fraction along the segment that is nearest to the point, on a flat map centred on the point. */
function nearestFractionOnPlane(latitude: number, longitude: number, { x1, y1, x2, y2 }: Segment): number {
  const aspect = metersPerDegreeEast(latitude) / metersPerDegreeNorth(latitude);
  const dx = (x2 - x1) * aspect;
  const dy = y2 - y1;
  const eastOfMiddle = wrapLongitude(longitude - (x1 + x2) / 2) * aspect;
  const fraction = 0.5 + (eastOfMiddle * dx + (latitude - (y1 + y2) / 2) * dy) / (dx * dx + dy * dy);
  return fraction > 0 ? Math.min(1, fraction) : 0;
}

function metersAt(latitude: number, longitude: number, { x1, y1, x2, y2 }: Segment, along: number): number {
  const y = Math.max(-90, Math.min(90, y1 + (y2 - y1) * along));
  return distanceMeters(latitude, longitude, y, x1 + (x2 - x1) * along);
}

/** Finds the least distance by golden-section search. Far points and the poles need it: a flat map fails there. */
function searchSegment(latitude: number, longitude: number, segment: Segment): number {
  const at = (along: number): number => metersAt(latitude, longitude, segment, along);
  const length = lengthMeters(segment);
  let near = 0;
  let far = 1;
  let probe = GOLDEN_RATIO;
  let best = at(probe);
  for (;;) {
    // Near its minimum the distance hardly changes, so the further the point, the sooner the search can stop.
    const doubt = Math.abs(far - near) * length;
    if (!(doubt * doubt > TOLERANCE_METERS * Math.max(best, TOLERANCE_METERS))) break;
    const other = far + (near - far) * GOLDEN_RATIO;
    const meters = at(other);
    if (meters < best) [far, probe, best] = [probe, other, meters];
    else [near, far] = [far, other];
  }
  return Math.min(best, at(0), at(1));
}
