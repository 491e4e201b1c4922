import { type Box, widthDegrees } from './box.ts';
import { type Segment, segmentsBetween } from './segment.ts';

/** GeoJSON positions: longitude, latitude, and perhaps a height, which is ignored. */
export type Path = readonly (readonly number[])[];

/** Edges are kept flat, as x1, y1, x2, y2. */
export const EDGE_STRIDE = 4;

export function edgeAt(edges: ArrayLike<number>, edge: number): Segment {
  const at = edge * EDGE_STRIDE;
  return { x1: edges[at], y1: edges[at + 1], x2: edges[at + 2], y2: edges[at + 3] };
}

/** Appends a path's edges. Returns its eastward crossings of 180° minus its westward ones. */
export function appendPath(edges: number[], path: Path): number {
  let turns = 0;
  const before = edges.length;
  for (let i = 1; i < path.length; i++) {
    const [x1, y1] = path[i - 1];
    const [x2, y2] = path[i];
    if (x1 === x2 && y1 === y2) continue;
    const span = Math.abs(x2 - x1);
    if (span <= 180 || span === 360) {
      edges.push(x1, y1, x2, y2);
    } else {
      for (const copy of segmentsBetween(y1, x1, y2, x2)) edges.push(copy.x1, copy.y1, copy.x2, copy.y2);
      turns += Math.sign(x1 - x2);
    }
  }
  if (edges.length === before && path.length > 0) edges.push(path[0][0], path[0][1], path[0][0], path[0][1]);
  return turns;
}

/**
 * Appends a polygon's edges. If one ring circles the globe, an extra edge along the nearer pole closes it. Two such
 * rings need no extra edge, because they enclose the band between them.
 */
export function appendPolygon(edges: number[], rings: readonly Path[]): void {
  let openPole = 0;
  for (const ring of rings) {
    if (ring.length === 0) continue;
    const first = edges.length / EDGE_STRIDE;
    if (appendPath(edges, [...ring, ring[0]]) % 2 !== 0) openPole = openPole ? 0 : nearerPole(edges, first);
  }
  if (openPole) edges.push(-180, openPole, 180, openPole);
}

function nearerPole(edges: number[], firstEdge: number): number {
  let northness = 0;
  for (let edge = firstEdge; edge < edges.length / EDGE_STRIDE; edge++) {
    const { x1, y1, x2, y2 } = edgeAt(edges, edge);
    northness += (y1 + y2) * Math.abs(clampLongitude(x2) - clampLongitude(x1));
  }
  return northness >= 0 ? 90 : -90;
}

/** The narrowest box around the edges, which may cross 180°. `bounds` is their box that does not cross it. */
export function narrowestBox(edges: Float64Array, bounds: Box): Box {
  let box = { ...bounds, west: clampLongitude(bounds.west), east: clampLongitude(bounds.east) };
  if (widthDegrees(box) <= 180) return box;

  const count = edges.length / EDGE_STRIDE;
  const wests = new Float64Array(count);
  const easts = new Float64Array(count);
  for (let edge = 0; edge < count; edge++) {
    const { x1, x2 } = edgeAt(edges, edge);
    wests[edge] = Math.min(x1, x2);
    easts[edge] = Math.max(x1, x2);
  }
  wests.sort();
  easts.sort();
  for (let i = 1; i < count; i++) {
    const gap = wests[i] - easts[i - 1];
    if (gap > 360 - widthDegrees(box)) box = { ...box, west: wests[i], east: easts[i - 1] };
  }
  return box;
}

export function clampLongitude(x: number): number {
  return Math.max(-180, Math.min(180, x));
}
