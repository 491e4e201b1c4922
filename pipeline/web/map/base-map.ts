import type { FeatureCollection } from 'geojson';
import type { ExpressionSpecification, LayerSpecification } from 'maplibre-gl';
import type { Bounds } from '../../../schemas/map.ts';
import { type Spot, spotOf } from './mercator.ts';
import type { Palette } from './palette.ts';

/** A base map that comes with the page, for when no style URL is set. */
export interface BaseMap {
  /** Called when the map is first zoomed out to `maxZoom`, past which the data does not show. */
  load(): Promise<FeatureCollection>;
  maxZoom: number;
  layers(palette: Palette): LayerSpecification[];
  places: { name: string; spot: Spot }[];
  credit: string;
  hasGraticule: boolean;
  bounds?: Bounds;
}

/** The coastlines are good to a few kilometres: any closer, and they would put vehicles in the sea. */
const COAST_FADES = { from: 7, to: 9 };

export async function loadTown(): Promise<BaseMap> {
  const town = (await import('../../simulator/town.ts')).townMap();
  const places = town.features.flatMap(({ geometry, properties: { name } }) =>
    geometry.type === 'Point' && name
      ? { name, spot: spotOf(geometry.coordinates[0], geometry.coordinates[1]) }
      : [],
  );
  const credit = 'A made-up town';
  return {
    load: async () => town,
    maxZoom: Infinity,
    layers: townLayers,
    places,
    credit,
    hasGraticule: false,
    bounds: town.bbox,
  };
}

export function world(): BaseMap {
  const load = async (): Promise<FeatureCollection> => ({
    type: 'FeatureCollection',
    features: (await import('./countries.ts')).countries(),
  });
  const credit = 'Coastlines: Natural Earth';
  return { load, maxZoom: COAST_FADES.to, layers: worldLayers, places: [], credit, hasGraticule: true };
}

function townLayers(palette: Palette): LayerSpecification[] {
  const area = (kind: 'water' | 'park' | 'block'): LayerSpecification => ({
    id: kind,
    type: 'fill',
    source: 'base',
    filter: ['==', ['get', 'kind'], kind],
    paint: { 'fill-color': palette[kind] },
  });
  const road = (id: 'street' | 'avenue' | 'kerb', kind: string, width: number): LayerSpecification => ({
    id,
    type: 'line',
    source: 'base',
    filter: ['==', ['get', 'kind'], kind],
    layout: { 'line-cap': 'round', 'line-join': 'round' },
    paint: {
      'line-color': palette[id],
      'line-width': ['interpolate', ['exponential', 1.7], ['zoom'], 10, width / 5, 14, width, 19, width * 14],
    },
  });
  return [
    { id: 'ground', type: 'background', paint: { 'background-color': palette.land } },
    ...(['water', 'park', 'block'] as const).map(area),
    road('kerb', 'avenue', 7.5),
    road('street', 'street', 2.4),
    road('avenue', 'avenue', 5.5),
  ];
}

function worldLayers({ land, water, border }: Palette): LayerSpecification[] {
  const fade = (from: string | number, to: string | number): ExpressionSpecification => [
    'interpolate',
    ['linear'],
    ['zoom'],
    COAST_FADES.from,
    from,
    COAST_FADES.to,
    to,
  ];
  const countries = { source: 'base', maxzoom: COAST_FADES.to };
  return [
    { id: 'ground', type: 'background', paint: { 'background-color': fade(water, land) } },
    { id: 'land', type: 'fill', ...countries, paint: { 'fill-color': land } },
    {
      id: 'borders',
      type: 'line',
      ...countries,
      paint: { 'line-color': border, 'line-opacity': fade(0.7, 0) },
    },
  ];
}
