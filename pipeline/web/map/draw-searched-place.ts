import { searchedPlace } from '../state/searched-place.ts';
import type { Frame } from './frame.ts';
import { EQUATOR_METERS, spotOf } from './mercator.ts';

export function drawSearchedPlace(frame: Frame): void {
  if (!searchedPlace.value) return;
  const { latitude, longitude, radiusMeters } = searchedPlace.value;
  const spot = spotOf(longitude, latitude);
  const parallelMeters = EQUATOR_METERS * Math.cos((latitude * Math.PI) / 180);
  const pixels = Math.max(6, (frame.screen.worldPixels * radiusMeters) / parallelMeters);
  frame.circle(spot, pixels);
  frame.fill(frame.palette.selected, { opacity: 0.14 });
  frame.circle(spot, pixels);
  frame.stroke(frame.palette.selected, 2);
}
