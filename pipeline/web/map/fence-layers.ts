import { computed } from '@preact/signals';
import type { Feature, FeatureCollection } from 'geojson';
import type { ExpressionSpecification, LayerSpecification } from 'maplibre-gl';
import type { MapFence } from '../../../schemas/map.ts';
import { draft, hasShape, type Shape } from '../state/draft.ts';
import { fences } from '../state/in-view.ts';
import { detail } from '../state/navigation.ts';
import { selectedFence } from '../state/selection.ts';
import { dotFeatures, dotLayer } from './fence-dots.ts';
import { EQUATOR_METERS, type Spot, spotOf, WORLD_PIXELS } from './mercator.ts';
import { boundsOf, type Outline, outlineOf, pointsOf } from './outlines.ts';
import type { Palette } from './palette.ts';
import { tangledFill } from './tangled-fill.ts';

/** Past this many fences, circles get fewer corners. */
const FEW_FENCES = 300;

export interface DrawnFence {
  fence: MapFence & Shape;
  outline: Outline;
  /** Its northernmost point, where its name goes. */
  top: Spot;
  /** Its width, as a share of the world's. */
  span: number;
}

export const drawnFences = computed((): DrawnFence[] => {
  const { items } = fences.value;
  return items.filter(hasShape).map((fence) => {
    const outline = outlineOf(fence, items.length > FEW_FENCES ? 24 : 96);
    const points = pointsOf(outline);
    const [west, south, east, north] = boundsOf(points);
    const crest = points.filter(([, latitude]) => latitude >= north - (north - south) / 50);
    const [crestWest, , crestEast] = boundsOf(crest);
    return { fence, outline, top: spotOf((crestWest + crestEast) / 2, north), span: (east - west) / 360 };
  });
});

export const fenceData = computed((): FeatureCollection => {
  const selected = selectedFence.value;
  const isEditing = detail.value?.kind === 'edit';
  const features = drawnFences.value.flatMap(({ fence, outline }) => {
    const { id, owner, rule } = fence;
    const isSelected = selected?.id === id && selected.owner === owner;
    return isSelected && isEditing ? [] : featuresOf(fence, outline, { id, owner, rule, isSelected });
  });
  return { type: 'FeatureCollection', features: [...features, ...dotFeatures.value] };
});

export const draftData = computed((): FeatureCollection => {
  const shape = draft.value;
  const features = shape ? featuresOf(shape, outlineOf(shape), { rule: 'keep-in', isSelected: true }) : [];
  return { type: 'FeatureCollection', features };
});

export function fenceLayers(source: 'fences' | 'draft', palette: Palette): LayerSpecification[] {
  const rule: ExpressionSpecification = ['get', 'rule'];
  const color: ExpressionSpecification = [
    'match',
    rule,
    'keep-in',
    palette['keep-in'],
    'keep-out',
    palette['keep-out'],
    palette.watch,
  ];
  const ifSelected = (then: number, otherwise: number): ExpressionSpecification => [
    'case',
    ['get', 'isSelected'],
    then,
    otherwise,
  ];
  const width: ExpressionSpecification = ['get', 'corridorPixels'];
  const isCorridor: ExpressionSpecification = ['>', width, 0];
  const hasEdge: ExpressionSpecification = ['!', ['has', 'isFillOnly']];
  const edge = {
    'line-color': color,
    'line-width': ifSelected(2.5, 1.5),
    'line-opacity': ifSelected(1, 0.8),
  };
  const layout = { 'line-join': 'round', 'line-cap': 'round' } as const;
  return [
    dotLayer(source, color),
    {
      id: `${source}-area`,
      type: 'fill',
      source,
      filter: ['==', ['geometry-type'], 'Polygon'],
      // A keep-in fence is often the size of a town, and would tint all of it.
      paint: {
        'fill-color': color,
        // It would show the seams of a tangled polygon, and the edge's line covers it anyway.
        'fill-antialias': false,
        'fill-opacity': ['case', ['==', rule, 'keep-in'], ifSelected(0.1, 0.03), ifSelected(0.22, 0.11)],
      },
    },
    {
      id: `${source}-corridor`,
      type: 'line',
      source,
      filter: isCorridor,
      layout,
      paint: {
        'line-color': color,
        'line-opacity': ifSelected(0.3, 0.16),
        'line-width': ['interpolate', ['exponential', 2], ['zoom'], 0, width, 24, ['*', width, 2 ** 24]],
      },
    },
    {
      id: `${source}-edge`,
      type: 'line',
      source,
      filter: ['all', hasEdge, ['!=', rule, 'keep-in']],
      layout,
      paint: edge,
    },
    {
      id: `${source}-dashes`,
      type: 'line',
      source,
      filter: ['all', hasEdge, ['==', rule, 'keep-in']],
      paint: { ...edge, 'line-dasharray': [3, 2] },
    },
  ];
}

function featuresOf(shape: Shape, outline: Outline, properties: object): Feature[] {
  const { type, coordinates } = outline;
  const polygons = type === 'Polygon' ? [coordinates] : type === 'MultiPolygon' ? coordinates : [];
  const fills = shape.geometry.type === 'Point' ? [] : polygons.map(tangledFill);
  if (!fills.some(Boolean)) return [featureOf(shape, outline, properties)];
  const inside = polygons.flatMap((rings, index) => fills[index] ?? [rings]);
  return [
    featureOf(shape, { type: 'MultiPolygon', coordinates: inside }, { ...properties, isFillOnly: true }),
    featureOf(shape, { type: 'MultiLineString', coordinates: polygons.flat() }, properties),
  ];
}

function featureOf({ radiusMeters = 0 }: Shape, geometry: Outline, properties: object): Feature {
  // A corridor is a line as wide as the corridor is. This is its width at zoom 0.
  let corridorPixels = 0;
  if (geometry.type.endsWith('LineString')) {
    const parallelMeters = EQUATOR_METERS * Math.cos((pointsOf(geometry)[0][1] * Math.PI) / 180);
    corridorPixels = (2 * radiusMeters * WORLD_PIXELS) / parallelMeters;
  }
  return { type: 'Feature', geometry, properties: { ...properties, corridorPixels } };
}
