import { boxCenter, boxReachMeters, type Point } from './box.ts';
import { distanceMeters } from './distance.ts';
import { MIN_METERS_PER_DEGREE, MIN_RADIUS_METERS, RADIANS_PER_DEGREE, wrapLongitude } from './ellipsoid.ts';
import { type Quad, quadBox } from './quad.ts';

/** Above the error of `distanceMeters`, so that no bound rules out a point that ties. */
const SLACK_METERS = 0.01;
/** The sphere's bound falls short by up to 1%: from this many heights away, that is half of a cell. */
const FAR_CELL_HEIGHTS = 50;
/** No distance is more than this times its bound: 1% is the ellipsoid's, and the rest the sines' at the antipode. */
const MAX_STRETCH = 1.03;
/** This near, and this far from the poles, a flat map does: a sine is within a millionth of its angle. */
const FLAT = { degrees: 0.25, leastCosine: 0.3, metersPerDegree: MIN_METERS_PER_DEGREE * (1 - 1e-6) };

export interface NearQuery extends Point {
  /** Infinity for no bound. */
  radiusMeters: number;
  limit: number;
  /** Continues past this match. */
  after?: Rank;
}

export interface Rank<Id = string> {
  distanceMeters: number;
  id: Id;
}

export interface Ranked<Item, Id = string> extends Rank<Id> {
  item: Item;
}

/** The nearest points offered so far, by distance and then id, and which cells could still hold a nearer one. */
export class Ranking<Item, Id extends string | number = string> {
  readonly best: Ranked<Item, Id>[] = [];
  /** Nothing further than this can get in. */
  reachMeters: number;
  readonly latitude: number;
  readonly longitude: number;
  readonly #cosine: number;
  readonly #limit: number;
  readonly #after: Rank<Id> | undefined;

  constructor(center: Point, radiusMeters: number, limit: number, after?: Rank<Id>) {
    this.latitude = center.latitude;
    this.longitude = center.longitude;
    this.#cosine = Math.cos(center.latitude * RADIANS_PER_DEGREE);
    this.#limit = limit;
    this.#after = after;
    this.reachMeters = radiusMeters;
  }

  /**
   * No point in the cell is nearer than this. Infinity if earlier pages have had all of them.
   * `latitudeScale` is for a grid that stops short of the poles.
   */
  leastMeters(quad: Quad, latitudeScale = 1): number {
    const half = 90 / (1 << quad.level);
    const halfHeight = half * latitudeScale;
    const latitude = ((2 * quad.row + 1) * half - 90) * latitudeScale;
    const longitude = (4 * quad.column + 2) * half - 180;
    const least = this.#sphereMeters(
      Math.max(0, Math.abs(latitude - this.latitude) - halfHeight),
      Math.max(0, Math.abs(wrapLongitude(longitude - this.longitude)) - 2 * half),
      Math.abs(latitude) + halfHeight,
    );
    if (least > this.reachMeters) return least;
    const isFar = least > FAR_CELL_HEIGHTS * 2 * half * MIN_METERS_PER_DEGREE;
    return isFar || this.#after ? Math.max(least, this.#ellipsoidMeters(quad, latitudeScale)) : least;
  }

  /** No point outside a cell that holds the centre is nearer than this. */
  leastMetersBeyond(quad: Quad): number {
    const half = 90 / (1 << quad.level);
    const latitude = (2 * quad.row + 1) * half - 90;
    const longitude = (4 * quad.column + 2) * half - 180;
    const highest = Math.abs(latitude) + half;
    return Math.min(
      this.#sphereMeters(Math.max(0, half - Math.abs(latitude - this.latitude)), 0, highest),
      this.#sphereMeters(0, Math.max(0, 2 * half - Math.abs(longitude - this.longitude)), highest),
    );
  }

  /** A quick test that passes every point that could get in, and few others. */
  mayTake(latitude: number, longitude: number): boolean {
    const least = this.leastMetersTo(latitude, longitude);
    return least < Infinity && least <= this.reachMeters;
  }

  /** The point is no nearer than this. Infinity if earlier pages have had all that is within half a metre of it. */
  leastMetersTo(latitude: number, longitude: number): number {
    const gapEast = Math.abs(wrapLongitude(longitude - this.longitude));
    const least = this.#sphereMeters(Math.abs(latitude - this.latitude), gapEast, Math.abs(latitude));
    return this.#after && least * MAX_STRETCH + 1 < this.#after.distanceMeters ? Infinity : least;
  }

  offer(latitude: number, longitude: number, id: Id, item: Item): void {
    const meters = distanceMeters(this.latitude, this.longitude, latitude, longitude);
    if (meters > this.reachMeters) return;
    const entry = { distanceMeters: meters, id, item };
    if (this.#after && !isBefore(this.#after, entry)) return;
    const { best } = this;
    let place = best.length;
    if (place === this.#limit && !isBefore(entry, best[--place])) return;
    for (; place > 0 && isBefore(entry, best[place - 1]); place--) best[place] = best[place - 1];
    best[place] = entry;
    if (best.length === this.#limit) this.reachMeters = best[best.length - 1].distanceMeters;
  }

  /** No more than the distance on the smallest sphere. */
  #sphereMeters(gapNorth: number, gapEast: number, highestLatitude: number): number {
    const poleward = Math.max(0, highestLatitude - Math.abs(this.latitude));
    if (gapNorth + gapEast + poleward < FLAT.degrees && this.#cosine > FLAT.leastCosine) {
      // A cosine falls no faster than its angle grows.
      const squeeze = this.#cosine * (this.#cosine - poleward * RADIANS_PER_DEGREE);
      return (
        FLAT.metersPerDegree * Math.sqrt(gapNorth * gapNorth + squeeze * gapEast * gapEast) - SLACK_METERS
      );
    }
    return this.#haversineMeters(gapNorth, gapEast, highestLatitude);
  }

  /** With sines that can only make the distance shorter. */
  #haversineMeters(gapNorth: number, gapEast: number, highestLatitude: number): number {
    const north = sineFromBelow(gapNorth / 2);
    const east = sineFromBelow(gapEast / 2);
    const sine = Math.sqrt(north * north + this.#cosine * sineFromBelow(90 - highestLatitude) * east * east);
    return 2 * MIN_RADIUS_METERS * (sine < 0.01 ? sine : Math.asin(Math.min(1, sine))) - SLACK_METERS;
  }

  #ellipsoidMeters(quad: Quad, latitudeScale: number): number {
    const box = quadBox(quad);
    box.south *= latitudeScale;
    box.north *= latitudeScale;
    const center = boxCenter(box);
    const meters = distanceMeters(this.latitude, this.longitude, center.latitude, center.longitude);
    const spread = boxReachMeters(box) + SLACK_METERS;
    return this.#after && meters + spread < this.#after.distanceMeters ? Infinity : meters - spread;
  }
}

function isBefore<Id>(a: Rank<Id>, b: Rank<Id>): boolean {
  return a.distanceMeters < b.distanceMeters || (a.distanceMeters === b.distanceMeters && a.id < b.id);
}

/** Taylor's series, cut after a negative term: from 0° to 90° it is under the sine, by 0.02% at most. */
function sineFromBelow(degrees: number): number {
  const angle = degrees * RADIANS_PER_DEGREE;
  const square = angle * angle;
  return angle * (1 - square * (1 / 6 - square * (1 / 120 - square * (1 / 5040))));
}
