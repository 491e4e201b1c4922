import type { FenceGeometry } from '../../schemas/fence.ts';
import { lineOf, pointOf, polygonOf, type Spot } from './ground.ts';
import { townBlocks, townParks, townRoads } from './town-layout.ts';
import { DISTRICTS, HIGHWAYS, HORIZON_METERS, waterOutline } from './town-plan.ts';

type TownKind = 'land' | 'water' | 'park' | 'block' | 'street' | 'avenue' | 'district';

interface TownFeature {
  type: 'Feature';
  properties: { kind: TownKind; name?: string };
  geometry: FenceGeometry;
}

interface TownMap {
  type: 'FeatureCollection';
  /** Around the streets: west, south, east, north. The land and the water reach further. */
  bbox: [number, number, number, number];
  features: TownFeature[];
}

/** The made-up town that the simulated fleet drives in, in the order in which to draw it. */
export function townMap(): TownMap {
  const far = HORIZON_METERS;
  const land: Spot[] = [
    [-far, -far],
    [far, -far],
    [far, far],
    [-far, far],
  ];
  const roads = townRoads().sort((a, b) => Number(a.kind === 'avenue') - Number(b.kind === 'avenue'));
  const { coordinates } = lineOf(roads.flatMap(({ spots }) => spots));
  const [longitudes, latitudes] = [0, 1].map((axis) => coordinates.map((pair) => pair[axis]));
  return {
    type: 'FeatureCollection',
    bbox: [Math.min(...longitudes), Math.min(...latitudes), Math.max(...longitudes), Math.max(...latitudes)],
    features: [
      feature(polygonOf(land), { kind: 'land' }),
      feature(polygonOf(waterOutline()), { kind: 'water' }),
      ...townParks().map((ring) => feature(polygonOf(ring), { kind: 'park' })),
      ...townBlocks().map((ring) => feature(polygonOf(ring), { kind: 'block' })),
      ...roads.map(({ kind, spots }) => feature(lineOf(spots), { kind })),
      ...HIGHWAYS.map((spots) => feature(lineOf(spots), { kind: 'avenue' })),
      ...DISTRICTS.map(({ name, spot }) => feature(pointOf(spot), { kind: 'district', name })),
    ],
  };
}

function feature(geometry: FenceGeometry, properties: TownFeature['properties']): TownFeature {
  return { type: 'Feature', properties, geometry };
}
