import {
  type Box,
  boxAround,
  boxCenter,
  boxContains,
  boxesOverlap,
  boxReachMeters,
  type Circle,
} from './box.ts';
import { distanceMeters, isWithinMeters } from './distance.ts';
import { metersToSegment, type Segment, segmentsBetween, sidesOf } from './segment.ts';
import type { Shape, Side } from './shape.ts';

/** There may be millions of circles, so each stores only its centre and radius. */
export class CircleShape implements Shape, Circle {
  // Without `declare`, the fields would start as undefined, and V8 would stop treating them as numbers.
  declare readonly latitude: number;
  declare readonly longitude: number;
  declare readonly radiusMeters: number;

  constructor(latitude: number, longitude: number, radiusMeters: number) {
    this.latitude = latitude;
    this.longitude = longitude;
    this.radiusMeters = radiusMeters;
  }

  get box(): Box {
    return boxAround(this);
  }

  get maxDepthMeters(): number {
    return this.radiusMeters / 4;
  }

  contains(latitude: number, longitude: number): boolean {
    return isWithinMeters(this.latitude, this.longitude, latitude, longitude, this.radiusMeters);
  }

  isClearOfBoundary(latitude: number, longitude: number, meters: number): boolean {
    return Math.abs(this.distanceMeters(latitude, longitude) - this.radiusMeters) >= meters;
  }

  distanceMeters(latitude: number, longitude: number): number {
    return distanceMeters(this.latitude, this.longitude, latitude, longitude);
  }

  isCrossedBy(lat1: number, lon1: number, lat2: number, lon2: number): boolean {
    return this.reaches(segmentsBetween(lat1, lon1, lat2, lon2)[0]);
  }

  touchesBox(box: Box): boolean {
    if (boxContains(box, this.latitude, this.longitude)) return true;
    return boxesOverlap(this.box, box) && sidesOf(box).some((side) => this.reaches(side));
  }

  sideOfBox(box: Box): Side {
    const { latitude, longitude } = boxCenter(box);
    const past = this.distanceMeters(latitude, longitude) - this.radiusMeters;
    if (Math.abs(past) <= boxReachMeters(box) + 0.001) return 'unsure';
    return past > 0 ? 'outside' : 'inside';
  }

  private reaches(segment: Segment): boolean {
    const { latitude, longitude, radiusMeters } = this;
    return metersToSegment(latitude, longitude, segment, radiusMeters + 1) <= radiusMeters;
  }
}
