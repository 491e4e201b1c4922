import { type Box, boxesOverlap, splitBox } from './box.ts';
import { EdgeStripes } from './edge-stripes.ts';
import { EdgeTree } from './edge-tree.ts';
import { appendPolygon, narrowestBox, type Path } from './edges.ts';
import { Outline } from './outline.ts';
import { segmentsBetween } from './segment.ts';
import type { Shape, Side } from './shape.ts';

/** One or more polygons, each a list of rings. */
export class PolygonShape implements Shape {
  readonly box: Box;
  private readonly tree: EdgeTree;
  private readonly stripes: EdgeStripes;
  private knownOutline: Outline | undefined;
  private knownMaxDepthMeters: number | undefined;

  constructor(polygons: readonly (readonly Path[])[]) {
    const edges: number[] = [];
    const partEnds = polygons.map((rings) => {
      appendPolygon(edges, rings);
      return edges.length;
    });
    if (edges.length === 0) throw new RangeError('A polygon needs a ring with positions in it');
    this.tree = new EdgeTree(new Float64Array(edges));
    this.stripes = new EdgeStripes(this.tree.edges, partEnds, this.tree.bounds);
    this.box = narrowestBox(this.tree.edges, this.tree.bounds);
  }

  get maxDepthMeters(): number {
    this.knownMaxDepthMeters ??= this.outline.areaOverPerimeter() / 2;
    return this.knownMaxDepthMeters;
  }

  contains(latitude: number, longitude: number): boolean {
    if (this.stripes.contains(latitude, longitude)) return true;
    return Math.abs(longitude) === 180 && this.stripes.contains(latitude, -longitude);
  }

  isClearOfBoundary(latitude: number, longitude: number, meters: number): boolean {
    return !this.outline.isNearer(latitude, longitude, meters);
  }

  distanceMeters(latitude: number, longitude: number): number {
    return this.outline.distanceMeters(latitude, longitude);
  }

  isCrossedBy(lat1: number, lon1: number, lat2: number, lon2: number): boolean {
    if (this.contains(lat1, lon1) || this.contains(lat2, lon2)) return true;
    return segmentsBetween(lat1, lon1, lat2, lon2).some((segment) => this.tree.meetsSegment(segment));
  }

  touchesBox(box: Box): boolean {
    return splitBox(box).some((half) => this.sideOfBox(half) !== 'outside');
  }

  sideOfBox(box: Box): Side {
    if (!boxesOverlap(this.box, box)) return 'outside';
    if (this.tree.meetsBox(box)) return 'unsure';
    return this.stripes.contains(box.south, (box.west + box.east) / 2) ? 'inside' : 'outside';
  }

  private get outline(): Outline {
    this.knownOutline ??= new Outline(this.tree, this);
    return this.knownOutline;
  }
}
