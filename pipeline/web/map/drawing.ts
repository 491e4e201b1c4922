import type { MapLibreMap } from 'maplibre-gl';
import {
  type GeoJSONStoreFeatures,
  TerraDraw,
  TerraDrawCircleMode,
  TerraDrawLineStringMode,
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

const CORRIDOR_RADIUS_METERS = 50;

export type DrawnKind = 'circle' | 'polygon' | 'corridor';

/** Lets the user draw one shape. Returns the function that stops it. */
export function drawShape(map: MapLibreMap, kind: DrawnKind, onDone: (shape: Shape) => void): () => void {
  const drawing = startDrawing(map);
  drawing.setMode(kind === 'corridor' ? 'linestring' : kind);
  // The library sizes a circle as the pointer moves, and a finger does not move between two taps.
  let release = { x: 0, y: 0 };
  const noteRelease = ({ offsetX, offsetY }: PointerEvent): void => {
    release = { x: offsetX, y: offsetY };
  };
  map.getContainer().addEventListener('pointerup', noteRelease, true);
  drawing.on('finish', (id) => {
    const corners = cornersOf(drawing.getSnapshotFeature(id));
    if (kind === 'circle') onDone(circleThrough(map, corners, release));
    else onDone(kind === 'corridor' ? corridorOf(corners) : polygonOf(corners));
  });
  return () => {
    map.getContainer().removeEventListener('pointerup', noteRelease, true);
    drawing.stop();
  };
}

export function hasEditableCorners({ geometry }: Shape): boolean {
  const corners = unbroken(cornersOf({ geometry }));
  const hasHoles = geometry.type === 'Polygon' && geometry.coordinates.length > 1;
  const fits = corners.length > 0 && corners.length <= MAX_EDITED_CORNERS;
  return fits && !hasHoles && corners.every(([longitude]) => Math.abs(longitude) <= 180);
}

/** Lets the user move, add and remove the corners of a polygon or a line. Returns the function that stops it. */
export function editCorners(
  map: MapLibreMap,
  shape: Shape,
  onChange: (geometry: Shape['geometry']) => void,
): () => void {
  const drawing = startDrawing(map);
  const id = drawing.getFeatureId();
  const shapeOf = shape.geometry.type === 'Polygon' ? polygonOf : corridorOf;
  const { geometry } = shapeOf(cornersOf(shape));
  const properties = { mode: geometry.type.toLowerCase() };
  const [{ valid }] = drawing.addFeatures([
    { id, type: 'Feature', geometry, properties } as GeoJSONStoreFeatures,
  ]);
  if (valid) drawing.selectFeature(id);
  let known = JSON.stringify(geometry);
  drawing.on('change', () => {
    const changed = drawing.hasFeature(id) && shapeOf(cornersOf(drawing.getSnapshotFeature(id))).geometry;
    if (!changed || JSON.stringify(changed) === known) return;
    known = JSON.stringify(changed);
    onChange(changed);
  });
  return () => drawing.stop();
}

/** For those who have no pointer: they frame the place with the arrow keys, and take this. */
export function shapeInMiddle(map: MapLibreMap, kind: DrawnKind): Shape {
  const screen = screenOf(map);
  const reach = Math.min(screen.width, screen.height) / 5;
  const at = (right: number, down: number): number[] =>
    lngLatOf(screen.spotAt(screen.width / 2 + right * reach, screen.height / 2 + down * reach));
  if (kind === 'corridor') return corridorOf([at(-1, 0), at(1, 0)]);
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
  const closing = { closingPointColor: halo, closingPointOutlineColor: selected, closingPointWidth: 5 };
  const corners = { draggable: true, midpoints: { draggable: true }, deletable: true };
  const editable = { feature: { draggable: true, coordinates: corners } };
  const drawing = new TerraDraw({
    adapter: new TerraDrawMapLibreGLAdapter({ map }),
    modes: [
      new TerraDrawCircleMode({ styles: area, projection: 'globe' }),
      new TerraDrawPolygonMode({ pointerDistance: 16, styles: { ...area, ...closing } }),
      new TerraDrawLineStringMode({
        pointerDistance: 16,
        styles: { lineStringColor: selected, lineStringWidth: 3, ...closing },
      }),
      new TerraDrawSelectMode({
        pointerDistance: 20,
        allowManualDeselection: false,
        keyEvents: null,
        // It drops every nth move, and if that is the last one, the corner falls short of the pointer.
        dragEventThrottle: Number.MAX_SAFE_INTEGER,
        flags: { polygon: editable, linestring: editable },
        // The draft's own layer draws the shape, and this only its handles.
        styles: {
          selectedPolygonFillOpacity: 0,
          selectedPolygonOutlineOpacity: 0,
          selectedLineStringOpacity: 0,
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

function corridorOf(line: number[][]): Shape {
  return {
    geometry: { type: 'LineString', coordinates: line.map(tidy) },
    radiusMeters: CORRIDOR_RADIUS_METERS,
  };
}

/** A line's points, or a polygon's outer ring. Any other shape has none. */
function cornersOf(feature: Pick<Shape, 'geometry'> | undefined): number[][] {
  const geometry = feature?.geometry;
  if (geometry?.type === 'LineString') return geometry.coordinates;
  return geometry?.type === 'Polygon' ? geometry.coordinates[0] : [];
}

function tidy([longitude, latitude]: number[]): number[] {
  return [rounded(wrapped(longitude)), rounded(latitude)];
}

/** To a centimetre. */
function rounded(degrees: number): number {
  return Number(degrees.toFixed(7));
}
