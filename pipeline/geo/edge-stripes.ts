import { orient2d } from 'robust-predicates';
import type { Box } from './box.ts';
import { EDGE_STRIDE } from './edges.ts';

/** The width of the stripes is chosen so that an average edge lies in about this many of them. */
const STRIPES_PER_EDGE = 3;
const JUST_WEST_OF_180 = 180 - 2 ** -45;

/**
 * Decides whether a point is in a polygon, by counting the edges that a ray due north from it crosses. The polygon
 * is cut into stripes of longitude, so only the edges in the point's stripe are tested. A ray that goes north never
 * crosses 180°, so a shape that spans that line needs no cutting.
 */
export class EdgeStripes {
  private readonly edges: Float64Array;
  private readonly west: number;
  private readonly stripesPerDegree: number;
  private readonly count: number;
  /**
   * Begins with the offset of each stripe's entries. The entries follow. Each is two numbers: an edge's offset in
   * `edges`, and the number of the polygon that the edge belongs to.
   */
  private readonly table: Int32Array;

  /** `partEnds` says at which offset in `edges` each polygon of a multipolygon ends. */
  constructor(edges: Float64Array, partEnds: readonly number[], { west, east }: Box) {
    let travel = 0;
    for (let at = 0; at < edges.length; at += EDGE_STRIDE) travel += Math.abs(edges[at + 2] - edges[at]);
    const edgeCount = edges.length / EDGE_STRIDE;
    const wanted = edgeCount * Math.min(1, ((STRIPES_PER_EDGE - 1) * (east - west)) / travel);
    this.edges = edges;
    this.west = west;
    this.stripesPerDegree = east - west > 1e-12 ? wanted / (east - west) : 0;
    this.count = this.stripeOf(east) + 1;

    const next = new Int32Array(this.count + 1);
    next[0] = next.length;
    this.forEachEntry((stripe) => {
      next[stripe + 1] += 2;
    });
    for (let stripe = 1; stripe < next.length; stripe++) next[stripe] += next[stripe - 1];
    const table = new Int32Array(next[this.count]);
    table.set(next);
    let part = 0;
    this.forEachEntry((stripe, at) => {
      while (at >= partEnds[part]) part++;
      table[next[stripe]++] = at;
      table[next[stripe]++] = part;
    });
    this.table = table;
  }

  /** A point is inside if it is on an edge, or if any one polygon has an odd number of edges north of it. */
  contains(y: number, x: number): boolean {
    const { edges, table } = this;
    const stripe = this.stripeOf(x);
    if (!(stripe >= 0 && stripe < this.count)) return false;
    // If the ray hits a vertex, it counts as passing just east of it. At 180° the map ends, so it passes west.
    const ray = x === 180 ? JUST_WEST_OF_180 : x;
    let part = -1;
    let isInside = false;
    for (let entry = table[stripe], end = table[stripe + 1]; entry < end; entry += 2) {
      if (table[entry + 1] !== part) {
        if (isInside) return true;
        part = table[entry + 1];
      }
      const at = table[entry];
      const x1 = edges[at];
      const y1 = edges[at + 1];
      const x2 = edges[at + 2];
      const y2 = edges[at + 3];
      if ((y1 < y && y2 < y) || (x1 < x && x2 < x) || (x1 > x && x2 > x)) continue;
      if (y1 <= y || y2 <= y) {
        const side = orient2d(x1, y1, x2, y2, x, y);
        if (side === 0) return true;
        if (side > 0 !== x2 > x1) continue;
      }
      if (x1 > ray !== x2 > ray) isInside = !isInside;
    }
    return isInside;
  }

  private stripeOf(x: number): number {
    return Math.floor((x - this.west) * this.stripesPerDegree);
  }

  private forEachEntry(visit: (stripe: number, at: number) => void): void {
    const { edges } = this;
    for (let at = 0; at < edges.length; at += EDGE_STRIDE) {
      const last = this.stripeOf(Math.max(edges[at], edges[at + 2]));
      for (let stripe = this.stripeOf(Math.min(edges[at], edges[at + 2])); stripe <= last; stripe++) {
        visit(stripe, at);
      }
    }
  }
}
