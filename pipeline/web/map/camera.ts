import { signal } from '@preact/signals';
import type { MapLibreMap } from 'maplibre-gl';
import type { Bounds, MapStart } from '../../../schemas/map.ts';
import { api } from '../client/api.ts';
import type { Shape } from '../state/draft.ts';
import { announce } from '../state/notice.ts';
import { MAX_LATITUDE, Screen, spotOf, wrapped } from './mercator.ts';
import { boundsOf, outlineOf, pointsOf } from './outlines.ts';

const CLOSE_ZOOM = 15;
const FLIGHT_MS = 900;
/** Vehicles just out of view are asked for too, so that they drive in. */
const VIEW_MARGIN = 0.1;

/** Set once its style has loaded. Without WebGL it never is, and the panels work by themselves. */
export const liveMap = signal<MapLibreMap>();

export function flyTo({ latitude, longitude }: { latitude: number; longitude: number }): void {
  const map = liveMap.peek();
  map?.flyTo({
    center: [longitude, latitude],
    zoom: Math.max(map.getZoom(), CLOSE_ZOOM),
    duration: FLIGHT_MS,
  });
}

export function showBounds([west, south, east, north]: Bounds, duration = FLIGHT_MS): void {
  const map = liveMap.peek();
  if (!map) return;
  const { width, height } = screenOf(map);
  const onMap = (latitude: number): number => Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, latitude));
  map.fitBounds([west, onMap(south), east, onMap(north)], {
    padding: Math.min(width, height) / 6,
    maxZoom: CLOSE_ZOOM + 1,
    duration,
  });
}

export function showShape(shape: Shape): void {
  showBounds(boundsOf(pointsOf(outlineOf(shape))));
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
  const map = liveMap.peek();
  if (map && !screenOf(map).shows(spotOf(place.longitude, place.latitude), -20)) flyTo(place);
}
