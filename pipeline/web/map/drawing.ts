import type { MapLibreMap } from 'maplibre-gl';
import {
  type GeoJSONStoreFeatures,
  TerraDraw,
  TerraDrawCircleMode,
  TerraDrawPolygonMode,
  TerraDrawSelectMode,
} from 'terra-draw';
import { TerraDrawMapLibreGLAdapter } from 'terra-draw-maplibre-gl-adapter';
import type { Shape } from '../state/draft.ts';
import { theme } from '../state/theme.ts';
import { screenOf } from './camera.ts';
import { lngLatOf, wrapped } from './mercator.ts';
import { boundsOf, metersBetween, unbroken } from './outlines.ts';
import { PALETTES } from './palette.ts';

/** Past this, the corners' handles would cover each other. */
const MAX_EDITED_CORNERS = 500;
/** A double click still gives a circle whose two handles can be told apart. */
const MIN_RADIUS_PIXELS = 20;

/** Lets the user draw one shape. Returns the function that stops it. */
export function drawShape(
  map: MapLibreMap,
  kind: 'circle' | 'polygon',
  onDone: (shape: Shape) => void,
): () => void {
  const drawing = startDrawing(map);
  drawing.setMode(kind);
  // The library sizes a circle as the pointer moves, and a finger does not move between two taps.
  let release = { x: 0, y: 0 };
  const noteRelease = ({ offsetX, offsetY }: PointerEvent): void => {
    release = { x: offsetX, y: offsetY };
  };
  map.getContainer().addEventListener('pointerup', noteRelease, true);
  drawing.on('finish', (id) => {
    const ring = ringOf(drawing.getSnapshotFeature(id));
    onDone(kind === 'circle' ? circleThrough(map, ring, release) : polygonOf(ring));
  });
  return () => {
    map.getContainer().removeEventListener('pointerup', noteRelease, true);
    drawing.stop();
  };
}

export function hasEditableCorners({ geometry }: Shape): boolean {
  if (geometry.type !== 'Polygon' || geometry.coordinates.length > 1) return false;
  const ring = unbroken(geometry.coordinates[0]);
  return ring.length <= MAX_EDITED_CORNERS && ring.every(([longitude]) => Math.abs(longitude) <= 180);
}

/** Lets the user move, add and remove a polygon's corners. Returns the function that stops it. */
export function editCorners(
  map: MapLibreMap,
  ring: number[][],
  onChange: (shape: Shape) => void,
): () => void {
  const drawing = startDrawing(map);
  const id = drawing.getFeatureId();
  const coordinates = [ring.map((corner) => corner.slice(0, 2).map(rounded))];
  const [{ valid }] = drawing.addFeatures([
    { id, type: 'Feature', geometry: { type: 'Polygon', coordinates }, properties: { mode: 'polygon' } },
  ]);
  if (valid) drawing.selectFeature(id);
  let known = JSON.stringify(coordinates[0]);
  drawing.on('change', () => {
    const changed = drawing.hasFeature(id) ? ringOf(drawing.getSnapshotFeature(id)) : undefined;
    if (!changed || JSON.stringify(changed) === known) return;
    known = JSON.stringify(changed);
    onChange(polygonOf(changed));
  });
  return () => drawing.stop();
}

/** For those who have no pointer: they frame the place with the arrow keys, and take this. */
export function shapeInMiddle(map: MapLibreMap, kind: 'circle' | 'polygon'): Shape {
  const screen = screenOf(map);
  const reach = Math.min(screen.width, screen.height) / 5;
  const at = (right: number, down: number): number[] =>
    lngLatOf(screen.spotAt(screen.width / 2 + right * reach, screen.height / 2 + down * reach));
  return kind === 'circle'
    ? circleOf(at(0, 0), metersBetween(at(0, 0), at(1, 0)))
    : polygonOf([at(-1, -1), at(-1, 1), at(1, 1), at(1, -1), at(-1, -1)]);
}

export function circleOf(center: number[], radiusMeters: number): Shape {
  return {
    geometry: { type: 'Point', coordinates: tidy(center) },
    radiusMeters: Math.max(1, Math.round(radiusMeters)),
  };
}

function startDrawing(map: MapLibreMap): TerraDraw {
  const { selected, halo } = PALETTES[theme.peek()];
  const area = { fillColor: selected, fillOpacity: 0.12, outlineColor: selected, outlineWidth: 2 };
  const corners = { draggable: true, midpoints: { draggable: true }, deletable: true };
  const drawing = new TerraDraw({
    adapter: new TerraDrawMapLibreGLAdapter({ map }),
    modes: [
      new TerraDrawCircleMode({ styles: area, projection: 'globe' }),
      new TerraDrawPolygonMode({
        pointerDistance: 16,
        styles: {
          ...area,
          closingPointColor: halo,
          closingPointOutlineColor: selected,
          closingPointWidth: 5,
        },
      }),
      new TerraDrawSelectMode({
        pointerDistance: 20,
        allowManualDeselection: false,
        keyEvents: null,
        // It drops every nth move, and if that is the last one, the corner falls short of the pointer.
        dragEventThrottle: Number.MAX_SAFE_INTEGER,
        flags: { polygon: { feature: { draggable: true, coordinates: corners } } },
        // The draft's own layer draws the polygon, and this only its handles.
        styles: {
          selectedPolygonFillOpacity: 0,
          selectedPolygonOutlineOpacity: 0,
          selectionPointColor: halo,
          selectionPointOutlineColor: selected,
          selectionPointOutlineWidth: 2.5,
          selectionPointWidth: 5.5,
          midPointColor: selected,
          midPointOutlineColor: halo,
          midPointWidth: 3.5,
        },
      }),
    ],
  });
  drawing.start();
  return drawing;
}

/** With the centre of the ring, and its edge at a pixel. */
function circleThrough(map: MapLibreMap, ring: number[][], edge: { x: number; y: number }): Shape {
  const [west, south, east, north] = boundsOf(unbroken(ring));
  const center: [number, number] = [(west + east) / 2, (south + north) / 2];
  const { x, y } = map.project(center);
  const pixels = Math.max(MIN_RADIUS_PIXELS, Math.hypot(edge.x - x, edge.y - y));
  return circleOf(center, metersBetween(center, map.unproject([x + pixels, y]).toArray()));
}

function polygonOf(ring: number[][]): Shape {
  return { geometry: { type: 'Polygon', coordinates: [ring.map(tidy)] } };
}

function ringOf(feature: GeoJSONStoreFeatures | undefined): number[][] {
  return feature?.geometry.type === 'Polygon' ? feature.geometry.coordinates[0] : [];
}

function tidy([longitude, latitude]: number[]): number[] {
  return [rounded(wrapped(longitude)), rounded(latitude)];
}

/** To a centimetre. */
function rounded(degrees: number): number {
  return Number(degrees.toFixed(7));
}
