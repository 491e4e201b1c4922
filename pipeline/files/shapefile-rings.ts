import type { Geometry, Position } from 'geojson';
import { Refusal } from '../../schemas/refusal.ts';

const FILE_HEADER_BYTES = 100;
const RECORD_HEADER_BYTES = 8;
/** After a record's type and its bounds. */
const RING_COUNT_AT = 36;

/**
 * A Shapefile lists a polygon's rings without saying which is whose hole. The library guesses from their directions and
 * their bounding boxes. It drops a ring that fits no guess, and can give a hole to a neighbour, both without a word.
 */
export function checkRings(shp: Buffer, geometries: readonly (Geometry | null)[]): void {
  let at = FILE_HEADER_BYTES;
  for (const [index, geometry] of geometries.entries()) {
    if (geometry?.type === 'Polygon' || geometry?.type === 'MultiPolygon') {
      const polygons = geometry.type === 'Polygon' ? [geometry.coordinates] : geometry.coordinates;
      const isWhole = polygons.flat().length === shp.readInt32LE(at + RECORD_HEADER_BYTES + RING_COUNT_AT);
      if (!isWhole || (polygons.length > 1 && polygons.some(hasStrayHole))) {
        const fault = `the rings of record ${index + 1} cannot be sorted into outlines and holes`;
        throw new Refusal(
          'invalid',
          `${fault}. Convert it with: ogr2ogr -makevalid -t_srs EPSG:4326 out.geojson FILE`,
        );
      }
    }
    at += RECORD_HEADER_BYTES + 2 * shp.readInt32BE(at + 4);
  }
}

/** A hole may touch its outline at one vertex, so two are tried. */
function hasStrayHole([outline, ...holes]: Position[][]): boolean {
  return holes.some((hole) => !hole.slice(0, 2).some((vertex) => encloses(outline, vertex)));
}

/** On the file's own plane, whose units may not be degrees. */
function encloses(ring: Position[], [x, y]: Position): boolean {
  let isInside = false;
  for (let vertex = 1; vertex < ring.length; vertex++) {
    const [[x1, y1], [x2, y2]] = [ring[vertex - 1], ring[vertex]];
    if (y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1)) isInside = !isInside;
  }
  return isInside;
}
