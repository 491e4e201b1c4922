import { effect } from '@preact/signals';
import { type MapLibreMap, Marker } from 'maplibre-gl';
import { draft } from '../state/draft.ts';
import { circleOf } from './drawing.ts';
import { metersBetween, travel } from './outlines.ts';

const EAST = 90;

/**
 * One handle moves the draft circle and one sizes it. The drawing library edits a circle as a polygon, which
 * would not stay a circle. Returns the function that takes the handles away.
 */
export function addCircleHandles(map: MapLibreMap): () => void {
  const [center, rim] = ['Move the circle', 'Resize the circle'].map((title) => {
    const element = Object.assign(document.createElement('div'), { className: 'handle', title });
    return new Marker({ element, draggable: true }).setLngLat(map.getCenter()).addTo(map);
  });
  const placeOf = (marker: Marker): number[] => marker.getLngLat().toArray();
  let rimHeading = EAST;
  // `circleOf` rounds, so each handle takes from it only the part that the handle changes.
  center.on('drag', () => {
    draft.value = { ...draft.value, geometry: circleOf(placeOf(center), 1).geometry };
  });
  rim.on('drag', () => {
    const [from, to] = [center, rim].map((marker) => map.project(marker.getLngLat()));
    rimHeading = (Math.atan2(to.x - from.x, from.y - to.y) * 180) / Math.PI;
    const { radiusMeters } = circleOf(placeOf(center), metersBetween(placeOf(center), placeOf(rim)));
    draft.value &&= { ...draft.value, radiusMeters };
  });
  const stopFollowing = effect(() => {
    const { geometry, radiusMeters = 0 } = draft.value ?? {};
    if (geometry?.type !== 'Point') return;
    center.setLngLat([geometry.coordinates[0], geometry.coordinates[1]]);
    rim.setLngLat(travel(geometry.coordinates, rimHeading, radiusMeters));
  });
  return () => {
    stopFollowing();
    center.remove();
    rim.remove();
  };
}
