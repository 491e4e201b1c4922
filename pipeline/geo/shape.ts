import { checkNumber, refusal } from './arguments.ts';
import type { Area, Box } from './box.ts';
import { CircleShape } from './circle-shape.ts';
import { CorridorShape } from './corridor-shape.ts';
import type { Path } from './edges.ts';
import { PolygonShape } from './polygon-shape.ts';

/** GeoJSON, longitude first. Rings may be unclosed, repeat points and wind either way. */
export type Geometry =
  | { type: 'Point'; coordinates: readonly number[] }
  | { type: 'LineString'; coordinates: Path }
  | { type: 'MultiLineString'; coordinates: readonly Path[] }
  | { type: 'Polygon'; coordinates: readonly Path[] }
  | { type: 'MultiPolygon'; coordinates: readonly (readonly Path[])[] };

export type Side = 'inside' | 'outside' | 'unsure';

export interface Shape {
  readonly box: Box;
  /** Half the shape's area divided by its perimeter. For a circle, that is a quarter of the radius. */
  readonly maxDepthMeters: number;
  /** Exact. The boundary is inside. */
  contains(latitude: number, longitude: number): boolean;
  /** Whether the boundary is at least this far from the point, on whichever side the point lies. */
  isClearOfBoundary(latitude: number, longitude: number, meters: number): boolean;
  /** To a circle's centre or a corridor's line; for a polygon, to its boundary. */
  distanceMeters(latitude: number, longitude: number): number;
  /** Whether the straight line between two nearby points touches the shape. */
  isCrossedBy(lat1: number, lon1: number, lat2: number, lon2: number): boolean;
  /** Whether any of the shape lies in the box. */
  touchesBox(box: Box): boolean;
  /** Whether a box is wholly inside or outside, or 'unsure' near the boundary. The box must not cross 180°. */
  sideOfBox(box: Box): Side;
}

export interface Shaped {
  readonly shape: Shape;
}

export function isShape(region: Area | Shape): region is Shape {
  return typeof (region as Shape | undefined)?.touchesBox === 'function';
}

/** A Point with a radius is a circle, and a line with one is a corridor. Coordinates are trusted. */
export function createShape(geometry: Geometry, radiusMeters?: number): Shape {
  switch (geometry?.type) {
    case 'Point':
      return new CircleShape(geometry.coordinates[1], geometry.coordinates[0], checkedRadius(radiusMeters));
    case 'LineString':
      return new CorridorShape([geometry.coordinates], checkedRadius(radiusMeters));
    case 'MultiLineString':
      return new CorridorShape(geometry.coordinates, checkedRadius(radiusMeters));
    case 'Polygon':
      return new PolygonShape([geometry.coordinates]);
    case 'MultiPolygon':
      return new PolygonShape(geometry.coordinates);
    default:
      throw refusal(
        'geometry.type',
        'Point, LineString, MultiLineString, Polygon or MultiPolygon',
        (geometry as Geometry)?.type,
      );
  }
}

function checkedRadius(radiusMeters: number | undefined): number {
  checkNumber('radiusMeters', radiusMeters, 0, Infinity);
  return radiusMeters as number;
}
