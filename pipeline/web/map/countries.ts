import type { Feature, FeatureCollection, MultiPolygon, Polygon } from 'geojson';
import { feature } from 'topojson-client';
import atlasText from 'world-atlas/countries-50m.json?raw';
import { outlineOf } from './outlines.ts';

/** Its ring goes round the pole, which a flat map cannot close. */
const ANTARCTICA = '010';

/** Natural Earth's countries at 1:50 million, which are in the public domain. */
export function countries(): Feature[] {
  const atlas = JSON.parse(atlasText);
  const all = feature(atlas, atlas.objects.countries) as unknown as FeatureCollection<Polygon | MultiPolygon>;
  return all.features
    .filter(({ id }) => id !== ANTARCTICA)
    .map((country) => ({ ...country, geometry: outlineOf(country) }));
}
