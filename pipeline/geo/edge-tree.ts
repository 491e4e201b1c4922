import { type Box, boxAround, splitBox } from './box.ts';
import { EDGE_STRIDE, edgeAt } from './edges.ts';
import { RADIANS_PER_DEGREE } from './ellipsoid.ts';
import { boundsOf, minMetersToBox, type Segment, segmentMeetsBox, segmentsMeet } from './segment.ts';

const EDGES_PER_LEAF = 4;

/** The distance from the point in question to an edge, or `limitMeters` if that is less. */
export type EdgeMeasure = (edge: number, limitMeters: number) => number;

/**
 * A binary tree of bounding boxes that finds the edges near a place. Consecutive edges lie close together, so the
 * tree keeps them in their given order and needs no sorting. Node 1 is the root, and the children of node n are 2n
 * and 2n + 1.
 */
export class EdgeTree {
  readonly edges: Float64Array;
  readonly count: number;
  private readonly firstLeaf: number;
  private readonly boxes: Float64Array;

  constructor(edges: Float64Array) {
    this.edges = edges;
    this.count = edges.length / EDGE_STRIDE;
    this.firstLeaf = 2 ** Math.ceil(Math.log2(Math.max(1, this.count / EDGES_PER_LEAF)));
    const boxes = new Float64Array(this.firstLeaf * 8);
    for (let at = 0; at < boxes.length; at++) boxes[at] = at & 2 ? -Infinity : Infinity;
    const include = (node: number, x: number, y: number): void => {
      const at = node * 4;
      boxes[at] = Math.min(boxes[at], x);
      boxes[at + 1] = Math.min(boxes[at + 1], y);
      boxes[at + 2] = Math.max(boxes[at + 2], x);
      boxes[at + 3] = Math.max(boxes[at + 3], y);
    };
    for (let at = 0; at < edges.length; at += 2) {
      include(this.firstLeaf + Math.floor(at / (EDGE_STRIDE * EDGES_PER_LEAF)), edges[at], edges[at + 1]);
    }
    for (let node = this.firstLeaf * 2 - 1; node > 1; node--) {
      if (boxes[node * 4] === Infinity) continue;
      include(node >> 1, boxes[node * 4], boxes[node * 4 + 1]);
      include(node >> 1, boxes[node * 4 + 2], boxes[node * 4 + 3]);
    }
    this.boxes = boxes;
  }

  get bounds(): Box {
    return this.boxAt(1);
  }

  /** Whether any edge whose bounds overlap the box passes the test. The box must not wrap. */
  some(box: Box, test: (segment: Segment, edge: number) => boolean, node = 1): boolean {
    const { boxes, edges } = this;
    const { west, south, east, north } = box;
    const at = node * 4;
    if (boxes[at] > east || boxes[at + 1] > north || boxes[at + 2] < west || boxes[at + 3] < south)
      return false;
    if (node < this.firstLeaf) return this.some(box, test, node * 2) || this.some(box, test, node * 2 + 1);

    const first = (node - this.firstLeaf) * EDGES_PER_LEAF;
    for (let edge = first; edge < Math.min(this.count, first + EDGES_PER_LEAF); edge++) {
      const { x1, y1, x2, y2 } = edgeAt(edges, edge);
      if ((x1 < west && x2 < west) || (x1 > east && x2 > east)) continue;
      if ((y1 < south && y2 < south) || (y1 > north && y2 > north)) continue;
      if (test({ x1, y1, x2, y2 }, edge)) return true;
    }
    return false;
  }

  meetsBox(box: Box): boolean {
    return this.some(box, (edge) => segmentMeetsBox(edge, box));
  }

  meetsSegment(segment: Segment): boolean {
    return this.some(boundsOf(segment), (edge) => segmentsMeet(edge, segment));
  }

  /** Whether an edge is nearer to the point than `meters`. Only those in the box around it are measured. */
  hasNearer(latitude: number, longitude: number, meters: number, measure: EdgeMeasure): boolean {
    if (meters <= 0) return false;
    for (const box of splitBox(boxAround({ latitude, longitude, radiusMeters: meters }))) {
      if (
        this.some(box, (segment, edge) => segmentMeetsBox(segment, box) && measure(edge, meters) < meters)
      ) {
        return true;
      }
    }
    return false;
  }

  /** The distance to the nearest edge. */
  nearest(latitude: number, longitude: number, measure: EdgeMeasure): number {
    const cosine = Math.cos(latitude * RADIANS_PER_DEGREE);
    let best = Infinity;
    // Pairs of a node to visit and the least distance that it can have. The nearer child is visited first.
    const stack = [1, 0];
    while (stack.length > 0) {
      const least = stack.pop() as number;
      const node = stack.pop() as number;
      if (least >= best) continue;
      if (node < this.firstLeaf) {
        const left = this.minMetersToNode(latitude, longitude, cosine, node * 2);
        const right = this.minMetersToNode(latitude, longitude, cosine, node * 2 + 1);
        if (left < right) stack.push(node * 2 + 1, right, node * 2, left);
        else stack.push(node * 2, left, node * 2 + 1, right);
        continue;
      }
      const first = (node - this.firstLeaf) * EDGES_PER_LEAF;
      for (let edge = first; edge < Math.min(this.count, first + EDGES_PER_LEAF); edge++) {
        const bounds = boundsOf(edgeAt(this.edges, edge));
        if (minMetersToBox(latitude, longitude, cosine, bounds) < best) best = measure(edge, best);
      }
    }
    return best;
  }

  private minMetersToNode(latitude: number, longitude: number, cosine: number, node: number): number {
    const isEmpty = this.boxes[node * 4] === Infinity;
    return isEmpty ? Infinity : minMetersToBox(latitude, longitude, cosine, this.boxAt(node));
  }

  private boxAt(node: number): Box {
    const { boxes } = this;
    const at = node * 4;
    return { west: boxes[at], south: boxes[at + 1], east: boxes[at + 2], north: boxes[at + 3] };
  }
}
