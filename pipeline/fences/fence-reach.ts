import type { FenceGeometry } from '../../schemas/fence.ts';
import type { Pacer } from '../concurrency/pacer.ts';
import { type Box, boxesOverlap, growBox, splitBox } from '../geo/box.ts';
import type { Side } from '../geo/shape.ts';
import type { LiveFence } from './live-fence.ts';

const VERTICES_PER_RUN = 64;
/** Measuring a distance to a long outline takes some tens of microseconds. */
const STEPS_PER_VERTEX = 32;

type Line = number[][];

/** To the nearest part of the fence; 0 from inside it. */
export function metersToFence(
  { shape, radiusMeters = 0 }: LiveFence,
  latitude: number,
  longitude: number,
): number {
  if (shape.contains(latitude, longitude)) return 0;
  return Math.max(0, shape.distanceMeters(latitude, longitude) - radiusMeters);
}

/** A fence as the area of a search, which tells of many other fences whether they have any ground in common with it. */
export class Region {
  readonly #fence: LiveFence;
  readonly #box: Box;
  /** Its outline in short runs, so that only those near another fence are followed. */
  #runs: { line: Line; box: Box }[] | undefined;

  constructor(fence: LiveFence) {
    this.#fence = fence;
    this.#box = fence.shape.box;
  }

  /** Settles most fences by their boxes alone. */
  sideOf(other: LiveFence): Side {
    if (other.kind === 'around') return 'outside';
    if (other.kind === 'everywhere' || other === this.#fence) return 'inside';
    const { box } = other.shape;
    if (!boxesOverlap(this.#box, box)) return 'outside';
    const [side, beyond180 = side] = splitBox(box).map((half) => this.#fence.shape.sideOfBox(half));
    return side === beyond180 ? side : 'unsure';
  }

  /** The exact test, for a fence that `sideOf` is unsure of. */
  async meets(other: LiveFence, pacer: Pacer): Promise<boolean> {
    const { radiusMeters = 0 } = this.#fence;
    if (await linesReach(linesOf(other), other.radiusMeters, this.#fence, pacer)) return true;
    this.#runs ??= linesOf(this.#fence)
      .flatMap(runsOf)
      .map((line) => ({ line, box: growBox(boundsOf(line), radiusMeters) }));
    const { box } = other.shape;
    const near = this.#runs.filter((run) => boxesOverlap(run.box, box)).map(({ line }) => line);
    if (pacer.isDue(this.#runs.length)) await pacer.pause();
    return linesReach(near, radiusMeters, other, pacer);
  }
}

async function linesReach(lines: Line[], radiusMeters = 0, other: LiveFence, pacer: Pacer): Promise<boolean> {
  for (const line of lines) {
    for (const [place, [longitude, latitude]] of line.entries()) {
      if (pacer.isDue(STEPS_PER_VERTEX)) await pacer.pause();
      if (other.shape.contains(latitude, longitude)) return true;
      if (radiusMeters > 0 && metersToFence(other, latitude, longitude) <= radiusMeters) return true;
      if (place > 0 && other.shape.isCrossedBy(line[place - 1][1], line[place - 1][0], latitude, longitude))
        return true;
    }
  }
  return false;
}

function linesOf(fence: LiveFence): Line[] {
  const geometry = fence.definition.geometry as FenceGeometry;
  if (geometry.type === 'Point') return [[geometry.coordinates]];
  if (geometry.type === 'LineString') return [geometry.coordinates];
  return geometry.type === 'MultiPolygon' ? geometry.coordinates.flat() : geometry.coordinates;
}

/** Each run starts where the one before it ends. */
function runsOf(line: Line): Line[] {
  const count = Math.max(1, Math.ceil((line.length - 1) / VERTICES_PER_RUN));
  return Array.from({ length: count }, (_, run) =>
    line.slice(run * VERTICES_PER_RUN, (run + 1) * VERTICES_PER_RUN + 1),
  );
}

/** A run this wide may cross 180°, and is given every longitude. */
function boundsOf(line: Line): Box {
  const [longitudes, latitudes] = [0, 1].map((axis) => line.map((point) => point[axis]));
  const [west, east] = [Math.min(...longitudes), Math.max(...longitudes)];
  const [south, north] = [Math.min(...latitudes), Math.max(...latitudes)];
  return east - west > 180 ? { west: -180, south, east: 180, north } : { west, south, east, north };
}
