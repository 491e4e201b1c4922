import { type Box, boxCenter, boxesOverlap, boxReachMeters, growBox, splitBox } from './box.ts';
import { type EdgeMeasure, EdgeTree } from './edge-tree.ts';
import { appendPath, clampLongitude, edgeAt, narrowestBox, type Path } from './edges.ts';
import {
  boundsOf,
  lengthMeters,
  metersToSegment,
  type Segment,
  segmentsBetween,
  sidesOf,
} from './segment.ts';
import type { Shape, Side } from './shape.ts';

/** Added to a limit, so that a test for "nearer than" also accepts a point exactly at the limit. */
const ROUNDING_METERS = 1e-7;

/** Everything within a radius of a line, which may be in several parts. */
export class CorridorShape implements Shape {
  readonly box: Box;
  private readonly tree: EdgeTree;
  private readonly radiusMeters: number;
  private knownMaxDepthMeters: number | undefined;

  constructor(lines: readonly Path[], radiusMeters: number) {
    const edges: number[] = [];
    for (const line of lines) appendPath(edges, line);
    if (edges.length === 0) throw new RangeError('A line needs positions in it');
    this.tree = new EdgeTree(new Float64Array(edges));
    this.radiusMeters = radiusMeters;
    this.box = growBox(narrowestBox(this.tree.edges, this.tree.bounds), radiusMeters);
  }

  /** Estimated as if the corridor were straight, with the same length and radius. */
  get maxDepthMeters(): number {
    if (this.knownMaxDepthMeters === undefined) {
      let length = 0;
      for (let i = 0; i < this.tree.count; i++) {
        const edge = edgeAt(this.tree.edges, i);
        // An edge that crosses 180° is stored twice. Skip the copy that starts off the map.
        if (Math.abs(edge.x1) <= 180) length += lengthMeters(edge);
      }
      const ends = Math.PI * this.radiusMeters;
      this.knownMaxDepthMeters = (this.radiusMeters * (2 * length + ends)) / (4 * (length + ends)) || 0;
    }
    return this.knownMaxDepthMeters;
  }

  contains(latitude: number, longitude: number): boolean {
    return this.isLineNearer(latitude, longitude, this.radiusMeters + ROUNDING_METERS);
  }

  /**
   * Depth inside is measured from the nearest part of the line. Where the corridor overlaps itself, the true depth
   * can be greater.
   */
  isClearOfBoundary(latitude: number, longitude: number, meters: number): boolean {
    return (
      !this.isLineNearer(latitude, longitude, this.radiusMeters + meters) ||
      this.isLineNearer(latitude, longitude, this.radiusMeters - meters + ROUNDING_METERS)
    );
  }

  distanceMeters(latitude: number, longitude: number): number {
    return this.tree.nearest(latitude, longitude, this.measureFrom(latitude, longitude));
  }

  isCrossedBy(lat1: number, lon1: number, lat2: number, lon2: number): boolean {
    return segmentsBetween(lat1, lon1, lat2, lon2).some((segment) => this.reaches(segment));
  }

  touchesBox(box: Box): boolean {
    if (!boxesOverlap(this.box, box)) return false;
    return (
      splitBox(box).some((half) => this.tree.meetsBox(half)) ||
      sidesOf(box).some((side) => this.reaches(side))
    );
  }

  sideOfBox(box: Box): Side {
    const { latitude, longitude } = boxCenter(box);
    const reach = boxReachMeters(box) + 0.001;
    if (reach > this.radiusMeters && this.tree.meetsBox(box)) return 'unsure';
    if (!this.isClearOfBoundary(latitude, longitude, reach)) return 'unsure';
    return this.contains(latitude, longitude) ? 'inside' : 'outside';
  }

  /**
   * Whether a segment touches the corridor. If two segments do not meet, they are nearest at an end of one of them,
   * so only the ends need measuring.
   */
  private reaches(segment: Segment): boolean {
    const { radiusMeters, tree } = this;
    if (tree.meetsSegment(segment)) return true;
    if (this.contains(segment.y1, segment.x1) || this.contains(segment.y2, segment.x2)) return true;
    const bounds = boundsOf(segment);
    const onMap = { ...bounds, west: clampLongitude(bounds.west), east: clampLongitude(bounds.east) };
    const isNear = (y: number, x: number): boolean =>
      metersToSegment(y, x, segment, radiusMeters + 1) <= radiusMeters;
    return splitBox(growBox(onMap, radiusMeters)).some((half) =>
      tree.some(half, ({ x1, y1, x2, y2 }) => isNear(y1, x1) || isNear(y2, x2)),
    );
  }

  private isLineNearer(latitude: number, longitude: number, meters: number): boolean {
    return this.tree.hasNearer(latitude, longitude, meters, this.measureFrom(latitude, longitude));
  }

  private measureFrom(latitude: number, longitude: number): EdgeMeasure {
    return (edge, limitMeters) =>
      metersToSegment(latitude, longitude, edgeAt(this.tree.edges, edge), limitMeters);
  }
}
