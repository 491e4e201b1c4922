type Edge = [from: number[], to: number[]];

/** Every pair of edges is tried. Outlines that cross themselves are drawn by hand, and are far smaller. */
const MAX_CORNERS = 200;

/**
 * The inside of a polygon whose edges cross, as trapezoids, by the server's even-odd rule. Undefined if none cross.
 * MapLibre fills such a polygon wrongly, and drops one whose lobes' areas cancel out.
 */
export function tangledFill(rings: number[][][]): number[][][][] | undefined {
  if (rings.reduce((count, ring) => count + ring.length, 0) > MAX_CORNERS) return undefined;
  const edges = rings.flatMap((ring) => ring.slice(1).map((to, index): Edge => [ring[index], to]));
  const crossings = crossingLatitudes(edges);
  if (crossings.length === 0) return undefined;
  // Between two neighbouring cuts, no edge starts, ends or crosses another.
  const cuts = [...new Set([...crossings, ...edges.map(([from]) => from[1])])].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((north, index) => fillBand(edges, cuts[index], north));
}

function crossingLatitudes(edges: Edge[]): number[] {
  const latitudes: number[] = [];
  for (const [index, [a, b]] of edges.entries()) {
    for (let other = index + 1; other < edges.length; other++) {
      const [c, d] = edges[other];
      const [sideOfA, sideOfB] = [side(c, d, a), side(c, d, b)];
      if (sideOfA * sideOfB < 0 && side(a, b, c) * side(a, b, d) < 0)
        latitudes.push(a[1] + ((b[1] - a[1]) * sideOfA) / (sideOfA - sideOfB));
    }
  }
  return latitudes;
}

/** Positive if the point is left of the line, and in proportion to its distance. */
function side(from: number[], to: number[], point: number[]): number {
  return (to[0] - from[0]) * (point[1] - from[1]) - (to[1] - from[1]) * (point[0] - from[0]);
}

function fillBand(edges: Edge[], south: number, north: number): number[][][][] {
  const middle = (south + north) / 2;
  const sides = edges
    .filter(([from, to]) => from[1] < middle !== to[1] < middle)
    .sort((a, b) => pointAt(a, middle)[0] - pointAt(b, middle)[0]);
  return Array.from({ length: sides.length / 2 }, (_, pair) => {
    const [west, east] = sides.slice(2 * pair);
    const start = pointAt(west, south);
    return [[start, pointAt(east, south), pointAt(east, north), pointAt(west, north), start]];
  });
}

function pointAt([from, to]: Edge, latitude: number): number[] {
  return [from[0] + ((to[0] - from[0]) * (latitude - from[1])) / (to[1] - from[1]), latitude];
}
