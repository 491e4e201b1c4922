import { wktToGeoJSON } from 'betterknown';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { checkVertexCount } from '../fences/read-geometry.ts';
import { parseJson, Unreadable } from '../text/json-text.ts';
import { show } from '../text/values.ts';

export const GEOMETRY_TEXT =
  /^((SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)[ ZM]*\(|\{.*"coordinates")/i;

/** The GeoJSON geometry of a cell that holds WKT or GeoJSON. Null if it is empty. */
export function readGeometryText(cell: string): unknown {
  if (cell === '') return null;
  // Parsing is slow, so WKT is measured first, by the comma after each vertex.
  if (cell[0] !== '{') checkVertexCount(cell.split(',', LIMITS.verticesPerFence + 1).length);
  try {
    const geometry = cell[0] === '{' ? parseJson(cell) : wktToGeoJSON(cell.replace(/^SRID=\d+;/i, ''));
    if ((geometry && !(geometry instanceof Unreadable)) || /EMPTY$/i.test(cell)) return geometry;
  } catch {
    // The parser's own message names neither the row nor the mend.
  }
  throw new Refusal(
    'invalid',
    `the geometry must be WKT, such as POLYGON ((lon lat, …)), but is ${show(cell)}`,
  );
}
