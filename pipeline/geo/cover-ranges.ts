import { checkArea, checkInteger } from './arguments.ts';
import { type Area, type Box, boxAround, type Circle, isCircle, widthDegrees } from './box.ts';
import { arcHaversine, haversine } from './distance.ts';
import { MIN_RADIUS_METERS, RADIANS_PER_DEGREE, wrapLongitude } from './ellipsoid.ts';
import { type KeyRange, MAX_RANGES, RangeBuilder } from './key-ranges.ts';
import { BITS_PER_AXIS, stepOf } from './z-key.ts';

export type { KeyRange };

/** Sets the cell size: the area's width plus its height is at most this many cells for each allowed range. */
const CELLS_PER_RANGE = 4;
const KEY_COUNT = 4 ** BITS_PER_AXIS;

/** An area drawn as rows of equal cells. A row wraps around 180° if its last column is less than its first. */
interface Raster {
  level: number;
  firstRow: number;
  firstColumns: number[];
  lastColumns: number[];
}

/** At most `maxRanges` sorted ranges of `zKey` that hold every point of the area, and little else. */
export function coverRanges(area: Area, maxRanges = 16): KeyRange[] {
  checkArea(area);
  checkInteger('maxRanges', maxRanges, 1, MAX_RANGES);
  const raster = rasterize(area, Math.max(16, maxRanges * CELLS_PER_RANGE));
  const ranges = new RangeBuilder();
  collect(raster, ranges, 0, 0, 1 << raster.level, 0, KEY_COUNT);
  return ranges.finish(maxRanges);
}

function rasterize(area: Area, maxCells: number): Raster {
  const box = isCircle(area) ? boxAround(area) : area;
  const extent = widthDegrees(box) / 360 + (box.north - box.south) / 180;
  const level = Math.min(BITS_PER_AXIS, Math.floor(Math.log2(maxCells / extent)));
  const steps = 1 << level;
  const firstRow = stepOf(box.south, 90, steps);
  const lastRow = stepOf(box.north, 90, steps);
  const raster: Raster = { level, firstRow, firstColumns: [], lastColumns: [] };
  if (isCircle(area)) addCircleRows(raster, area, lastRow);
  else for (let row = firstRow; row <= lastRow; row++) addRow(raster, box);
  return raster;
}

function addRow(raster: Raster, { west, east }: Pick<Box, 'west' | 'east'>): void {
  const steps = 1 << raster.level;
  const first = stepOf(west, 180, steps);
  const last = stepOf(east, 180, steps);
  const meetsItself = west > east && last + 1 >= first;
  raster.firstColumns.push(meetsItself ? 0 : first);
  raster.lastColumns.push(meetsItself ? steps - 1 : last);
}

/** Draws the circle on a sphere with the ellipsoid's smallest radius, so that the drawing holds the true circle. */
function addCircleRows(raster: Raster, circle: Circle, lastRow: number): void {
  const angle = Math.min(Math.PI, (circle.radiusMeters + 0.001) / MIN_RADIUS_METERS);
  const center = circle.latitude * RADIANS_PER_DEGREE;
  const reach = haversine(angle);
  const cosCenter = Math.cos(center);
  const halfWidthAt = (latitude: number): number => {
    const left = reach - haversine(latitude - center);
    return left < 0 ? 0 : arcHaversine(left / Math.abs(cosCenter * Math.cos(latitude))) / RADIANS_PER_DEGREE;
  };
  // The latitude at which the circle is widest. It is NaN if the circle holds a pole. The circle then widens
  // steadily towards that pole, so measuring at the edges of each row is enough.
  const widest = Math.asin(Math.sin(center) / Math.cos(angle));
  const rowHeight = Math.PI / (1 << raster.level);

  let below = halfWidthAt(raster.firstRow * rowHeight - Math.PI / 2);
  for (let row = raster.firstRow; row <= lastRow; row++) {
    const top = (row + 1) * rowHeight - Math.PI / 2;
    const above = halfWidthAt(top);
    const bulge = widest <= top && widest >= top - rowHeight ? halfWidthAt(widest) : 0;
    const half = Math.max(below, above, bulge);
    const west = half < 180 ? wrapLongitude(circle.longitude - half) : -180;
    const east = half < 180 ? wrapLongitude(circle.longitude + half) : 180;
    addRow(raster, { west, east });
    below = above;
  }
}

/**
 * Visits a square of `size` by `size` cells in key order, and tells `ranges` which keys to keep or skip. The square
 * has `keys` keys, starting at `from`.
 */
function collect(
  raster: Raster,
  ranges: RangeBuilder,
  column: number,
  row: number,
  size: number,
  from: number,
  keys: number,
): void {
  const { firstRow, firstColumns, lastColumns } = raster;
  const start = Math.max(0, row - firstRow);
  const end = Math.min(firstColumns.length, row + size - firstRow);
  const right = column + size - 1;
  let isTouched = false;
  let isFull = end - start === size;
  for (let i = start; i < end && (isFull || !isTouched); i++) {
    const first = firstColumns[i];
    const last = lastColumns[i];
    isTouched ||= first <= last ? first <= right && last >= column : first <= right || last >= column;
    isFull &&= first <= last ? first <= column && last >= right : first <= column || last >= right;
  }
  if (isFull) {
    ranges.keep(from, from + keys - 1);
  } else if (!isTouched) {
    // The cost of a gap is the ground that it covers, and a key covers less ground towards the poles. The parabola
    // `up * (1 - up)` stands in for the cosine of the latitude.
    const up = (row + size / 2) / (1 << raster.level);
    ranges.skip(keys * up * (1 - up));
  } else {
    const half = size >> 1;
    const quarter = keys / 4;
    for (let i = 0; i < 4; i++) {
      collect(
        raster,
        ranges,
        column + (i >> 1) * half,
        row + (i & 1) * half,
        half,
        from + i * quarter,
        quarter,
      );
    }
  }
}
