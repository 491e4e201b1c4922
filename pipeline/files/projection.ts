import type { Geometry } from 'geojson';
import { needsGdal } from './other-formats.ts';

type Convert = (place: number[]) => number[];

const WGS84_RADIUS_METERS = 6_378_137;

/** Converts from a system to longitude and latitude. It throws if the definition is not known. */
export async function projectionOf(definition: string): Promise<Convert> {
  const { default: proj4 } = await import('proj4');
  const converter = proj4(withOrigin(definition.trim().replace(/^epsg:/, 'EPSG:')), 'WGS84');
  return (place) => converter.forward(place);
}

/** Converts geometries in place, from the system that their own file states. */
export async function geometryConverter(definition: string): Promise<(geometry: Geometry | null) => void> {
  const { default: proj4 } = await import('proj4');
  let system: { a: number; datum: { datum_params?: unknown[] } };
  try {
    system = new proj4.Proj(definition.trim()) as unknown as typeof system;
  } catch {
    throw needsGdal('its coordinate system is not one that Fenceline knows');
  }
  // On an older datum, a place that is not shifted may be hundreds of metres off.
  if (Math.abs(system.a - WGS84_RADIUS_METERS) > 2 && !system.datum.datum_params?.some(Number))
    throw needsGdal('its coordinates are on a datum whose shift to WGS84 is not known');
  const convert = await projectionOf(definition);
  const converted = (value: unknown[]): unknown[] =>
    typeof value[0] === 'number'
      ? convert(value.slice(0, 2) as number[])
      : value.map((inner) => converted(inner as unknown[]));
  return function convertGeometry(geometry): void {
    if (geometry?.type === 'GeometryCollection') geometry.geometries.forEach(convertGeometry);
    else if (geometry) geometry.coordinates = converted(geometry.coordinates) as never;
  };
}

/** Where a conic projection states no latitude of origin, GDAL takes the equator, and our library a standard parallel. */
function withOrigin(definition: string): string {
  if (/latitude_of_(origin|center)/i.test(definition)) return definition;
  return definition.replace(
    /PROJECTION\["(Lambert_Conformal_Conic|Albers)\w*"\]/i,
    '$&,PARAMETER["latitude_of_origin",0]',
  );
}
