import { signal } from '@preact/signals';
import type { MapLibreMap } from 'maplibre-gl';
import type { Fence } from '../../../schemas/fence.ts';
import type { Bounds, MapStart } from '../../../schemas/map.ts';
import { api, pathOf } from '../client/api.ts';
import { hasShape, type Shape } from '../state/draft.ts';
import { announce } from '../state/notice.ts';
import { MAX_LATITUDE, Screen, spotOf, wrapped } from './mercator.ts';
import { boundsOf, outlineOf, pointsOf } from './outlines.ts';

const CLOSE_ZOOM = 15;
const STRIP_PIXELS = 90;
const FLIGHT_MS = 900;
/** Vehicles just out of view are asked for too, so that they drive in. */
const VIEW_MARGIN = 0.1;

/** Set once its style has loaded. Without WebGL it never is, and the panels work by themselves. */
export const liveMap = signal<MapLibreMap>();

let waitingMove: ((map: MapLibreMap) => void) | undefined;
liveMap.subscribe((map) => map && setTimeout(() => waitingMove?.(map)));

export function flyTo({ latitude, longitude }: { latitude: number; longitude: number }): void {
  withMap((map) =>
    map.flyTo({
      center: [longitude, latitude],
      zoom: Math.max(map.getZoom(), CLOSE_ZOOM),
      duration: FLIGHT_MS,
    }),
  );
}

export function showBounds([west, south, east, north]: Bounds, duration = FLIGHT_MS): void {
  const onMap = (latitude: number): number => Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, latitude));
  withMap((map) => {
    const { width, height } = screenOf(map);
    const room = Math.min(width, height) / 6;
    // The strip of figures lies over the top of the map. Equal room below keeps the middle in the middle.
    const tall = Math.max(room, Math.min(STRIP_PIXELS, height / 3));
    map.fitBounds([west, onMap(south), east, onMap(north)], {
      padding: { left: room, right: room, top: tall, bottom: tall },
      maxZoom: CLOSE_ZOOM + 1,
      duration,
    });
  });
}

export function showShape(shape: Shape): void {
  showBounds(boundsOf(pointsOf(outlineOf(shape))));
}

/** If it cannot be read, its panel says why. */
export function showFence({ id, owner }: { id: string; owner?: string }): void {
  api<Fence>(pathOf('fences', id), { query: { owner } }).then(
    (fence) => hasShape(fence) && showShape(fence),
    () => {},
  );
}

export function screenOf(map: MapLibreMap): Screen {
  const { clientWidth, clientHeight } = map.getContainer();
  const { lng, lat } = map.getCenter();
  return new Screen(clientWidth, clientHeight, map.getZoom(), spotOf(lng, lat));
}

export function bboxOf(map: MapLibreMap): string {
  const [west, south, east, north] = map.getBounds().toArray().flat();
  const [across, up] = [(east - west) * VIEW_MARGIN, (north - south) * VIEW_MARGIN];
  const isWhole = east - west + 2 * across >= 359;
  return [
    isWhole ? -180 : wrapped(west - across),
    Math.max(-90, south - up),
    isWhole ? 180 : wrapped(east + across),
    Math.min(90, north + up),
  ]
    .map((degrees) => degrees.toFixed(6))
    .join(',');
}

/** All of the key's vehicles and fences, as they are now. */
export function showEverything(): void {
  api<MapStart>('map').then(
    ({ bounds }) => (bounds ? showBounds(bounds) : announce('There are no vehicles or fences yet.')),
    (error: Error) => announce(error.message),
  );
}

export function bringIntoView(place: { latitude: number; longitude: number }): void {
  withMap((map) => {
    if (!screenOf(map).shows(spotOf(place.longitude, place.latitude), -20)) flyTo(place);
  });
}

/** A link's panel can load before the map does. Its move then waits, and follows the map's own first one. */
function withMap(move: (map: MapLibreMap) => void): void {
  const map = liveMap.peek();
  if (map) move(map);
  else waitingMove = move;
}
