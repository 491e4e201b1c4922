import { ROUNDING_DEGREES } from './box.ts';
import type { EdgeMeasure, EdgeTree } from './edge-tree.ts';
import { edgeAt } from './edges.ts';
import { areaFromEquator, wrapLongitude } from './ellipsoid.ts';
import { boundsOf, lengthMeters, metersToSegment, type Segment, sideOf, sliceOf } from './segment.ts';

interface Region {
  contains(latitude: number, longitude: number): boolean;
}

/** A piece of the true boundary. `winding` is 1 if the inside is on its left, -1 if on its right, else 0. */
interface Stretch extends Segment {
  winding: number;
}

/**
 * The true boundary of a polygon. It leaves out any piece of an edge that has the inside on both sides. That
 * happens where parts adjoin or overlap, or where a map was cut along 180°. To save time, an edge is examined only
 * when a point first comes near it.
 */
export class Outline {
  private readonly tree: EdgeTree;
  private readonly region: Region;
  private readonly isWhole: Uint8Array;
  private readonly remnants = new Map<number, Stretch[]>();

  constructor(tree: EdgeTree, region: Region) {
    this.tree = tree;
    this.region = region;
    this.isWhole = new Uint8Array(tree.count);
  }

  distanceMeters(latitude: number, longitude: number): number {
    return this.tree.nearest(latitude, longitude, this.measureFrom(latitude, longitude));
  }

  isNearer(latitude: number, longitude: number, meters: number): boolean {
    return this.tree.hasNearer(latitude, longitude, meters, this.measureFrom(latitude, longitude));
  }

  /** Applies Green's theorem to the true boundary. That is right even if rings cross or a hole lies outside. */
  areaOverPerimeter(): number {
    const base = areaFromEquator(this.tree.bounds.south);
    let area = 0;
    let perimeter = 0;
    for (let edge = 0; edge < this.tree.count; edge++) {
      for (const stretch of this.examine(edgeAt(this.tree.edges, edge))) {
        const { x1, y1, x2, y2, winding } = stretch;
        const mean = (areaFromEquator(y1) + 4 * areaFromEquator((y1 + y2) / 2) + areaFromEquator(y2)) / 6;
        area += winding * (x1 - x2) * (mean - base);
        perimeter += lengthMeters(stretch);
      }
    }
    return area > 0 ? area / perimeter : 0;
  }

  private measureFrom(latitude: number, longitude: number): EdgeMeasure {
    return (edge, limitMeters) => {
      let best = limitMeters;
      for (const part of this.boundaryOn(edge)) best = metersToSegment(latitude, longitude, part, best);
      return best;
    };
  }

  private boundaryOn(edge: number): Segment[] {
    const segment = edgeAt(this.tree.edges, edge);
    if (this.isWhole[edge]) return [segment];
    const known = this.remnants.get(edge);
    if (known) return known;

    // An edge along a pole is a single point on the globe, so it is not a boundary.
    const kept = Math.abs(segment.y1 + segment.y2) === 180 ? [] : this.examine(segment);
    const isWhole = (part: Segment): boolean =>
      part.x1 === segment.x1 && part.y1 === segment.y1 && part.x2 === segment.x2 && part.y2 === segment.y2;
    if (kept.some(isWhole)) this.isWhole[edge] = 1;
    else this.remnants.set(edge, kept);
    return kept;
  }

  /** Cuts an edge wherever another meets it, and keeps the pieces that do not have the inside on both sides. */
  private examine(edge: Segment): Stretch[] {
    const length = Math.hypot(edge.x2 - edge.x1, edge.y2 - edge.y1);
    if (length === 0) return [{ ...edge, winding: 0 }];
    const leftX = ((edge.y1 - edge.y2) / length) * ROUNDING_DEGREES;
    const leftY = ((edge.x2 - edge.x1) / length) * ROUNDING_DEGREES;
    const cuts = this.cutsOf(edge, length);
    const stretches: Stretch[] = [];
    for (let i = 1; i < cuts.length; i++) {
      if (cuts[i] === cuts[i - 1]) continue;
      const { x1, y1, x2, y2 } = sliceOf(edge, cuts[i - 1], cuts[i]);
      const x = (x1 + x2) / 2;
      const y = (y1 + y2) / 2;
      if (Math.abs(x) > 180) continue;
      const onLeft = this.region.contains(y + leftY, wrapLongitude(x + leftX));
      const onRight = this.region.contains(y - leftY, wrapLongitude(x - leftX));
      if (!(onLeft && onRight)) stretches.push({ x1, y1, x2, y2, winding: Number(onLeft) - Number(onRight) });
    }
    return stretches;
  }

  /** Where to cut the edge, as sorted fractions of its length from 0 to 1. */
  private cutsOf(edge: Segment, length: number): number[] {
    const { x1, y1, x2, y2 } = edge;
    const cuts = [0, 1];
    const slack = ROUNDING_DEGREES / length;
    const cutAt = (along: number): void => {
      if (along > slack && along < 1 - slack) cuts.push(along);
    };
    const cutAtVertex = (x: number, y: number): void => {
      if (Math.abs(sideOf(edge, x, y)) > ROUNDING_DEGREES * length) return;
      cutAt(((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / (length * length));
    };
    cutAt((180 - x1) / (x2 - x1));
    cutAt((-180 - x1) / (x2 - x1));

    const bounds = boundsOf(edge);
    for (const turn of x1 === x2 && Math.abs(x1) === 180 ? [0, -2 * x1] : [0]) {
      this.tree.some({ ...bounds, west: bounds.west + turn, east: bounds.east + turn }, (found) => {
        const other = { x1: found.x1 - turn, y1: found.y1, x2: found.x2 - turn, y2: found.y2 };
        cutAtVertex(other.x1, other.y1);
        cutAtVertex(other.x2, other.y2);
        if (sideOf(edge, other.x1, other.y1) * sideOf(edge, other.x2, other.y2) < 0) {
          const start = sideOf(other, x1, y1);
          cutAt(start / (start - sideOf(other, x2, y2)));
        }
        return false;
      });
    }
    return cuts.sort((a, b) => a - b);
  }
}
