import { computed } from '@preact/signals';
import type { Feature } from 'geojson';
import type { ExpressionSpecification, LayerSpecification } from 'maplibre-gl';
import { fences } from '../state/in-view.ts';
import { WORLD_PIXELS } from './mercator.ts';

const RADIUS_PIXELS = { least: 1.5, most: 12 };
const MAX_ZOOM = 20;

/** The fences that a crowded view has no outlines for. A dot is as wide as its fence, within bounds. */
export const dotFeatures = computed((): Feature[] =>
  (fences.value.dots ?? []).map(([longitude, latitude, widthDegrees, rule]) => ({
    type: 'Feature',
    geometry: { type: 'Point', coordinates: [longitude, latitude] },
    properties: { rule, radiusAtZoom0: (WORLD_PIXELS * widthDegrees) / 720 },
  })),
);

export function dotLayer(source: string, color: ExpressionSpecification): LayerSpecification {
  // The zoom may only be the input of an outermost interpolation, so the bounds are applied at each step.
  const radii = Array.from({ length: MAX_ZOOM + 1 }, (_, zoom) => [
    zoom,
    ['max', RADIUS_PIXELS.least, ['min', RADIUS_PIXELS.most, ['*', ['get', 'radiusAtZoom0'], 2 ** zoom]]],
  ]);
  return {
    id: `${source}-dots`,
    type: 'circle',
    source,
    filter: ['has', 'radiusAtZoom0'],
    paint: {
      'circle-radius': [
        'interpolate',
        ['exponential', 2],
        ['zoom'],
        ...radii.flat(),
      ] as ExpressionSpecification,
      'circle-color': color,
      'circle-opacity': 0.6,
    },
  };
}
