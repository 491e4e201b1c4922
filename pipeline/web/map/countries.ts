import type { Feature, FeatureCollection, MultiPolygon, Polygon } from 'geojson';
import { feature } from 'topojson-client';
import atlasText from 'world-atlas/countries-50m.json?raw';
import { unbroken } from './outlines.ts';

/** Its ring goes round the pole, which a flat map cannot close. */
const ANTARCTICA = '010';

/** Natural Earth's countries at 1:50 million, which are in the public domain. */
export function countries(): Feature[] {
  const atlas = JSON.parse(atlasText);
  const all = feature(atlas, atlas.objects.countries) as unknown as FeatureCollection<Polygon | MultiPolygon>;
  return all.features
    .filter(({ id }) => id !== ANTARCTICA)
    .map(({ geometry }) => {
      const polygons = geometry.type === 'Polygon' ? [geometry.coordinates] : geometry.coordinates;
      const coordinates = polygons.map((rings) => rings.map((ring) => unbroken(ring.map(offTheEdge))));
      return { type: 'Feature', properties: {}, geometry: { type: 'MultiPolygon', coordinates } };
    });
}

/** In this data, unlike in a fence, an edge from -180 to 180 goes the short way too. */
function offTheEdge([longitude, latitude]: number[]): number[] {
  return [Math.max(-179.9999, longitude), latitude];
}
